// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/code/rates.h"
#include "analysis/share.h"

static void count(struct rates *rates, enum rate rate, bool happened,
		  bool did_not)
{
	rates->known[rate] += happened || did_not;
	rates->happened[rate] += happened;
}

void rates_add(struct rates *rates, uint32_t level, uint32_t outcome)
{
	if (level != MST_LEVEL_UNKNOWN && level <= MST_LEVEL_REMOTE) {
		count(rates, RATE_MISS, level > MST_LEVEL_L1, true);
		count(rates, RATE_LAST_LEVEL_MISS, level > MST_LEVEL_L3, true);
	}
	count(rates, RATE_TLB_MISS, outcome & MST_OUTCOME_TLB_MISS,
	      outcome & MST_OUTCOME_TLB_HIT);
	count(rates, RATE_MISPREDICT, outcome & MST_OUTCOME_MISPREDICTED,
	      outcome & MST_OUTCOME_PREDICTED);
}

void rates_merge(struct rates *sum, const struct rates *part)
{
	for (int i = 0; i < NR_RATES; i++) {
		sum->known[i] += part->known[i];
		sum->happened[i] += part->happened[i];
	}
}

/* The lower end of Wilson's interval. */
static double least(double happened, double known)
{
	double spread = happened * (known - happened) / known + Z95 * Z95 / 4;

	return (happened + Z95 * Z95 / 2 - Z95 * sqrt(spread)) /
	       (known + Z95 * Z95);
}

void table_add_rates(struct table *table, const struct rates *rates)
{
	for (int i = 0; i < NR_RATES; i++) {
		double known = rates->known[i] ? (double)rates->known[i] : NAN;
		double happened = (double)rates->happened[i];

		table_add_real(table, happened / known);
		table_add_real(table, least(happened, known));
		table_add_real(table, 1 - least(known - happened, known));
	}
}
