// SPDX-License-Identifier: GPL-2.0
/* Tables as CSV. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/report.h"
#include "util/words.h"

static void print_name(FILE *out, const char *name)
{
	char *text = name_as_printable(name);
	bool quoted = strpbrk(text, ",;\"");
	char first = text[strspn(text, " ")];

	if (quoted)
		fputc('"', out);
	/* A spreadsheet would run these as formulas. */
	if (first && strchr("=+-@", first))
		fputc('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (quoted)
		fputc('"', out);
	free(text);
}

static void print_cell(FILE *out, const struct mst_cell *cell, enum style style)
{
	if (cell->type == MST_CELL_NULL)
		return;
	if (cell->type == MST_CELL_TEXT)
		print_name(out, cell->text);
	else if (cell->type == MST_CELL_REAL)
		fputs(words_exact(cell->real).text, out);
	else if (cell->type == MST_CELL_SIGNED)
		fprintf(out, "%" PRId64, cell->i);
	else if (style == STYLE_FLAG)
		fputs(cell->u ? "true" : "false", out);
	else if (style == STYLE_ADDRESS)
		fprintf(out, "0x%" PRIx64, cell->u);
	else
		fprintf(out, "%" PRIu64, cell->u);
}

/* With no @cells, the header. A @notice gets a column, to stay with the data. */
static void print_row(FILE *out, const struct layout *layout,
		      const struct mst_cell *cells, const char *notice)
{
	const char *separator = "";

	for (size_t i = 0; i < layout->nr_columns; i++) {
		if (!layout->columns[i].key)
			continue;
		fputs(separator, out);
		separator = ",";
		if (cells)
			print_cell(out, &cells[i], layout->columns[i].style);
		else
			fputs(layout->columns[i].key, out);
	}
	if (notice) {
		fputc(',', out);
		print_name(out, cells ? notice : "notice");
	}
	fputc('\n', out);
}

/* Each key is a path, such as "functions.0.share". */
static void print_pairs(FILE *out, const struct table *table, size_t row)
{
	const struct layout *layout = table->layout;
	const struct mst_cell *cells = table_row(table, row);

	for (size_t i = layout->shape == SHAPE_MAP; i < layout->nr_columns;
	     i++) {
		if (!layout->columns[i].key)
			continue;
		if (*layout->key)
			fprintf(out, "%s.", layout->key);
		if (layout->shape == SHAPE_LIST)
			fprintf(out, "%zu.", row);
		else if (layout->shape == SHAPE_MAP)
			fprintf(out, "%s.", cells[0].text);
		fprintf(out, "%s,", layout->columns[i].key);
		print_cell(out, &cells[i], layout->columns[i].style);
		fputc('\n', out);
	}
}

static const struct table *first_for_csv(const struct table *table)
{
	while (table && !(table->layout->audience & FOR_CSV))
		table = table->next;
	return table;
}

void report_csv(FILE *out, const struct result *result)
{
	const struct table *table = first_for_csv(result->first);

	if (table && table->layout->shape == SHAPE_LIST &&
	    !first_for_csv(table->next)) {
		print_row(out, table->layout, NULL, result->notice);
		for (size_t row = 0; row < table_nr_rows(table); row++)
			print_row(out, table->layout, table_row(table, row),
				  result->notice);
		return;
	}
	fputs("key,value\n", out);
	if (result->notice) {
		fputs("notice,", out);
		print_name(out, result->notice);
		fputc('\n', out);
	}
	for (; table; table = first_for_csv(table->next))
		for (size_t row = 0; row < table_nr_rows(table); row++)
			print_pairs(out, table, row);
}
