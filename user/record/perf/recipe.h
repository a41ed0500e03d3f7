/* SPDX-License-Identifier: GPL-2.0 */
/* Which perf events give what a request asks for, as sysfs describes the PMU. */
#ifndef PERF_RECIPE_H
#define PERF_RECIPE_H

#include "decode/perf_point.h"
#include "record/perf/events.h"

struct recipe {
	const char *hardware; /* its name, for the user */
	struct event_specs events; /* which have one layout of samples */
	enum perf_op ops[EVENT_SPECS_MAX]; /* what each of them samples */
	uint64_t period; /* for the ratio; without one, the first */
	enum mst_unit unit; /* of the period */
	uint32_t capabilities; /* enum mst_capability */
	bool is_ibs;

	/* What the hardware does not filter. */
	uint32_t min_latency;
	enum mst_level nearest_level;
};

/* @root is PMU_ROOT, or a folder like it. */
bool recipe_for_samples(const char *root, const struct source_request *request,
			struct recipe *recipe, struct source_reason *why);
/* Events that add up to all that @request would sample. False if none do. */
bool recipe_for_totals(const char *root, const struct source_request *request,
		       struct event_specs *events);

#endif
