/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records back in time order. perf copies one CPU's ring after another, so
 * they come as sorted runs, which wait here and are merged.
 */
#ifndef FOREIGN_PERF_ORDER_H
#define FOREIGN_PERF_ORDER_H

#include "decode/perf_record.h"

struct perf_run;

/* All zero is empty. */
struct perf_order {
	struct perf_run **runs; /* a heap, by the time of each one's next */
	size_t nr_runs;
	size_t capacity;
	struct perf_run *newest; /* or NULL */
	struct perf_run *spare; /* a list */
	uint64_t nr_started;
	size_t bytes; /* of memory in use */

	uint64_t latest; /* time */
	uint64_t round_latest; /* the same, when the last round ended */
	uint64_t released; /* records up to this time may leave */
};

/* Copies @record; @tag is the caller's. */
void perf_order_push(struct perf_order *order, uint64_t time, uint32_t tag,
		     struct perf_bytes record);

/* Every ring was copied once: nothing older than the round before will come. */
void perf_order_end_round(struct perf_order *order);
void perf_order_release_all(struct perf_order *order);

/*
 * The oldest record, if it is released or more than @budget bytes wait. It
 * lasts until the next call. Records of one time keep their order.
 */
bool perf_order_pop(struct perf_order *order, size_t budget, uint32_t *tag,
		    struct perf_bytes *record);

void perf_order_free(struct perf_order *order);

#endif
