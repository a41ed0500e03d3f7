/* SPDX-License-Identifier: GPL-2.0 */
/* Turns perf's samples into the trace's points: filters, thins and weighs. */
#ifndef PERF_POINTS_H
#define PERF_POINTS_H

#include "record/perf/recipe.h"
#include "record/perf/sideband.h"
#include "util/map.h"

struct points {
	const struct source_request *request;
	const struct recipe *recipe;
	struct sink *sink;
	pid_t collector;
	uint64_t period; /* wanted now; a sample may have had a shorter one */
	uint64_t nr_samples;
	uint64_t nr_with_address;
	uint64_t nr_recorded;
	struct map shapes; /* a module and an offset to what is there */
};

void points_init(struct points *points, const struct source_request *request,
		 const struct recipe *recipe, struct sink *sink);
/* Warns if the hardware gave no sample, or none with an address. */
void points_finish(struct points *points);

/*
 * Whether @record, from the recipe's event number @event, is to be recorded;
 * then it also fills in @point.
 */
bool points_select(struct points *points, const struct perf_record *record,
		   size_t event, struct perf_point *point);
/* Without a ratio, it doubles the period as the trace grows. */
void points_add(struct points *points, const struct perf_record *record,
		const struct perf_point *point, const struct place *place);

#endif
