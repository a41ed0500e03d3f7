/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Misses with their noise: how far a second recording of the same run would
 * stray. Bounds say something else, as they allow for a bias that both share.
 */
#ifndef ANALYSIS_NOISE_H
#define ANALYSIS_NOISE_H

#include "analysis/predict/misses.h"

#define NOISE_OF_RUN "noise.run"
#define NOISE_OF_FUNCTIONS "noise.functions"
#define NOISE_OF_OBJECTS "noise.objects"

/*
 * Adds those three tables, which no report shows, with rows for each size in
 * options->noise_caches. That list ends in 0; without it nothing is added.
 */
void noise_add(struct result *result, const struct context *context,
	       const struct misses *misses);

#endif
