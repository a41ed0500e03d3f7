// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/share.h"

void tally_add(struct tally *tally, const struct sample *sample, uint64_t count,
	       uint64_t whole)
{
	double weight = (double)count * sample->weight;

	tally->seen += count;
	tally->weight += weight;
	tally->time_ns += (double)count * sample->time_ns;
	tally->squares += sample->unsampled * weight * weight;
	tally->products +=
		sample->unsampled * weight * (double)whole * sample->weight;
}

/*
 * How far above @share the truth may lie. As in Wilson's interval, it leaves
 * room for a phase that every window missed, which the variance cannot show.
 */
static double reach(double share, double variance, double missable,
		    struct doubt doubt)
{
	double shift = (1 - share) * missable / 2;
	double high =
		share + shift + sqrt(Z95 * Z95 * variance + shift * shift);

	high = fmin(high + (1 - share) * doubt.uncovered, 1);
	if (doubt.odds > 1)
		high = high * doubt.odds / (high * doubt.odds + 1 - high);
	return high - share;
}

struct estimate share_estimate(const struct tally *part,
			       const struct tally *whole, struct doubt doubt)
{
	double scale = whole->weight * whole->weight;
	double share, variance, missable;

	if (!(scale > 0))
		return (struct estimate){ NAN, NAN, NAN, NULL };

	share = fmin(part->weight / whole->weight, 1);
	variance = part->squares - 2 * share * part->products +
		   share * share * whole->squares;
	variance = fmax(variance, 0) / scale;
	missable = Z95 * Z95 * whole->squares / scale;
	return (struct estimate){
		.value = share,
		.low = fmax(share - reach(1 - share, variance, missable, doubt),
			    0),
		.high = fmin(share + reach(share, variance, missable, doubt),
			     1),
	};
}
