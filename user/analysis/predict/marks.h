/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes on a curve that belong to the recorded machine. */
#ifndef PREDICT_MARKS_H
#define PREDICT_MARKS_H

#include "analysis/predict/misses.h"

struct mark {
	const char *name;
	struct cache cache;
	/* It holds larger pages than the curve's blocks, so it misses more. */
	bool is_reach_only;
};

struct marks {
	struct mark all[NR_CACHE_LEVELS + 2 * NR_TLB_LEVELS];
	size_t count;
};

/* Caches where blocks are smaller than pages, and else the reach of TLBs. */
struct marks marks_of(const struct context *context);
/* The three levels that hardware names, with their sizes or NAN. */
struct marks marks_of_levels(const struct context *context);

#endif
