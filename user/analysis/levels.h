/* SPDX-License-Identifier: GPL-2.0 */
/* Where hardware served the samples, and how long they took. */
#ifndef ANALYSIS_LEVELS_H
#define ANALYSIS_LEVELS_H

#include "analysis/sample.h"
#include "analysis/table.h"

#define NR_LEVELS (MST_LEVEL_REMOTE + 1)

/* A single access that stands for more. Two may be neighbours by chance. */
static inline bool sample_is_point(const struct sample *sample)
{
	return sample->window->count == 1 && sample->unsampled > 0;
}

/* All zero is empty. */
struct levels {
	uint64_t served[NR_LEVELS];
	uint64_t nr_served; /* at a known level */
	uint64_t cycles;
	uint64_t nr_timed;
};

void levels_add(struct levels *levels, const struct sample *sample);
/* Adds the table "levels", which is null if the source gave none. */
void levels_finish(const struct levels *levels, struct result *result);

#endif
