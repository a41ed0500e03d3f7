// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/classes.h"

double classed_weight(const struct sites *sites,
		      const double weight[NR_CLASSES])
{
	if (sites->are_points && weight[MST_CLASS_UNKNOWN] > 0)
		return NAN;
	return weight[MST_CLASS_CONSTANT] + weight[MST_CLASS_STRIDED] +
	       weight[MST_CLASS_IRREGULAR];
}

void table_add_classes(struct table *table, const struct sites *sites,
		       const double weight[NR_CLASSES], double implied_weight)
{
	double known = classed_weight(sites, weight) + implied_weight;

	table_add_real(table,
		       (weight[MST_CLASS_CONSTANT] + implied_weight) / known);
	table_add_real(table, weight[MST_CLASS_STRIDED] / known);
	table_add_real(table, weight[MST_CLASS_IRREGULAR] / known);
}
