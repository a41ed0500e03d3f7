/* SPDX-License-Identifier: GPL-2.0 */
/* The locality of some accesses, as sums from which every figure follows. */
#ifndef ANALYSIS_METRICS_ACTIVITY_H
#define ANALYSIS_METRICS_ACTIVITY_H

#include <sys/param.h>

#include "analysis/distance.h"
#include "analysis/sites.h"

/* Growth is counted in spans of so many accesses, whatever the window. */
#define GROWTH_SPAN 256

/* Distances below 2, 8, 32 and so on; the rest; first uses. */
#define ACTIVITY_BIN_LAST 10
#define ACTIVITY_BIN_COLD (ACTIVITY_BIN_LAST + 1)
#define NR_ACTIVITY_BINS (ACTIVITY_BIN_COLD + 1)

/* An access fetches its block if a cache of so many blocks would miss. */
#define FETCH_DISTANCE 512

/* What adds up over parts. The reals are weighted. All zero is empty. */
struct activity {
	uint64_t seen;
	uint64_t implied;
	double weight; /* without the implied loads */
	double implied_weight;
	double spanned; /* the accesses that growth is counted over */
	double fresh; /* those of them whose block was new to their span */
	double used; /* of the blocks that were fetched, in blocks */
	double distance_sum;
	uint32_t distance_max;
	double bins[NR_ACTIVITY_BINS];
};

/* Of the run, or of a function, line, object, thread or interval. */
struct metrics {
	struct activity activity;
	double class_weight[NR_CLASSES];
	double class_fresh[NR_CLASSES];
	uint64_t blocks; /* distinct, as seen */
	double class_blocks[NR_CLASSES];
	double estimated_blocks; /* in a sampled run; 0 if there is no estimate */
};

static inline unsigned int activity_bin(uint32_t distance)
{
	unsigned int bin = (32 - __builtin_clz(distance | 1)) / 2;

	return (bin < ACTIVITY_BIN_LAST ? bin : ACTIVITY_BIN_LAST) +
	       (distance == DISTANCE_COLD);
}

static inline void activity_add(struct activity *restrict sum,
				const struct activity *restrict part)
{
	sum->seen += part->seen;
	sum->implied += part->implied;
	sum->weight += part->weight;
	sum->implied_weight += part->implied_weight;
	sum->spanned += part->spanned;
	sum->fresh += part->fresh;
	sum->used += part->used;
	sum->distance_sum += part->distance_sum;
	sum->distance_max = MAX(sum->distance_max, part->distance_max);
	for (int i = 0; i < NR_ACTIVITY_BINS; i++)
		sum->bins[i] += part->bins[i];
}

/* With the implied loads. */
double activity_weight(const struct activity *activity);
/* These are NAN where there is nothing to take them over. */
double activity_growth(const struct activity *activity);
double activity_mean_distance(const struct activity *activity);
double activity_fetch_rate(const struct activity *activity);
double activity_line_use(const struct activity *activity);

#endif
