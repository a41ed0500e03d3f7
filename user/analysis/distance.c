// SPDX-License-Identifier: GPL-2.0
/*
 * A hash table gives the time of each block's last use, and a bitmap marks the
 * times that are still some block's last: a distance is the number of marks
 * after the block's own. The newest two words of the bitmap, where most reuses
 * end, are counted directly. Older words are sealed into a 16-ary tree, whose
 * every counter holds the marks of its later siblings. When time runs out, the
 * marks are packed together.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "analysis/distance.h"
#include "util/alloc.h"
#include "util/cpu.h"

#define WORD_BITS 64
#define FANOUT_BITS 4
#define FANOUT (1 << FANOUT_BITS)
#define LEVELS_MAX 10
/* Time 0 marks a free slot, and two words always lie behind the current one. */
#define FIRST_TIME (UINT64_C(2) * WORD_BITS)
#define TIMES_PER_SLOT 16
#define SLOTS_MIN 16
#define SLOTS_IN_CACHE (1 << 16)
#define BATCH 1024
#define PREFETCH_AHEAD 16

#define ALWAYS_INLINE inline __attribute__((always_inline))

typedef uint32_t half_node __attribute__((vector_size(2 * FANOUT), aligned(4)));

struct slot {
	uint64_t block;
	uint64_t time;
};

struct lru_stack {
	unsigned int block_shift;
	struct slot *slots;
	size_t nr_slots;
	size_t nr_blocks;

	uint64_t now;
	uint64_t *marks;
	size_t nr_words;
	uint32_t *levels[LEVELS_MAX];
	int nr_levels;
};

static inline uint64_t bits_below(uint64_t time)
{
	return (UINT64_C(1) << time % WORD_BITS) - 1;
}

static inline size_t home_of(uint64_t block, size_t nr_slots)
{
	return block * UINT64_C(0x9e3779b97f4a7c15) >>
	       (__builtin_clzll(nr_slots) + 1);
}

static inline struct slot *find_slot(struct slot *slots, size_t nr_slots,
				     uint64_t block)
{
	size_t i = home_of(block, nr_slots);

	while (slots[i].block != block && slots[i].time)
		i = (i + 1) & (nr_slots - 1);
	return &slots[i];
}

/* Adds @change to the marks of @word, and returns the marks of later words. */
static ALWAYS_INLINE uint32_t update_tree(const struct lru_stack *stack,
					  size_t word, uint32_t change)
{
	static const uint32_t earlier[2 * FANOUT] = { [0 ... FANOUT - 1] = -1 };
	uint32_t later = 0;

	for (int i = 0; i < stack->nr_levels; i++, word >>= FANOUT_BITS) {
		size_t lane = word % FANOUT;
		uint32_t *counter = &stack->levels[i][word];
		half_node *node = (half_node *)(counter - lane);
		const half_node *mask =
			(const half_node *)&earlier[FANOUT - lane];

		later += *counter;
		node[0] += mask[0] & change;
		node[1] += mask[1] & change;
	}
	return later;
}

/* Seals the word that @now, which starts a new one, leaves behind. */
static ALWAYS_INLINE void seal(const struct lru_stack *stack, uint64_t now)
{
	size_t old = now / WORD_BITS - 2;

	update_tree(stack, old, __builtin_popcountll(stack->marks[old]));
}

static void free_timeline(struct lru_stack *stack)
{
	free(stack->marks);
	while (stack->nr_levels)
		free(stack->levels[--stack->nr_levels]);
}

/* Starts a timeline for the table's size, with one mark for each block. */
static void new_timeline(struct lru_stack *stack)
{
	size_t width = stack->nr_slots * TIMES_PER_SLOT / WORD_BITS;

	free_timeline(stack);
	stack->nr_words = width;
	stack->marks = xcalloc(width + 2, sizeof(*stack->marks));
	do {
		width = (width + FANOUT - 1) / FANOUT;
		stack->levels[stack->nr_levels++] =
			xcalloc(width * FANOUT, sizeof(uint32_t));
	} while (width > 1);

	stack->now = FIRST_TIME + stack->nr_blocks;
	for (uint64_t time = FIRST_TIME; time + WORD_BITS <= stack->now;
	     time += WORD_BITS) {
		stack->marks[time / WORD_BITS] = UINT64_MAX;
		seal(stack, time + WORD_BITS);
	}
	stack->marks[stack->now / WORD_BITS] = bits_below(stack->now);
}

/* Gives each block its rank as its time. A new timeline must follow. */
FOR_EACH_CPU static void pack_times(struct lru_stack *stack)
{
	uint64_t *before = xcalloc(stack->nr_words + 1, sizeof(*before));

	before[0] = FIRST_TIME;
	for (size_t i = 0; i < stack->nr_words; i++)
		before[i + 1] =
			before[i] + __builtin_popcountll(stack->marks[i]);
	for (size_t i = 0; i < stack->nr_slots; i++) {
		uint64_t time = stack->slots[i].time;
		size_t word = time / WORD_BITS;
		uint64_t rank = before[word + 1] -
				__builtin_popcountll(stack->marks[word] >>
						     time % WORD_BITS);

		stack->slots[i].time = time ? rank : 0;
	}
	free(before);
}

static void resize_table(struct lru_stack *stack, size_t nr_slots)
{
	struct slot *slots = xcalloc_table(nr_slots, sizeof(*slots));

	for (size_t i = 0; i < stack->nr_slots; i++)
		if (stack->slots[i].time)
			*find_slot(slots, nr_slots, stack->slots[i].block) =
				stack->slots[i];
	free(stack->slots);
	stack->slots = slots;
	stack->nr_slots = nr_slots;
}

static size_t slots_for(size_t nr_blocks)
{
	size_t nr_slots = SLOTS_MIN;

	while (nr_slots < 2 * nr_blocks)
		nr_slots *= 2;
	return nr_slots;
}

static void make_room(struct lru_stack *stack, size_t count)
{
	bool crowded = 2 * (stack->nr_blocks + count) > stack->nr_slots;

	if (!crowded && stack->now + count <= stack->nr_words * WORD_BITS)
		return;
	pack_times(stack);
	if (crowded)
		resize_table(stack, slots_for(stack->nr_blocks + count));
	new_timeline(stack);
}

/*
 * Looks up @count of the @available addresses; the others are prefetched. The
 * new times count from @base: in order, or else by @rank.
 */
static ALWAYS_INLINE void swap_times(struct lru_stack *stack,
				     const uint64_t *addr, size_t count,
				     size_t available, uint64_t base,
				     const uint32_t *rank, uint64_t *then)
{
	unsigned int shift = stack->block_shift;
	size_t nr_slots = stack->nr_slots;
	struct slot *slots = stack->slots;

	for (size_t i = 0; i < count; i++) {
		uint64_t block = addr[i] >> shift;
		struct slot *slot = find_slot(slots, nr_slots, block);

		if (i + PREFETCH_AHEAD < available)
			__builtin_prefetch(&slots[home_of(
				addr[i + PREFETCH_AHEAD] >> shift, nr_slots)]);
		then[i] = slot->time;
		*slot = (struct slot){ block, base + (rank ? rank[i] : i) };
	}
}

/* Measures @count accesses, whose times all lie in the current word. */
static ALWAYS_INLINE void measure(struct lru_stack *stack, const uint64_t *then,
				  size_t count, uint32_t *distance)
{
	size_t current = stack->now / WORD_BITS, cold = 0;
	uint64_t last = stack->now + count - 1;
	uint64_t *marks = stack->marks;

	/* All are marked at once, so each must leave out those still to come. */
	marks[current] |= ~bits_below(stack->now) & (bits_below(last) << 1 | 1);
	for (size_t i = 0, to_come = count; to_come; i++, to_come--) {
		size_t word = then[i] / WORD_BITS;
		uint32_t after;

		if (!word) {
			distance[i] = DISTANCE_COLD;
			cold++;
			continue;
		}
		marks[word] ^= UINT64_C(1) << then[i] % WORD_BITS;
		after = __builtin_popcountll(marks[word] >>
					     then[i] % WORD_BITS);
		if (word + 1 >= current)
			after += __builtin_popcountll(marks[word + 1]);
		else
			after += update_tree(stack, word, -1) +
				 __builtin_popcountll(marks[current - 1]) +
				 __builtin_popcountll(marks[current]);
		distance[i] = after - to_come;
	}
	stack->nr_blocks += cold;
	stack->now += count;
	if (stack->now % WORD_BITS == 0)
		seal(stack, stack->now);
}

static ALWAYS_INLINE void measure_batch(struct lru_stack *stack,
					const uint64_t *then, size_t count,
					uint32_t *distance)
{
	for (size_t done = 0, step; done < count; done += step) {
		step = WORD_BITS - stack->now % WORD_BITS;
		step = step < count - done ? step : count - done;
		measure(stack, then + done, step, distance + done);
	}
}

FOR_EACH_CPU static void touch_batch(struct lru_stack *stack,
				     const uint64_t *addr, size_t count,
				     size_t available, uint32_t *distance)
{
	uint64_t then[BATCH];

	/* In two loops, so that a wrong branch in one spares the other's work. */
	if (stack->nr_slots > SLOTS_IN_CACHE)
		swap_times(stack, addr, count, available, stack->now, NULL,
			   then);
	else
		swap_times(stack, addr, count, 0, stack->now, NULL, then);
	measure_batch(stack, then, count, distance);
}

void lru_stack_touch(struct lru_stack *stack, const uint64_t *addr,
		     size_t count, uint32_t *distance)
{
	for (size_t done = 0; done < count; done += BATCH) {
		size_t left = count - done;
		size_t batch = left < BATCH ? left : BATCH;

		make_room(stack, batch);
		touch_batch(stack, addr + done, batch, left, distance + done);
	}
}

/* The run's blocks get the same times as by touching them, in another order. */
FOR_EACH_CPU static void touch_ranked(struct lru_stack *stack,
				      const uint64_t *addr,
				      const uint32_t *rank, size_t count,
				      uint32_t *distance)
{
	uint64_t then[BATCH], base = stack->now;

	for (size_t done = 0; done < count; done += BATCH) {
		size_t left = count - done;
		size_t batch = left < BATCH ? left : BATCH;

		swap_times(stack, addr + done, batch, left, base, rank + done,
			   then);
		measure_batch(stack, then, batch, distance + done);
	}
}

void lru_stack_touch_firsts(struct lru_stack *stack, const uint64_t *addr,
			    const uint32_t *rank, size_t count,
			    uint32_t *distance)
{
	make_room(stack, count);
	touch_ranked(stack, addr, rank, count, distance);
}

size_t lru_stack_count(const struct lru_stack *stack)
{
	return stack->nr_blocks;
}

void lru_stack_rank(struct lru_stack *stack, const uint64_t *addr, size_t count,
		    uint32_t *rank)
{
	pack_times(stack);
	new_timeline(stack);
	for (size_t i = 0; i < count; i++) {
		const struct slot *slot =
			find_slot(stack->slots, stack->nr_slots,
				  addr[i] >> stack->block_shift);

		rank[i] = slot->time - FIRST_TIME;
	}
}

void lru_stack_clear(struct lru_stack *stack)
{
	/* The next stretch will be much like the last: size the table for it. */
	size_t accesses = stack->now - FIRST_TIME;

	stack->nr_slots = slots_for(accesses < BATCH ? accesses : 2 * BATCH);
	free(stack->slots);
	stack->slots = xcalloc(stack->nr_slots, sizeof(*stack->slots));
	stack->nr_blocks = 0;
	new_timeline(stack);
}

struct lru_stack *lru_stack_new(unsigned int block_shift)
{
	struct lru_stack *stack = xcalloc(1, sizeof(*stack));

	stack->block_shift = block_shift;
	stack->now = FIRST_TIME;
	lru_stack_clear(stack);
	return stack;
}

void lru_stack_free(struct lru_stack *stack)
{
	if (!stack)
		return;
	free_timeline(stack);
	free(stack->slots);
	free(stack);
}
