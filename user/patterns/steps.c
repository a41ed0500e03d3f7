// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "patterns/steps.h"
#include "util/alloc.h"

void steps_init(struct steps *steps, uint32_t bound)
{
	*steps = (struct steps){
		.bound = bound,
		.met = xcalloc((2 * bound + 2) / 64 + 1, sizeof(*steps->met)),
	};
}

void steps_free(struct steps *steps)
{
	free(steps->met);
}

static uint64_t steps_in_bins(const struct steps *steps, int first, int last)
{
	uint64_t sum = 0;

	for (int bin = first; bin <= last; bin++)
		sum += steps->bins[bin];
	return sum;
}

uint64_t steps_total(const struct steps *steps)
{
	return steps_in_bins(steps, 0, STEP_BINS - 1);
}

double steps_share(const struct steps *steps, int first, int last)
{
	return (double)steps_in_bins(steps, first, last) /
	       (double)steps_total(steps);
}

uint64_t steps_median(const struct steps *steps)
{
	int side = 0;

	while (steps_share(steps, STEP_SIDE_BINS - side,
			   STEP_SIDE_BINS + side) < 0.5)
		side++;
	return step_bin_from(STEP_SIDE_BINS + side);
}

int64_t step_bin_from(int bin)
{
	int side = bin - STEP_SIDE_BINS;

	if (!bin)
		return INT64_MIN;
	if (side < 0)
		return 1 - (INT64_C(1) << -side);
	return (INT64_C(1) << side) / 2;
}

int64_t step_bin_to(int bin)
{
	return bin == STEP_BINS - 1 ? INT64_MAX : step_bin_from(bin + 1) - 1;
}
