// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/overview.h"
#include "report/report.h"
#include "report/words.h"
#include "util/alloc.h"

#define GAP 2
#define BAR_WIDTH 20
#define NAME_WIDTH_MIN 16

/* A table as strings, with the headings as its first row. */
struct grid {
	const struct layout *layout;
	size_t nr_rows;
	char **cells;
	size_t *widths; /* 0 for a column that is not shown */
};

static char *format_cell(const struct mst_cell *cell, enum style style)
{
	double number = cell_number(cell);
	struct words words = { "" };

	if (cell->type == MST_CELL_TEXT)
		return name_as_printable(cell->text);
	if (cell->type == MST_CELL_NULL)
		return xstrdup("");
	if (style == STYLE_ADDRESS)
		snprintf(words.text, sizeof(words.text), "0x%" PRIx64, cell->u);
	else if (style == STYLE_BAR)
		memset(words.text, '#', lround(fmin(number, 1) * BAR_WIDTH));
	else if (style == STYLE_BYTES)
		words = words_bytes(number);
	else if (style == STYLE_SHARE)
		words = words_percent(number);
	else
		words = words_count(number);
	return xstrdup(words.text);
}

static char **cell_at(const struct grid *grid, size_t row, size_t column)
{
	return &grid->cells[row * grid->layout->nr_columns + column];
}

/* A column with no heading, or with nothing in it, keeps a width of 0. */
static void fill_column(struct grid *grid, const struct table *table, size_t i)
{
	const struct column *column = &table->layout->columns[i];
	size_t width = 0;

	if (!column->heading)
		return;
	*cell_at(grid, 0, i) = xstrdup(column->heading);
	for (size_t row = 1; row < grid->nr_rows; row++) {
		char *text = format_cell(&table_row(table, row - 1)[i],
					 column->style);

		*cell_at(grid, row, i) = text;
		if (name_width(text) > width)
			width = name_width(text);
	}
	if (width && width < strlen(column->heading))
		width = strlen(column->heading);
	grid->widths[i] = width;
}

/* Takes from the widest names until the grid fits, or they are too short. */
static void narrow(struct grid *grid, size_t width)
{
	for (;;) {
		size_t total = 0, *widest = NULL;

		for (size_t i = 0; i < grid->layout->nr_columns; i++) {
			total += grid->widths[i] ? GAP + grid->widths[i] : 0;
			if (grid->widths[i] > width)
				grid->widths[i] = width;
			if (grid->layout->columns[i].style == STYLE_TEXT &&
			    grid->widths[i] >
				    (widest ? *widest : NAME_WIDTH_MIN))
				widest = &grid->widths[i];
		}
		if (total <= width || !widest)
			return;
		--*widest;
	}
}

static void print_row(FILE *out, const struct grid *grid, size_t row)
{
	size_t blanks = 0; /* held back, so that no line ends in one */

	for (size_t i = 0; i < grid->layout->nr_columns; i++) {
		enum style style = grid->layout->columns[i].style;
		bool flush_left = style == STYLE_TEXT || style == STYLE_BAR ||
				  style == STYLE_PICTURE;
		char *text = *cell_at(grid, row, i);
		size_t padding;

		if (!grid->widths[i])
			continue;
		name_shorten(text, grid->widths[i]);
		padding = grid->widths[i] - name_width(text);
		blanks += GAP + (flush_left ? 0 : padding);
		if (*text) {
			fprintf(out, "%*s%s", (int)blanks, "", text);
			blanks = 0;
		}
		blanks += flush_left ? padding : 0;
	}
	fputc('\n', out);
}

static void print_grid(FILE *out, const struct table *table, size_t width)
{
	size_t nr_columns = table->layout->nr_columns;
	struct grid grid = { table->layout, table_nr_rows(table) + 1, NULL,
			     NULL };

	grid.cells = xcalloc(grid.nr_rows * nr_columns, sizeof(*grid.cells));
	grid.widths = xcalloc(nr_columns, sizeof(*grid.widths));
	for (size_t i = 0; i < nr_columns; i++)
		fill_column(&grid, table, i);
	narrow(&grid, width);
	for (size_t row = 0; row < grid.nr_rows; row++)
		print_row(out, &grid, row);

	for (size_t i = 0; i < grid.nr_rows * nr_columns; i++)
		free(grid.cells[i]);
	free(grid.cells);
	free(grid.widths);
}

static void print_table(FILE *out, const struct table *table, size_t width)
{
	fputs(table->title, out);
	fputs(table->nr_cells || table->note ? "\n" : ": none\n", out);
	if (table->nr_cells)
		print_grid(out, table, width);
	if (table->note)
		fprintf(out, "%*s%s\n", GAP, "", table->note);
}

void report_text(FILE *out, const struct result *result, size_t width)
{
	bool started = print_overview(out, result, width);

	for (const struct table *table = result->first; table;
	     table = table->next) {
		/* The overview has said it if there were no accesses. */
		if (!(table->layout->audience & FOR_TEXT) ||
		    (started && !table->nr_cells && !table->note))
			continue;
		if (started)
			fputc('\n', out);
		print_table(out, table, width);
		started = true;
	}
}
