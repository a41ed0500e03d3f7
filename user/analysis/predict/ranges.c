// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/predict/ranges.h"

struct estimate estimate_times(struct estimate estimate, double factor)
{
	estimate.value *= factor;
	estimate.low *= factor;
	estimate.high *= factor;
	return estimate;
}

void table_add_fractional(struct table *table, const struct estimate *estimate)
{
	table_add_real(table, estimate->value);
	table_add_real(table, estimate->low);
	table_add_real(table, estimate->high);
	table_add_text(table, estimate->method);
}

void table_add_share_range(struct table *table, const struct estimate *share)
{
	if (share->low < share->high)
		table_add_format(table, "%.1f-%.1f%%",
				 floor(share->low * 1000) / 10,
				 ceil(share->high * 1000) / 10);
	else
		table_add_null(table);
}
