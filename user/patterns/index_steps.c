// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "patterns/index_steps.h"
#include "util/alloc.h"
#include "util/cpu.h"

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

/* Signs are random, so nothing here may branch on one. */
static inline void add_step(struct steps *steps, int64_t step, uint64_t times,
			    uint64_t *far)
{
	uint64_t sign = step >> 63, size = (step ^ sign) - sign;
	uint64_t limit = steps->bound + 1, near = MIN(size, limit);
	uint64_t bit = limit + ((near ^ sign) - sign);
	uint64_t bin = MIN(63 ^ __builtin_clzll(size << 1 | 1), STEP_SIDE_BINS);

	steps->bins[STEP_SIDE_BINS + ((bin ^ sign) - sign)] += times;
	*far += times & -(uint64_t)(size >= limit);
	if (__builtin_expect(size > steps->longest, 0))
		steps->longest = size;
	if (__builtin_expect(!(steps->met[bit / 64] >> bit % 64 & 1), 0)) {
		steps->met[bit / 64] |= UINT64_C(1) << bit % 64;
		steps->distinct++;
	}
}

FOR_EACH_CPU void steps_add(struct steps *restrict steps, const uint64_t *addr,
			    size_t count, unsigned int shift)
{
	uint64_t far = 0, stride;
	size_t i = 1;

	if (count < 2)
		return;
	/* Most instructions keep one stride for long. */
	stride = addr[1] - addr[0];
	while (i < count && addr[i] - addr[i - 1] == stride)
		i++;
	if (stride % (1U << shift))
		i = 1;
	else
		add_step(steps, (int64_t)stride >> shift, i - 1, &far);
	for (; i < count; i++)
		add_step(steps,
			 (int64_t)((addr[i] >> shift) - (addr[i - 1] >> shift)),
			 1, &far);
	steps->far += far;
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
