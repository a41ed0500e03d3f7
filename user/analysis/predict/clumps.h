/* SPDX-License-Identifier: GPL-2.0 */
/* How much sooner than by chance the visits to a block follow each other. */
#ifndef PREDICT_CLUMPS_H
#define PREDICT_CLUMPS_H

#include <stddef.h>

#include "analysis/predict/first_use.h"

#define NR_TEMPOS 8
#define NR_REACHES 24

struct clumps {
	double window; /* its mean length, */
	double period; /* and what it stands for */
	/* Of the mean time, within each power of two of periods. */
	double share[NR_TEMPOS][NR_REACHES];
};

/* The share of its mean time that holds for a block within some span. */
struct haste {
	float share;
	float growth; /* for each access that the span is longer */
};

/* The caller has filled in the window and the period. Sets each use's tempo. */
void clumps_measure(struct clumps *clumps, struct first_use *uses,
		    size_t count);
unsigned int clumps_tempo(const struct clumps *clumps, double time);
struct haste clumps_haste(const struct clumps *clumps, unsigned int tempo,
			  double span);

#endif
