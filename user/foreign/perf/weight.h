/* SPDX-License-Identifier: GPL-2.0 */
/* What the events of a perf.data file count, and so what a sample stands for. */
#ifndef FOREIGN_PERF_WEIGHT_H
#define FOREIGN_PERF_WEIGHT_H

#include "foreign/perf/header.h"

enum perf_counted {
	PERF_COUNTS_LOADS = 1 << 0,
	PERF_COUNTS_STORES = 1 << 1,
};

/* The accesses of which the event counts every one; mostly none. */
unsigned int perf_counted_by(const struct perf_header *header,
			     const struct perf_event_attr *attr);

/* Whether an address with no word of a load or store is one of data. */
bool perf_gives_data_addresses(const struct perf_header *header,
			       const struct perf_event_attr *attr);

/*
 * The one unit of the periods of all events that have the sample field @field,
 * PERF_SAMPLE_ADDR or PERF_SAMPLE_AUX. Unknown if they cannot be added up.
 */
enum mst_unit perf_unit_of(const struct perf_header *header, uint64_t field);

/* Gives @window, whose count is set, @period in @unit as its weight. */
void perf_weigh(struct mst_window *window, enum mst_unit unit, double period);

#endif
