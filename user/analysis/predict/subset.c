// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/distance.h"
#include "analysis/predict/subset.h"
#include "trace/hash.h"
#include "util/alloc.h"
#include "util/map.h"

struct thread {
	struct lru_stack *stack;
	struct map last_use; /* from block to time, to rebuild the stack from */
	uint64_t now;
	double rate;
};

struct subset {
	unsigned int shift;
	struct thread *threads;
	size_t nr_threads;
	uint32_t distance[MST_WINDOW_MAX];
};

struct subset *subset_new(unsigned int block_shift)
{
	struct subset *subset = xcalloc(1, sizeof(*subset));

	subset->shift = block_shift;
	return subset;
}

static int by_time(const void *a, const void *b)
{
	const struct map_entry *left = a, *right = b;

	return (left->value > right->value) - (left->value < right->value);
}

/* Blocks that left the subset would lengthen every reuse that spans them. */
static void thin(struct subset *subset, struct thread *thread,
		 const struct mst_hashed *hashed)
{
	struct map_entry *entries = thread->last_use.entries;
	size_t kept = 0;

	for (size_t i = 0; i < thread->last_use.capacity; i++)
		if (entries[i].value &&
		    hash_selects(hash_block(hashed->seed, entries[i].key),
				 hashed->rate))
			entries[kept++] = entries[i];
	if (kept)
		qsort(entries, kept, sizeof(*entries), by_time);
	thread->last_use = (struct map){ 0 };
	lru_stack_clear(thread->stack);
	for (size_t i = 0; i < kept; i++) {
		uint64_t address = entries[i].key << subset->shift;

		map_put(&thread->last_use, entries[i].key, entries[i].value);
		lru_stack_touch(thread->stack, &address, 1, subset->distance);
	}
	free(entries);
}

const uint32_t *subset_measure(struct subset *subset,
			       const struct mst_hashed *hashed,
			       const struct sample *sample)
{
	struct thread *thread;

	subset->threads =
		xextend(subset->threads, &subset->nr_threads,
			(size_t)sample->thread + 1, sizeof(*subset->threads));
	thread = &subset->threads[sample->thread];
	if (!thread->stack)
		thread->stack = lru_stack_new(subset->shift);
	else if (hashed->rate < thread->rate)
		thin(subset, thread, hashed);
	thread->rate = hashed->rate;

	lru_stack_touch(thread->stack, sample->addr, sample->count,
			subset->distance);
	for (uint32_t i = 0; i < sample->count; i++)
		if (subset->distance[i])
			map_put(&thread->last_use,
				sample->addr[i] >> subset->shift,
				++thread->now);
	return subset->distance;
}

void subset_free(struct subset *subset)
{
	for (size_t i = 0; i < subset->nr_threads; i++) {
		lru_stack_free(subset->threads[i].stack);
		map_clear(&subset->threads[i].last_use);
	}
	free(subset->threads);
	free(subset);
}
