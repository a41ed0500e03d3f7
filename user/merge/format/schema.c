// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "merge/format/schema.h"
#include "util/alloc.h"
#include "util/texts.h"

static struct mst_cell get(const struct member *member, const void *row)
{
	const void *at = (const char *)row + member->offset;

	switch (member->type) {
	case MEMBER_BOOL:
		return (struct mst_cell){ MST_CELL_UNSIGNED,
					  .u = *(const bool *)at };
	case MEMBER_U32:
		return (struct mst_cell){ MST_CELL_UNSIGNED,
					  .u = *(const uint32_t *)at };
	case MEMBER_U64:
		return (struct mst_cell){ MST_CELL_UNSIGNED,
					  .u = *(const uint64_t *)at };
	case MEMBER_I64:
		return (struct mst_cell){ MST_CELL_SIGNED,
					  .i = *(const int64_t *)at };
	case MEMBER_REAL:
		return (struct mst_cell){ MST_CELL_REAL,
					  .real = *(const double *)at };
	default:
		return (struct mst_cell){ MST_CELL_TEXT,
					  .text = *(const char *const *)at };
	}
}

static void put(const struct member *member, void *row, struct mst_cell cell)
{
	void *at = (char *)row + member->offset;

	switch (member->type) {
	case MEMBER_BOOL:
		*(bool *)at = cell.u;
		break;
	case MEMBER_U32:
		*(uint32_t *)at = cell.u;
		break;
	case MEMBER_U64:
	case MEMBER_I64:
		*(uint64_t *)at = cell.u;
		break;
	case MEMBER_REAL:
		*(double *)at = cell.real < 0 ? NAN : cell.real;
		break;
	default:
		*(const char **)at = cell.text;
	}
}

struct mst_table schema_write(const struct schema *schema, const void *rows,
			      uint32_t count)
{
	size_t width = schema->nr_members;
	const char **columns = xcalloc(width, sizeof(*columns));
	struct mst_cell *cells = xcalloc(count * width + 1, sizeof(*cells));

	for (size_t i = 0; i < width; i++)
		columns[i] = schema->members[i].name;
	for (size_t i = 0; i < count * width; i++) {
		cells[i] = get(&schema->members[i % width],
			       (const char *)rows + i / width * schema->size);
		if (cells[i].type == MST_CELL_TEXT && !cells[i].text)
			cells[i].type = MST_CELL_NULL;
	}
	return (struct mst_table){ .name = schema->name,
				   .nr_columns = width,
				   .nr_rows = count,
				   .columns = columns,
				   .cells = cells };
}

void schema_free_table(struct mst_table *table)
{
	free((void *)table->columns);
	free((void *)table->cells);
	*table = (struct mst_table){ 0 };
}

bool schema_fits(const struct schema *schema, const struct mst_table *table)
{
	return table->nr_columns && table->nr_rows &&
	       texts_equal(table->name, schema->name);
}

static void read_column(const struct schema *schema,
			const struct member *member,
			const struct mst_table *table, size_t column,
			char *rows)
{
	enum mst_cell_type type = get(member, rows).type;

	for (size_t i = 0; i < table->nr_rows; i++) {
		struct mst_cell cell =
			table->cells[i * table->nr_columns + column];

		if (cell.type == type)
			put(member, rows + i * schema->size, cell);
	}
}

/* Reports print a method as it is. */
static void check_method(const struct member *member, void *row)
{
	const char *text = get(member, row).text;

	while (text && *text >= ' ' && *text <= '~')
		text++;
	if (!text || *text)
		put(member, row, (struct mst_cell){ .text = "unknown" });
}

void *schema_read(const struct schema *schema, const struct mst_table *table)
{
	char *rows = xcalloc(table->nr_rows, schema->size);

	for (size_t i = 0; i < schema->nr_members; i++) {
		const struct member *member = &schema->members[i];

		/* Unless another version wrote it, the first try finds it. */
		for (size_t tries = 0; tries < table->nr_columns; tries++) {
			size_t column = (i + tries) % table->nr_columns;

			if (texts_equal(table->columns[column], member->name)) {
				read_column(schema, member, table, column,
					    rows);
				break;
			}
		}
		for (size_t row = 0;
		     member->rule == RULE_METHOD && row < table->nr_rows; row++)
			check_method(member, rows + row * schema->size);
	}
	return rows;
}

void schema_keep_texts(const struct schema *schema, void *row,
		       struct map *texts)
{
	for (size_t i = 0; i < schema->nr_members; i++) {
		struct mst_cell cell = get(&schema->members[i], row);

		if (cell.type != MST_CELL_TEXT)
			continue;
		cell.text = texts_keep(texts, cell.text);
		put(&schema->members[i], row, cell);
	}
}

void schema_drop_weights(const struct schema *schema, void *row)
{
	for (size_t i = 0; i < schema->nr_members; i++)
		if (schema->members[i].rule == RULE_WEIGH ||
		    schema->members[i].rule == RULE_WEIGHT)
			put(&schema->members[i], row, (struct mst_cell){ 0 });
}

static struct mst_cell combine(enum rule rule, struct mst_cell sum,
			       struct mst_cell more)
{
	switch (rule) {
	case RULE_ADD:
	case RULE_WEIGH:
		if (sum.type == MST_CELL_REAL)
			sum.real += more.real;
		else
			sum.u += more.u;
		return sum;
	case RULE_MOST:
		return more.u > sum.u ? more : sum;
	case RULE_LEAST:
		return more.u && (!sum.u || more.u < sum.u) ? more : sum;
	case RULE_METHOD:
		if (!texts_equal(sum.text, more.text))
			sum.text = "several methods";
		return sum;
	default:
		return sum;
	}
}

void schema_add(const struct schema *schema, void *sum, const void *row)
{
	for (size_t i = 0; i < schema->nr_members; i++) {
		const struct member *member = &schema->members[i];

		if (member->rule != RULE_KEEP)
			put(member, sum,
			    combine(member->rule, get(member, sum),
				    get(member, row)));
	}
}
