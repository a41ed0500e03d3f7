/* SPDX-License-Identifier: GPL-2.0 */
/* How often hardware saw an instruction miss, or mispredict. */
#ifndef ANALYSIS_CODE_RATES_H
#define ANALYSIS_CODE_RATES_H

#include "analysis/table.h"

enum rate {
	RATE_MISS,
	RATE_LAST_LEVEL_MISS,
	RATE_TLB_MISS,
	RATE_MISPREDICT,
	NR_RATES,
};

/* In samples. All zero is empty. */
struct rates {
	uint64_t known[NR_RATES];
	uint64_t happened[NR_RATES];
};

/* clang-format off */
#define RATE_COLUMN(key, heading) \
	{ key, heading, STYLE_SHARE }, \
	{ key "_low", NULL, STYLE_SHARE }, \
	{ key "_high", NULL, STYLE_SHARE }

#define RATE_COLUMNS \
	RATE_COLUMN("miss_rate", "L1 miss"), \
	RATE_COLUMN("llc_miss_rate", "LLC miss"), \
	RATE_COLUMN("tlb_miss_rate", "TLB miss"), \
	RATE_COLUMN("mispredict_rate", "mispredict")
/* clang-format on */

void rates_add(struct rates *rates, uint32_t level, uint32_t outcome);
void rates_merge(struct rates *sum, const struct rates *part);
void table_add_rates(struct table *table, const struct rates *rates);

#endif
