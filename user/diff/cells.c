// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "diff/cells.h"

const struct mst_cell *find_cell(const struct table *table, size_t row,
				 const char *prefix, const char *key)
{
	static const struct mst_cell null = { .type = MST_CELL_NULL };
	char whole[64];

	snprintf(whole, sizeof(whole), "%s%s", prefix, key);
	for (size_t i = 0;
	     table && table->nr_cells && i < table->layout->nr_columns; i++)
		if (!strcmp(table->layout->columns[i].key ?: "", whole))
			return &table_row(table, row)[i];
	return &null;
}

static const char *text_of(const struct mst_cell *cell)
{
	return cell->type == MST_CELL_TEXT ? cell->text : NULL;
}

const char *text_at(const struct table *table, size_t row, const char *key)
{
	return text_of(find_cell(table, row, "", key));
}

double number_at(const struct table *table, size_t row, const char *key)
{
	return cell_number(find_cell(table, row, "", key));
}

struct figure figure_at(const struct table *table, size_t row,
			const char *prefix)
{
	return (struct figure){
		{ cell_number(find_cell(table, row, prefix, "value")),
		  cell_number(find_cell(table, row, prefix, "low")),
		  cell_number(find_cell(table, row, prefix, "high")),
		  text_of(find_cell(table, row, prefix, "method")) },
		cell_number(find_cell(table, row, prefix, "noise")),
	};
}

size_t rows_of(const struct table *table)
{
	return table ? table_nr_rows(table) : 0;
}
