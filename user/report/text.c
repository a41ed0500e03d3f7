// SPDX-License-Identifier: GPL-2.0
/* Tables as columns that fit a terminal. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "report/overview.h"
#include "report/report.h"
#include "report/terminal.h"
#include "util/alloc.h"
#include "util/words.h"

#define GAP 2
#define BAR_WIDTH 20
#define BAR_WIDTH_MIN 6
#define NAME_WIDTH_MIN 16

/* A table as strings, with the headings as its first row. */
struct grid {
	const struct terminal *terminal;
	const struct table *table;
	const struct layout *layout;
	size_t nr_rows;
	char **cells;
	size_t *widths; /* 0 for a column that is not shown */
};

static char *format_cell(const struct terminal *terminal,
			 const struct mst_cell *cell, enum style style)
{
	double number = cell_number(cell);
	struct words words = { "" };

	if (cell->type == MST_CELL_TEXT)
		return name_as_printable(cell->text);
	if (cell->type == MST_CELL_NULL)
		return xstrdup("");
	if (style == STYLE_BAR)
		return terminal_bar(terminal, number, BAR_WIDTH);
	if (style == STYLE_ADDRESS)
		snprintf(words.text, sizeof(words.text), "0x%" PRIx64, cell->u);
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
		char *text = format_cell(grid->terminal,
					 &table_row(table, row - 1)[i],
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

/* On a terminal, a ranking with no bars of its own draws its shares if they fit. */
static void print_share_bar(const struct grid *grid, size_t row, size_t blanks,
			    size_t width)
{
	const struct layout *layout = grid->layout;
	double share = NAN;
	size_t used = GAP;
	char *bar;

	for (size_t i = 0; i < layout->nr_columns; i++) {
		if (layout->columns[i].style == STYLE_BAR)
			return;
		used += grid->widths[i] ? GAP + grid->widths[i] : 0;
		if (grid->widths[i] &&
		    !strcmp(layout->columns[i].key ?: "", "share"))
			share = cell_number(&table_row(grid->table, row)[i]);
	}
	if (used + BAR_WIDTH_MIN > width)
		return;
	bar = terminal_bar(grid->terminal, share, MIN(width - used, BAR_WIDTH));
	if (*bar) {
		fprintf(grid->terminal->out, "%*s", (int)(blanks + GAP), "");
		terminal_print_cell(grid->terminal, bar, STYLE_BAR);
	}
	free(bar);
}

static void print_row(const struct grid *grid, size_t row, size_t width)
{
	FILE *out = grid->terminal->out;
	size_t blanks = 0; /* held back, so that no line ends in one */

	for (size_t i = 0; i < grid->layout->nr_columns; i++) {
		enum style style = grid->layout->columns[i].style;
		bool flush_left = style == STYLE_TEXT || style == STYLE_BAR ||
				  style == STYLE_PICTURE ||
				  style == STYLE_SHADES;
		char *text = *cell_at(grid, row, i);
		size_t padding;

		if (!grid->widths[i])
			continue;
		name_shorten(text, grid->widths[i]);
		padding = grid->widths[i] - name_width(text);
		blanks += GAP + (flush_left ? 0 : padding);
		if (*text) {
			fprintf(out, "%*s", (int)blanks, "");
			if (row)
				terminal_print_cell(grid->terminal, text,
						    style);
			else
				terminal_print_aside(grid->terminal, text);
			blanks = 0;
		}
		blanks += flush_left ? padding : 0;
	}
	if (row && grid->terminal->is_terminal)
		print_share_bar(grid, row - 1, blanks, width);
	fputc('\n', out);
}

static void print_grid(const struct terminal *terminal,
		       const struct table *table, size_t width)
{
	size_t nr_columns = table->layout->nr_columns;
	struct grid grid = { .terminal = terminal,
			     .table = table,
			     .layout = table->layout,
			     .nr_rows = table_nr_rows(table) + 1 };

	grid.cells = xcalloc(grid.nr_rows * nr_columns, sizeof(*grid.cells));
	grid.widths = xcalloc(nr_columns, sizeof(*grid.widths));
	for (size_t i = 0; i < nr_columns; i++)
		fill_column(&grid, table, i);
	narrow(&grid, width);
	for (size_t row = 0; row < grid.nr_rows; row++)
		print_row(&grid, row, width);

	for (size_t i = 0; i < grid.nr_rows * nr_columns; i++)
		free(grid.cells[i]);
	free(grid.cells);
	free(grid.widths);
}

static void print_table(const struct terminal *terminal,
			const struct table *table, size_t width)
{
	FILE *out = terminal->out;

	terminal_print_title(terminal, table->title);
	fputs(table->nr_cells || table->note ? "\n" : ": none\n", out);
	if (table->nr_cells)
		print_grid(terminal, table, width);
	if (!table->note)
		return;
	fprintf(out, "%*s", GAP, "");
	terminal_print_aside(terminal, table->note);
	fputc('\n', out);
}

void report_text(FILE *out, const struct result *result, size_t width)
{
	struct terminal terminal = terminal_of(out);
	bool started = print_overview(out, result, width);

	for (const struct table *table = result->first; table;
	     table = table->next) {
		/* The overview has said it if there were no accesses. */
		if (!(table->layout->audience & FOR_TEXT) ||
		    (started && !table->nr_cells && !table->note))
			continue;
		if (started)
			fputc('\n', out);
		print_table(&terminal, table, width);
		started = true;
	}
}
