/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Windows fall into equal slots of time by their start, in whatever order they
 * come. The slots widen as the run goes on, so that their number is bounded.
 */
#ifndef ANALYSIS_METRICS_SLOTS_H
#define ANALYSIS_METRICS_SLOTS_H

#include "analysis/metrics/period.h"
#include "analysis/metrics/presence.h"

struct slots {
	const struct context *context;
	/* Until a window has a time, accesses are counted in its place. */
	bool has_clock;
	uint64_t accesses;
	uint64_t earliest; /* of the starts */
	uint64_t latest;
	unsigned int shift; /* the log of a slot's width */
	struct period ring[NR_SLOTS];
	struct presence *presence;
	uint8_t *class_of; /* by site, as far as is known yet */
	size_t class_capacity;

	/* Of the latest sample. */
	uint64_t start;
	uint64_t end;
};

/* Needs NEEDS_LOCALITY. */
void slots_init(struct slots *slots, const struct context *context);
void slots_add(struct slots *slots, const struct sample *sample);
/* Those that hold windows, in order of time. Returns their number. */
size_t slots_list(const struct slots *slots,
		  const struct period *periods[NR_SLOTS]);
void slots_free(struct slots *slots);

#endif
