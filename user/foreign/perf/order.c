// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "foreign/perf/order.h"
#include "util/alloc.h"

/* A longer run is split, so that its memory goes as it is read. */
#define RUN_SIZE (32U << 10)
/* By its turn a record has left the cache: fetch a few records ahead. */
#define PREFETCH_ENTRIES 32

/* Followed by the record, and padding. */
struct entry {
	uint64_t time;
	uint32_t tag;
	uint32_t size;
};

struct perf_run {
	uint64_t
		time; /* of the entry at @next, or of the last if all are read */
	uint64_t number;
	uint64_t last_time;
	size_t next;
	size_t size;
	size_t capacity;
	uint8_t *bytes;
	struct perf_run *next_spare;
};

static size_t entry_size(size_t record_size)
{
	return sizeof(struct entry) + roundup(record_size, sizeof(uint64_t));
}

static bool precedes(const struct perf_run *a, const struct perf_run *b)
{
	return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void sift_down(struct perf_order *order)
{
	struct perf_run **runs = order->runs, *run = runs[0];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < order->nr_runs; at = child) {
		if (child + 1 < order->nr_runs &&
		    precedes(runs[child + 1], runs[child]))
			child++;
		if (precedes(run, runs[child]))
			break;
		runs[at] = runs[child];
	}
	runs[at] = run;
}

static struct perf_run *start_run(struct perf_order *order, uint64_t time)
{
	struct perf_run *run =
		order->spare ? order->spare : xcalloc(1, sizeof(*run));
	size_t at = order->nr_runs++;

	order->spare = run->next_spare;
	run->next = run->size = 0;
	run->time = time;
	run->number = order->nr_started++;
	order->bytes += sizeof(*run) + run->capacity;
	order->runs = xgrow(order->runs, &order->capacity, order->nr_runs,
			    sizeof(void *));
	for (; at && precedes(run, order->runs[(at - 1) / 2]);
	     at = (at - 1) / 2)
		order->runs[at] = order->runs[(at - 1) / 2];
	order->runs[at] = run;
	return run;
}

static void grow_run(struct perf_order *order, struct perf_run *run,
		     size_t needed)
{
	size_t capacity = MAX(needed, MIN(4 * needed, RUN_SIZE));

	order->bytes += capacity - run->capacity;
	run->capacity = capacity;
	run->bytes = xreallocarray(run->bytes, capacity, 1);
}

void perf_order_push(struct perf_order *order, uint64_t time, uint32_t tag,
		     struct perf_bytes record)
{
	struct perf_run *run = order->newest;
	size_t size = entry_size(record.size);
	struct entry *entry;

	if (!run || time < run->last_time || run->size + size > RUN_SIZE)
		run = order->newest = start_run(order, time);
	if (run->size + size > run->capacity)
		grow_run(order, run, run->size + size);
	entry = (struct entry *)(run->bytes + run->size);
	*entry = (struct entry){ time, tag, record.size };
	memcpy(entry + 1, record.data, record.size);
	run->size += size;
	run->last_time = time;
	order->latest = MAX(order->latest, time);
}

void perf_order_end_round(struct perf_order *order)
{
	order->released = MAX(order->released, order->round_latest);
	order->round_latest = order->latest;
}

void perf_order_release_all(struct perf_order *order)
{
	order->released = order->latest;
}

static void free_run(struct perf_run *run)
{
	free(run->bytes);
	free(run);
}

static void drop_first_run(struct perf_order *order)
{
	struct perf_run *run = order->runs[0];

	order->runs[0] = order->runs[--order->nr_runs];
	if (order->nr_runs)
		sift_down(order);
	order->bytes -= sizeof(*run) + run->capacity;
	if (run->capacity < RUN_SIZE) {
		free_run(run);
		return;
	}
	/* Given back to malloc(), its pages would soon be faulted in again. */
	run->next_spare = order->spare;
	order->spare = run;
}

bool perf_order_pop(struct perf_order *order, size_t budget, uint32_t *tag,
		    struct perf_bytes *record)
{
	const struct entry *entry;
	struct perf_run *run;

	/* A run outlives its last record, which the caller was still using. */
	while (order->nr_runs && order->runs[0]->next == order->runs[0]->size)
		drop_first_run(order);
	if (!order->nr_runs)
		return false;
	run = order->runs[0];
	if (run->time > order->released && order->bytes <= budget)
		return false;

	entry = (const struct entry *)(run->bytes + run->next);
	*tag = entry->tag;
	*record = (struct perf_bytes){ (const uint8_t *)(entry + 1),
				       entry->size };
	run->next += entry_size(entry->size);
	if (run->next < run->size) {
		entry = (const struct entry *)(run->bytes + run->next);
		run->time = entry->time;
		__builtin_prefetch(entry + PREFETCH_ENTRIES);
		sift_down(order);
	} else if (order->newest == run) {
		order->newest = NULL;
	}
	return true;
}

void perf_order_free(struct perf_order *order)
{
	while (order->nr_runs)
		drop_first_run(order);
	while (order->spare) {
		struct perf_run *run = order->spare;

		order->spare = run->next_spare;
		free_run(run);
	}
	free(order->runs);
}
