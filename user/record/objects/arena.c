// SPDX-License-Identifier: GPL-2.0
/* The collector's side of the arena. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/objects/arena.h"
#include "record/objects/fitness.h"
#include "record/objects/stack_set.h"
#include "record/objects/watcher.h"
#include "util/alloc.h"

#define MUCH_OPS 1024
#define RECLAIM_NS (100 * NS_PER_MS)
#define CLOCK_TRIES 3
/* Beyond this, most are of programs that have ended. */
#define STACKS_MAX 32768

struct clock_pair {
	uint64_t ticks;
	uint64_t ns;
};

struct busy_chunk {
	uint64_t ticks; /* of its first record */
	unsigned int index;
	bool is_finished;
};

struct arena_feed {
	struct heap_feed feed;
	struct arena *arena;
	struct sink *sink;
	uint32_t read[NR_CHUNKS]; /* words */
	struct stack_set stacks;
	struct clock_pair clock; /* of this drain */
	double ns_per_tick; /* since the one before */
	uint64_t reclaim_ns;
	struct heap_op *ops, *spare;
	size_t count, capacity, spare_capacity;
};

/* The closest of a few, since we may lose the CPU between the two clocks. */
static struct clock_pair read_clocks(void)
{
	struct clock_pair best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		uint64_t before = arena_ticks(), ns = now_ns();
		uint64_t taken = arena_ticks() - before;

		if (taken < shortest) {
			shortest = taken;
			best = (struct clock_pair){ before + taken / 2, ns };
		}
	}
	return best;
}

static void read_chunk(struct arena_feed *self, unsigned int index)
{
	const struct arena_chunk *chunk = &self->arena->chunks[index];
	uint64_t used = __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE);
	uint32_t at = self->read[index], pid = chunk->pid, tid = chunk->tid;

	used = MIN(used, CHUNK_WORDS);
	self->ops = xgrow(self->ops, &self->capacity,
			  self->count + CHUNK_WORDS / RECORD_WORDS,
			  sizeof(*self->ops));
	while (at + RECORD_WORDS <= used) {
		const uint64_t *record = &chunk->words[at];
		uint64_t shape = record[WORD_SHAPE], depth = shape >> 4 & 0xf;
		int64_t ticks =
			(int64_t)(record[WORD_TICKS] - self->clock.ticks);

		at += RECORD_WORDS + depth;
		if (at > used || depth > CALL_STACK_MAX)
			break;
		self->ops[self->count++] = (struct heap_op){
			.address = record[WORD_ADDRESS],
			.bytes = shape >> 8,
			.time_ns = self->clock.ns +
				   (int64_t)((double)ticks * self->ns_per_tick),
			.tid = tid,
			.position = (const char *)record - (char *)self->arena,
			.stack = depth ? stack_set_id(&self->stacks, self->sink,
						      record + RECORD_WORDS,
						      depth) :
					 MST_NO_ID,
			.type = shape & 0xf,
			.owner = pid,
		};
	}
	self->read[index] = at;
}

static size_t end_of_run(const struct heap_op *ops, size_t at, size_t count)
{
	if (at < count)
		while (++at < count && ops[at - 1].time_ns <= ops[at].time_ns)
			;
	return at;
}

/* Each chunk is in order already, so merging runs is all that it takes. */
static void sort_by_time(struct arena_feed *self)
{
	size_t count = self->count;

	while (end_of_run(self->ops, 0, count) < count) {
		size_t capacity = self->spare_capacity, out = 0;
		struct heap_op *from = self->ops;
		struct heap_op *to =
			xgrow(self->spare, &capacity, count, sizeof(*to));

		while (out < count) {
			size_t a = out, middle = end_of_run(from, a, count);
			size_t b = middle, end = end_of_run(from, b, count);

			while (out < end)
				if (b == end ||
				    (a < middle &&
				     from[a].time_ns <= from[b].time_ns))
					to[out++] = from[a++];
				else
					to[out++] = from[b++];
		}
		self->spare = from;
		self->spare_capacity = self->capacity;
		self->ops = to;
		self->capacity = capacity;
	}
}

static bool is_orphan(const struct arena_chunk *chunk)
{
	return tgkill((pid_t)chunk->pid, (pid_t)chunk->tid, 0) &&
	       errno == ESRCH;
}

static int by_ticks(const void *a, const void *b)
{
	const struct busy_chunk *left = a, *right = b;

	return (left->ticks > right->ticks) - (left->ticks < right->ticks);
}

/* In the order of their start, which leaves a lone thread nothing to merge. */
static size_t list_chunks(const struct arena *arena, bool reclaims,
			  struct busy_chunk *list)
{
	size_t count = 0;

	for (unsigned int i = 0; i < NR_CHUNKS; i++) {
		uint8_t state =
			__atomic_load_n(&arena->states[i], __ATOMIC_ACQUIRE);
		const struct arena_chunk *chunk = &arena->chunks[i];

		if (state >= CHUNK_OPEN)
			list[count++] = (struct busy_chunk){
				chunk->words[WORD_TICKS], i,
				state != CHUNK_OPEN ||
					(reclaims && is_orphan(chunk))
			};
	}
	qsort(list, count, sizeof(*list), by_ticks);
	return count;
}

static void read_chunks(struct arena_feed *self, bool reclaims)
{
	struct busy_chunk list[NR_CHUNKS];
	size_t count = list_chunks(self->arena, reclaims, list);

	for (size_t i = 0; i < count; i++) {
		unsigned int index = list[i].index;

		read_chunk(self, index);
		if (list[i].is_finished) {
			self->read[index] = 0;
			__atomic_store_n(&self->arena->states[index],
					 CHUNK_FREE, __ATOMIC_RELEASE);
		}
	}
}

static uint32_t take_flag(uint32_t *flag)
{
	return *flag ? __atomic_exchange_n(flag, 0, __ATOMIC_RELAXED) : 0;
}

static void warn(struct arena_feed *self)
{
	static const char *const kinds[NR_FITNESSES] = {
		[UNFIT_STATIC] = "is linked statically",
		[UNFIT_FOREIGN] = "is unreadable or has another loader",
		[UNFIT_PRIVILEGED] = "gains privileges",
		[UNFIT_SANITIZED] = "has a sanitizer",
		[UNFIT_UNREACHABLE] = "may not load the library that watches",
		[UNFIT_CRAMPED] =
			"locks its memory or has 'ulimit -v' under 4 GiB",
		[UNFIT_SHELL] = "is run by popen() from a process with threads",
	};
	uint32_t unfit = take_flag(&self->arena->unfit);

	for (unsigned int i = FIT + 1; i < NR_FITNESSES; i++)
		if (unfit >> i & 1)
			sink_warn(self->sink, "a program %s, " ONLY_MAPPINGS,
				  kinds[i]);
	if (take_flag(&self->arena->has_other_allocator))
		sink_warn(
			self->sink,
			"a program has replaced the C library's allocator, so blocks from C++'s new may be known only by their mappings; --mode counted names them");
	if (take_flag(&self->arena->was_bypassed))
		sink_warn(self->sink,
			  "a program has a malloc of its own, " ONLY_MAPPINGS);
	if (take_flag(&self->arena->has_lost))
		sink_warn(self->sink, ALLOCATIONS_LOST);
}

static bool drain(struct heap_feed *feed)
{
	struct arena_feed *self = (struct arena_feed *)feed;
	struct clock_pair now = read_clocks();
	bool reclaims = now.ns >= self->reclaim_ns;

	/* A short stretch would give a poor slope. */
	if (now.ns - self->clock.ns >= NS_PER_MS / 2 || !self->ns_per_tick) {
		self->ns_per_tick =
			(double)(now.ns - self->clock.ns) /
			(double)MAX(now.ticks - self->clock.ticks, 1);
		self->clock = now;
	}
	if (reclaims)
		self->reclaim_ns = now.ns + RECLAIM_NS;
	self->count = 0;
	read_chunks(self, reclaims);
	sort_by_time(self);
	if (self->count)
		sink_add_heap(self->sink, MST_NO_ID, 0, self->ops, self->count);
	if (self->stacks.ids.count > STACKS_MAX)
		stack_set_drop(&self->stacks, self->sink, MST_NO_ID, 0);
	warn(self);
	return self->count >= MUCH_OPS;
}

static void close_feed(struct heap_feed *feed)
{
	struct arena_feed *self = (struct arena_feed *)feed;

	__atomic_store_n(&self->arena->is_closed, true, __ATOMIC_RELAXED);
	stack_set_drop(&self->stacks, self->sink, MST_NO_ID, 0);
	free(self->ops);
	free(self->spare);
	free(self);
}

struct heap_feed *arena_feed_open(struct arena *arena, struct sink *sink)
{
	struct arena_feed *self = xcalloc(1, sizeof(*self));

	self->feed = (struct heap_feed){ drain, close_feed };
	self->arena = arena;
	self->sink = sink;
	self->clock = read_clocks();
	sink_share_user_calls(sink, arena->user_calls);
	return &self->feed;
}
