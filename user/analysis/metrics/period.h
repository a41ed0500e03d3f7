/* SPDX-License-Identifier: GPL-2.0 */
/* The sums of the windows that start in some stretch of time. */
#ifndef ANALYSIS_METRICS_PERIOD_H
#define ANALYSIS_METRICS_PERIOD_H

#include "analysis/metrics/locality.h"
#include "analysis/view.h"

struct period_site {
	uint32_t id;
	double weight;
	double implied_weight;
	double fresh;
};

/* All zero is empty. */
struct period {
	uint64_t nr_windows;
	uint64_t first; /* the earliest and the latest start of a window */
	uint64_t last;
	uint64_t end; /* the latest end */
	struct activity activity;
	struct map index; /* from a site's id to 1 + its place in @sites */
	struct period_site *sites;
	size_t capacity;
};

struct function_share {
	uint32_t site; /* one of its own */
	double share;
};

/* Adds the sample that @context's locality had last, which lasted so long. */
void period_add(struct period *period, const struct context *context,
		const struct sample *sample, uint64_t start, uint64_t end);
void period_merge(struct period *sum, const struct period *part);
void period_clear(struct period *period);

/*
 * All but the blocks. Sites have their final classes only once all is read:
 * until then, @class_of gives those known so far. After that it is NULL.
 */
struct metrics period_metrics(const struct period *period,
			      const struct context *context,
			      const uint8_t *class_of);
/* Hottest first. The caller frees them. */
struct function_share *period_functions(const struct period *period,
					const struct context *context,
					size_t *count);

#endif
