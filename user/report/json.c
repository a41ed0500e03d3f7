// SPDX-License-Identifier: GPL-2.0
/* Tables as one JSON object. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/report.h"
#include "util/json_text.h"

/* Up to here a double holds every whole number. */
#define WHOLE_MAX 0x1p53

static json_t *cell_to_json(const struct mst_cell *cell, enum style style)
{
	double number = cell_number(cell);

	if (cell->type == MST_CELL_NULL)
		return json_null();
	if (cell->type == MST_CELL_TEXT)
		return text_or_null(cell->text);
	if (style == STYLE_FLAG)
		return json_boolean(cell->u);
	if (style == STYLE_ADDRESS)
		return json_sprintf("0x%" PRIx64, cell->u);
	if (style != STYLE_SHARE && fabs(number) <= WHOLE_MAX &&
	    number == trunc(number))
		return json_integer((json_int_t)number);
	return json_real(number);
}

/* The object named by the first @length bytes of @key, made if it is missing. */
static json_t *child(json_t *object, const char *key, size_t length)
{
	if (!json_object_getn(object, key, length))
		json_object_setn_new(object, key, length, json_object());
	return json_object_getn(object, key, length);
}

/* Follows the dots of *@path, and leaves it at the last name. */
static json_t *parent_of(json_t *object, const char **path)
{
	for (const char *dot; (dot = strchr(*path, '.')); *path = dot + 1)
		object = child(object, *path, dot - *path);
	return object;
}

static bool add_row(json_t *object, const struct table *table, size_t row)
{
	const struct layout *layout = table->layout;
	const struct mst_cell *cells = table_row(table, row);

	for (size_t i = layout->shape == SHAPE_MAP; i < layout->nr_columns;
	     i++) {
		const char *key = layout->columns[i].key;
		json_t *parent;

		if (!key)
			continue;
		parent = parent_of(object, &key);
		if (json_object_set_new(
			    parent, key,
			    cell_to_json(&cells[i], layout->columns[i].style)))
			return false;
	}
	return true;
}

static json_t *object_for_row(json_t *home, const struct table *table,
			      size_t row)
{
	const struct mst_cell *first = table_row(table, row);

	if (table->layout->shape == SHAPE_RECORD)
		return home;
	if (table->layout->shape == SHAPE_MAP)
		return child(home, first->text, strlen(first->text));
	json_array_append_new(home, json_object());
	return json_array_get(home, row);
}

static bool add_table(json_t *root, const struct table *table)
{
	const char *key = table->layout->key;
	json_t *home = parent_of(root, &key);

	if (table->layout->shape == SHAPE_NULL)
		return !json_object_set_new(home, key, json_null());
	if (table->layout->shape == SHAPE_LIST)
		json_object_set_new(home, key, json_array());
	if (*key)
		home = child(home, key, strlen(key));
	for (size_t row = 0; row < table_nr_rows(table); row++)
		if (!add_row(object_for_row(home, table, row), table, row))
			return false;
	return home;
}

json_t *result_to_json(const struct result *result)
{
	json_t *root = json_object();
	bool ok = !json_object_set_new(
		root, "notice",
		result->notice ? json_string(result->notice) : json_null());

	for (const struct table *table = result->first; table && ok;
	     table = table->next)
		if (table->layout->audience & FOR_JSON)
			ok = add_table(root, table);
	if (ok)
		return root;
	json_decref(root);
	return NULL;
}

bool report_json(FILE *out, const struct result *result)
{
	json_t *root = result_to_json(result);
	bool ok = root;

	/* As ASCII, so that no name can steer a terminal. */
	if (ok && json_dumpf(root, out, JSON_INDENT(2) | JSON_ENSURE_ASCII))
		ok = ferror(out);
	fputc('\n', out);
	json_decref(root);
	return ok;
}
