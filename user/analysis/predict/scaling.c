// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/predict/scaling.h"

#define USES_LOG_MAX 64
#define BISECTIONS 60

double chance_of_sighting(double ratio, double uses)
{
	return ratio < 1 ? -expm1(uses * log1p(-ratio)) : 1;
}

struct estimate scale_down(const struct map *uses, double ratio)
{
	double mean = 0, variance = 0;

	for (size_t i = 0; i < uses->capacity; i++) {
		double chance;

		if (!uses->entries[i].value)
			continue;
		chance = chance_of_sighting(ratio,
					    (double)uses->entries[i].value);
		mean += chance;
		variance += chance * (1 - chance);
	}
	return (struct estimate){
		.value = mean,
		.low = fmax(mean - 2 * sqrt(variance), 0),
		.high = fmin(mean + 2 * sqrt(variance), (double)uses->count),
		.method = "down-scaling",
	};
}

double scale_up(struct yield dense, struct yield sparse)
{
	double low = 0, high = USES_LOG_MAX;

	/* The more uses a block has, the less a higher ratio adds. */
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2, uses = exp2(middle);

		if (chance_of_sighting(dense.ratio, uses) * sparse.blocks >
		    chance_of_sighting(sparse.ratio, uses) * dense.blocks)
			low = middle;
		else
			high = middle;
	}
	return dense.blocks / chance_of_sighting(dense.ratio, exp2(low));
}

struct estimate scale_up_within(struct yield dense, struct yield sparse,
				struct estimate bounds)
{
	bounds.value = scale_up(dense, sparse);
	bounds.method = "two-ratio";
	/* The method's own answer stands, even where it is known to be wrong. */
	if (bounds.value < bounds.low)
		bounds.low = bounds.value;
	if (bounds.value > bounds.high)
		bounds.high = bounds.value;
	return bounds;
}
