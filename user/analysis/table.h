/* SPDX-License-Identifier: GPL-2.0 */
/* What a view finishes into: tables that any output format can show. */
#ifndef ANALYSIS_TABLE_H
#define ANALYSIS_TABLE_H

#include <stddef.h>

#include <memsamp/model.h>

/* From the most to the least. */
#define SHADES "@#*+-."

enum style {
	STYLE_TEXT,
	STYLE_NUMBER,
	STYLE_FLAG,
	STYLE_ADDRESS,
	STYLE_BYTES,
	STYLE_SHARE,
	STYLE_BAR, /* a share, drawn */
	STYLE_PICTURE, /* text that must not be shortened */
	STYLE_SHADES, /* a picture in SHADES */
};

struct column {
	const char *key; /* in JSON, where dots nest, and CSV; or NULL */
	const char *heading; /* in text; or NULL */
	enum style style;
};

enum shape {
	SHAPE_LIST, /* an array of objects */
	SHAPE_RECORD, /* one row, as an object */
	SHAPE_MAP, /* an object of objects, named by the first column */
	SHAPE_NULL, /* for JSON, with no columns */
};

enum audience {
	FOR_TEXT = 1 << 0,
	FOR_CSV = 1 << 1,
	FOR_JSON = 1 << 2,
	FOR_ALL = FOR_TEXT | FOR_CSV | FOR_JSON,
};

struct layout {
	const char *key; /* where it goes in JSON: "" is the top */
	const char *title;
	enum shape shape;
	unsigned int audience;
	const struct column *columns;
	size_t nr_columns;
};

#define COLUMNS(list)                                                          \
	.columns = (list), .nr_columns = sizeof(list) / sizeof(struct column)

/* Those that table_add_estimate() fills. Text shows only the value. */
/* clang-format off */
#define ESTIMATE_COLUMNS(key, heading, style) \
	{ key ".value", heading, style }, \
	{ key ".low", NULL, style }, \
	{ key ".high", NULL, style }, \
	{ key ".method", NULL, STYLE_TEXT }
/* clang-format on */

struct table {
	const struct layout *layout;
	const char *title; /* starts as the layout's */
	const char *note; /* a line that helps to read it, or NULL */
	struct mst_cell *cells;
	size_t nr_cells;
	size_t capacity;
	struct table *next;
};

/* All zero is an empty result. */
struct result {
	struct table *first;
	const char *notice; /* what every form of it must say, or NULL */
	const char *share_of; /* in place of accesses, or NULL */
	double idle_share; /* of the time, with no access; 0 or NAN for none */
};

/* NAN stands for what is not known. */
struct estimate {
	double value;
	double low;
	double high;
	const char *method;
};

struct table *result_add_table(struct result *result,
			       const struct layout *layout);
const struct table *result_find(const struct result *result, const char *key);
void result_free(struct result *result);

/* Cells are added row by row. NAN and NULL give a null cell. */
void table_add_null(struct table *table);
void table_add_count(struct table *table, uint64_t count);
void table_add_known(struct table *table, uint64_t count); /* 0 is null */
void table_add_signed(struct table *table, int64_t number);
void table_add_real(struct table *table, double number);
void table_add_text(struct table *table, const char *text);
void table_add_format(struct table *table, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Four cells, with the numbers made whole. */
void table_add_estimate(struct table *table, const struct estimate *estimate);

size_t table_nr_rows(const struct table *table);
const struct mst_cell *table_row(const struct table *table, size_t row);
/* @key must name a column. */
const struct mst_cell *table_get(const struct table *table, size_t row,
				 const char *key);

/* NAN for a cell that holds no number. */
double cell_number(const struct mst_cell *cell);

#endif
