/* SPDX-License-Identifier: GPL-2.0 */
/* A value for ranges of blocks: where two ranges meet, the higher one holds. */
#ifndef PREDICT_LAYER_H
#define PREDICT_LAYER_H

#include <stddef.h>
#include <stdint.h>

struct patch {
	uint64_t start;
	uint64_t end;
	double value; /* above 0 */
	double before; /* the integral over the patches below, once flat */
};

/* All zero is empty. */
struct layer {
	struct patch *patches;
	size_t count;
	size_t capacity;
	size_t nr_flat;
};

void layer_paint(struct layer *layer, uint64_t start, uint64_t end,
		 double value);
/* Leaves the patches in order and apart. */
void layer_flatten(struct layer *layer);
/* Of the values of a flat layer, over [@start, @end). */
double layer_sum(const struct layer *layer, uint64_t start, uint64_t end);

#endif
