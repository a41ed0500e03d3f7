/* SPDX-License-Identifier: GPL-2.0 */
/* The published methods, which relate the blocks seen to the sampling ratio. */
#ifndef PREDICT_SCALING_H
#define PREDICT_SCALING_H

#include "analysis/table.h"
#include "util/map.h"

/* One recording is compared with itself at a ratio this much lower. */
#define THINNING 3
/* Repeated runs are stable if the most is within this factor of the least. */
#define STABLE_SPREAD 1.1

/* The distinct blocks that sampling at a ratio finds. */
struct yield {
	double ratio;
	double blocks;
};

/* That a block with so many @uses is seen at all. */
double chance_of_sighting(double ratio, double uses);

/*
 * Down-scaling: the blocks that points at @ratio would find, from a map of each
 * block to its uses. The bounds hold 95% of such samples.
 */
struct estimate scale_down(const struct map *uses, double ratio);

/*
 * Two-ratio up-scaling: the blocks of the whole run, if all were used equally
 * often. The ratio of @dense must be the higher.
 */
double scale_up(struct yield dense, struct yield sparse);
/* The same as an estimate. It has no bounds of its own, so it borrows them. */
struct estimate scale_up_within(struct yield dense, struct yield sparse,
				struct estimate bounds);

#endif
