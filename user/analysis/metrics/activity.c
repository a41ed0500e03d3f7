// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/metrics/activity.h"

static double sum_bins(const struct activity *activity, unsigned int from,
		       unsigned int end)
{
	double sum = 0;

	while (from < end)
		sum += activity->bins[from++];
	return sum;
}

static double fetches(const struct activity *activity)
{
	return sum_bins(activity, activity_bin(FETCH_DISTANCE),
			NR_ACTIVITY_BINS);
}

double activity_weight(const struct activity *activity)
{
	return activity->weight + activity->implied_weight;
}

double activity_growth(const struct activity *activity)
{
	return activity->fresh / activity->spanned;
}

double activity_mean_distance(const struct activity *activity)
{
	return activity->distance_sum /
	       sum_bins(activity, 0, ACTIVITY_BIN_COLD);
}

double activity_fetch_rate(const struct activity *activity)
{
	return fetches(activity) / activity->weight;
}

double activity_line_use(const struct activity *activity)
{
	/* Accesses of unknown size use nothing. */
	if (!(activity->used > 0 && fetches(activity) > 0))
		return NAN;
	/* An interval may use what the one before it fetched. */
	return fmin(activity->used / fetches(activity), 1);
}
