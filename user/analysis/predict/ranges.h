/* SPDX-License-Identifier: GPL-2.0 */
/* Estimates, scaled and put into cells. */
#ifndef PREDICT_RANGES_H
#define PREDICT_RANGES_H

#include "analysis/table.h"

struct estimate estimate_times(struct estimate estimate, double factor);

/* Four cells, like table_add_estimate(), but not made whole. */
void table_add_fractional(struct table *table, const struct estimate *estimate);
/* One cell of text, which is null unless the bounds differ. */
void table_add_share_range(struct table *table, const struct estimate *share);

#endif
