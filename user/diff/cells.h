/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the views' tables by the keys of their columns. @table may be NULL. */
#ifndef DIFF_CELLS_H
#define DIFF_CELLS_H

#include "analysis/table.h"

struct figure {
	struct estimate estimate;
	/* The standard error between recordings; NAN if only bounds are known. */
	double noise;
};

size_t rows_of(const struct table *table);
/* That of @prefix + @key, or else a null one. */
const struct mst_cell *find_cell(const struct table *table, size_t row,
				 const char *prefix, const char *key);
/* NULL and NAN for what is not known. */
const char *text_at(const struct table *table, size_t row, const char *key);
double number_at(const struct table *table, size_t row, const char *key);
/* From the cells @prefix + "value", "low", "high", "method" and "noise". */
struct figure figure_at(const struct table *table, size_t row,
			const char *prefix);

#endif
