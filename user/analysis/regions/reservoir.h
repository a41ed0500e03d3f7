/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps windows until it is known which addresses are hot: all of them while
 * they fit, and then a random half, a quarter and so on.
 */
#ifndef ANALYSIS_REGIONS_RESERVOIR_H
#define ANALYSIS_REGIONS_RESERVOIR_H

#include <stddef.h>

#include "analysis/sample.h"

struct kept_window {
	uint64_t *addr;
	uint32_t count;
	uint32_t space;
	double weight;
	uint64_t lot;
};

/* All zero but for the limit is empty. */
struct reservoir {
	uint64_t limit; /* in accesses */
	uint64_t nr_accesses;
	uint64_t nr_offered;
	unsigned int halvings;
	struct kept_window *windows;
	size_t count;
	size_t capacity;
};

void reservoir_offer(struct reservoir *reservoir, const struct sample *sample);
void reservoir_free(struct reservoir *reservoir);

#endif
