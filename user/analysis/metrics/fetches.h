/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a block one thread uses between two fetches of it. */
#ifndef ANALYSIS_METRICS_FETCHES_H
#define ANALYSIS_METRICS_FETCHES_H

#include "analysis/metrics/locality.h"

/* To be freed with free(). */
struct fetches *fetches_new(unsigned int block_shift);

/*
 * Credits what each access is the first to use to the origin that fetched its
 * block. Returns the sum of the credits. @origins has one for each access.
 */
double fetches_add(struct fetches *fetches, const struct sample *sample,
		   struct origin *const *origins);

#endif
