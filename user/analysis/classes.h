/* SPDX-License-Identifier: GPL-2.0 */
/* The mix of constant, strided and irregular accesses in a part of a run. */
#ifndef ANALYSIS_CLASSES_H
#define ANALYSIS_CLASSES_H

#include "analysis/sites.h"
#include "analysis/table.h"

/*
 * NAN if the accesses that have a class cannot speak for the others. Of points
 * only the constant ones have one, so any mix would pass for all constant.
 */
double classed_weight(const struct sites *sites,
		      const double weight[NR_CLASSES]);

/*
 * Three cells: the shares of the classes among the accesses that have one, and
 * the constant loads that proxies imply.
 */
void table_add_classes(struct table *table, const struct sites *sites,
		       const double weight[NR_CLASSES], double implied_weight);

#endif
