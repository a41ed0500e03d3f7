// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/digest/digest.h"
#include "util/alloc.h"

/* Keeps a table far below the format's limits. */
#define TABLE_ROWS_MAX 1024
#define SURE_BITS 30

struct rows {
	char *all;
	size_t capacity;
	struct map ids; /* from a key to 1 + an index */
};

struct digest {
	const struct mst_reader *trace;
	struct rows rows[NR_SHEETS];
	struct map texts;
	bool is_other_unit; /* of the rows that are being added */
};

struct digest *digest_new(const struct mst_reader *trace)
{
	struct digest *digest = xcalloc(1, sizeof(*digest));

	digest->trace = trace;
	return digest;
}

void digest_free(struct digest *digest)
{
	for (int i = 0; i < NR_SHEETS; i++) {
		free(digest->rows[i].all);
		map_clear(&digest->rows[i].ids);
	}
	map_free_values(&digest->texts);
	free(digest);
}

static void *row_at(const struct digest *digest, enum sheet_id sheet,
		    size_t index)
{
	return digest->rows[sheet].all + index * sheets[sheet].schema.size;
}

static uint64_t key_of(const struct digest *digest, enum sheet_id sheet,
		       const void *row)
{
	return sheets[sheet].key ? sheets[sheet].key(row, digest->trace) : 0;
}

const void *digest_find(const struct digest *digest, enum sheet_id sheet,
			const void *row)
{
	uint64_t found =
		map_get(&digest->rows[sheet].ids, key_of(digest, sheet, row));

	return found ? row_at(digest, sheet, found - 1) : NULL;
}

const void *digest_rows(const struct digest *digest, enum sheet_id sheet,
			size_t *count)
{
	*count = digest->rows[sheet].ids.count;
	return digest->rows[sheet].all;
}

/* As in one trace, the first weights set the unit. */
static void compare_units(struct digest *digest, struct census *sum,
			  struct census *more)
{
	if (!sum->all.seen)
		sum->unit = more->unit;
	digest->is_other_unit = more->all.seen && more->unit != sum->unit;
	if (digest->is_other_unit)
		more->nr_other_unit = more->nr_windows;
}

void digest_add(struct digest *digest, enum sheet_id sheet, const void *row)
{
	const struct schema *schema = &sheets[sheet].schema;
	struct rows *rows = &digest->rows[sheet];
	size_t count = rows->ids.count;
	void *sum, *copy;

	if (digest->is_other_unit && sheets[sheet].is_all_weights)
		return;
	rows->all = xgrow(rows->all, &rows->capacity, count + 1, schema->size);
	copy = memcpy(row_at(digest, sheet, count), row, schema->size);
	sum = (void *)digest_find(digest, sheet, row);
	if (sum && sheet == SHEET_CENSUS)
		compare_units(digest, sum, copy);
	if (digest->is_other_unit)
		schema_drop_weights(schema, copy);
	schema_keep_texts(schema, copy, &digest->texts);
	if (!sum) {
		map_put(&rows->ids, key_of(digest, sheet, row), count + 1);
		return;
	}
	if (sheets[sheet].add)
		sheets[sheet].add(sum, copy);
	schema_add(schema, sum, copy);
}

void digest_add_census(struct digest *digest, const struct census *census)
{
	struct census_row row = { *census, !census->complete };

	row.census.space_ids = row.census.thread_ids = (struct map){ 0 };
	row.census.threads = NULL;
	digest_add(digest, SHEET_CENSUS, &row);
	for (uint32_t i = 0; i < NR_CAUSES; i++) {
		const struct cause_row cause = { i, census->cut[i],
						 census->unseen[i].count,
						 census->unseen[i].ns };

		if (cause.cut || cause.count || cause.ns)
			digest_add(digest, SHEET_CAUSES, &cause);
	}
}

struct census digest_census(const struct digest *digest)
{
	const struct census_row *row = digest_find(digest, SHEET_CENSUS, NULL);
	struct census census = { 0 };
	size_t count;
	const struct cause_row *cause =
		digest_rows(digest, SHEET_CAUSES, &count);

	if (row) {
		census = row->census;
		census.complete = !row->is_cut;
	}
	memset(census.cut, 0, sizeof(census.cut));
	memset(census.unseen, 0, sizeof(census.unseen));
	for (; count; count--, cause++) {
		size_t i =
			cause->cause < CAUSE_OTHER ? cause->cause : CAUSE_OTHER;

		census.cut[i] += cause->cut;
		census.unseen[i].count += cause->count;
		census.unseen[i].ns += cause->ns;
	}
	return census;
}

void digest_add_digest(struct digest *digest, const struct digest *more)
{
	for (int sheet = 0; sheet < NR_SHEETS; sheet++)
		for (size_t i = 0; i < more->rows[sheet].ids.count; i++)
			digest_add(digest, sheet, row_at(more, sheet, i));
}

bool digest_add_table(struct digest *digest, const struct mst_table *table)
{
	for (int sheet = 0; sheet < NR_SHEETS; sheet++) {
		const struct schema *schema = &sheets[sheet].schema;
		char *rows;

		if (!schema_fits(schema, table))
			continue;
		rows = schema_read(schema, table);
		for (size_t i = 0; i < table->nr_rows; i++)
			digest_add(digest, sheet, rows + i * schema->size);
		free(rows);
		return true;
	}
	return false;
}

static int write_sheet(const struct digest *digest, enum sheet_id sheet,
		       struct mst_writer *writer)
{
	size_t count = digest->rows[sheet].ids.count;
	int error = 0;

	for (size_t i = 0; i < count && !error; i += TABLE_ROWS_MAX) {
		struct mst_table table = schema_write(
			&sheets[sheet].schema, row_at(digest, sheet, i),
			count - i < TABLE_ROWS_MAX ? count - i :
						     TABLE_ROWS_MAX);

		error = mst_writer_add_table(writer, &table);
		schema_free_table(&table);
	}
	return error;
}

int digest_write(const struct digest *digest, struct mst_writer *writer)
{
	const struct mst_module *module;
	int error = 0;

	for (uint32_t id = 0;
	     !error && (module = mst_get_module(digest->trace, id)); id++)
		error = mst_writer_add_module(writer, module);
	for (int sheet = 0; sheet < NR_SHEETS && !error; sheet++)
		error = write_sheet(digest, sheet, writer);
	return error;
}

double digest_rounded(double sum)
{
	int exponent;
	double fraction = frexp(sum, &exponent);

	return ldexp(round(ldexp(fraction, SURE_BITS)), exponent - SURE_BITS);
}

static int hotter_first(const void *a, const void *b)
{
	const struct group *left = a, *right = b;
	double order = digest_rounded(right->tally.weight) -
		       digest_rounded(left->tally.weight);

	if (order > 0 || order < 0)
		return order > 0 ? 1 : -1;
	return left->hottest < right->hottest ? -1 : 1;
}

void *digest_hottest_first(const struct digest *digest, enum sheet_id sheet,
			   size_t *count)
{
	size_t size = sheets[sheet].schema.size;
	char *rows;

	*count = digest->rows[sheet].ids.count;
	rows = xcalloc(*count + 1, size);
	for (size_t i = 0; i < *count; i++) {
		struct group_row *row =
			memcpy(rows + i * size, row_at(digest, sheet, i), size);

		row->group.hottest = i; /* settles ties */
	}
	qsort(rows, *count, size, hotter_first);
	return rows;
}
