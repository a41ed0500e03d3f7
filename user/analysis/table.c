// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/table.h"
#include "util/alloc.h"

struct table *result_add_table(struct result *result,
			       const struct layout *layout)
{
	struct table **end = &result->first;

	while (*end)
		end = &(*end)->next;
	*end = xcalloc(1, sizeof(**end));
	(*end)->layout = layout;
	(*end)->title = layout->title;
	return *end;
}

const struct table *result_find(const struct result *result, const char *key)
{
	const struct table *table = result->first;

	while (table && strcmp(table->layout->key, key) != 0)
		table = table->next;
	return table;
}

void result_free(struct result *result)
{
	while (result->first) {
		struct table *table = result->first;

		result->first = table->next;
		for (size_t i = 0; i < table->nr_cells; i++)
			if (table->cells[i].type == MST_CELL_TEXT)
				free((char *)table->cells[i].text);
		free(table->cells);
		free(table);
	}
}

static struct mst_cell *add_cell(struct table *table, enum mst_cell_type type)
{
	table->cells = xgrow(table->cells, &table->capacity,
			     table->nr_cells + 1, sizeof(*table->cells));
	table->cells[table->nr_cells] = (struct mst_cell){ .type = type };
	return &table->cells[table->nr_cells++];
}

void table_add_null(struct table *table)
{
	add_cell(table, MST_CELL_NULL);
}

void table_add_count(struct table *table, uint64_t count)
{
	add_cell(table, MST_CELL_UNSIGNED)->u = count;
}

void table_add_known(struct table *table, uint64_t count)
{
	add_cell(table, count ? MST_CELL_UNSIGNED : MST_CELL_NULL)->u = count;
}

void table_add_signed(struct table *table, int64_t number)
{
	add_cell(table, MST_CELL_SIGNED)->i = number;
}

void table_add_real(struct table *table, double number)
{
	if (isfinite(number))
		add_cell(table, MST_CELL_REAL)->real = number;
	else
		table_add_null(table);
}

void table_add_text(struct table *table, const char *text)
{
	if (text)
		add_cell(table, MST_CELL_TEXT)->text = xstrdup(text);
	else
		table_add_null(table);
}

void table_add_format(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	add_cell(table, MST_CELL_TEXT)->text = text;
}

void table_add_estimate(struct table *table, const struct estimate *estimate)
{
	table_add_real(table, round(estimate->value));
	table_add_real(table, floor(estimate->low));
	table_add_real(table, ceil(estimate->high));
	table_add_text(table, estimate->method);
}

size_t table_nr_rows(const struct table *table)
{
	return table->nr_cells ? table->nr_cells / table->layout->nr_columns :
				 0;
}

const struct mst_cell *table_row(const struct table *table, size_t row)
{
	return &table->cells[row * table->layout->nr_columns];
}

const struct mst_cell *table_get(const struct table *table, size_t row,
				 const char *key)
{
	const struct layout *layout = table->layout;

	for (size_t i = 0; i < layout->nr_columns; i++)
		if (layout->columns[i].key &&
		    strcmp(layout->columns[i].key, key) == 0)
			return &table_row(table, row)[i];
	abort();
}

double cell_number(const struct mst_cell *cell)
{
	switch (cell->type) {
	case MST_CELL_UNSIGNED:
		return (double)cell->u;
	case MST_CELL_SIGNED:
		return (double)cell->i;
	case MST_CELL_REAL:
		return cell->real;
	default:
		return NAN;
	}
}
