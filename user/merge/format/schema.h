/* SPDX-License-Identifier: GPL-2.0 */
/* Structures as the rows of a trace's tables, and how two rows become one. */
#ifndef MERGE_FORMAT_SCHEMA_H
#define MERGE_FORMAT_SCHEMA_H

#include <stddef.h>

#include <memsamp/model.h>

#include "util/map.h"

/* Merging renumbers the columns of these names, and shifts those of times. */
#define COLUMN_MODULE "module"
#define COLUMN_SITE "site"
#define COLUMN_SPACE "space"
#define COLUMN_TIME_ENDING "_at"

enum member_type {
	MEMBER_BOOL,
	MEMBER_U32,
	MEMBER_U64,
	MEMBER_I64,
	MEMBER_REAL,
	MEMBER_TEXT,
};

enum rule {
	RULE_KEEP, /* the first */
	RULE_ADD, /* flags: either */
	RULE_WEIGH, /* likewise, but only if the weights are in one unit */
	RULE_WEIGHT, /* the first, but 0 if it is in another unit */
	RULE_MOST,
	RULE_LEAST, /* of those that are not 0 */
	RULE_METHOD, /* of an estimate */
};

struct member {
	const char *name; /* of its column: stored in files, so never changed */
	size_t offset;
	enum member_type type;
	enum rule rule;
};

/* clang-format off */
#define MEMBER(name, structure, member, rule) \
	{ name, offsetof(structure, member), \
	  _Generic(((structure *)0)->member, \
		   bool: MEMBER_BOOL, uint32_t: MEMBER_U32, \
		   uint64_t: MEMBER_U64, int64_t: MEMBER_I64, \
		   double: MEMBER_REAL, const char *: MEMBER_TEXT), \
	  RULE_##rule }
/* clang-format on */

struct schema {
	const char *name; /* of its tables */
	size_t size; /* of a row */
	const struct member *members;
	size_t nr_members;
};

#define SCHEMA_OF(name, structure, list)                                       \
	{                                                                      \
		name, sizeof(structure), list, sizeof(list) / sizeof(*(list))  \
	}

/* The table points to the rows' texts. Give it to schema_free_table(). */
struct mst_table schema_write(const struct schema *schema, const void *rows,
			      uint32_t count);
void schema_free_table(struct mst_table *table);

bool schema_fits(const struct schema *schema, const struct mst_table *table);
/*
 * All rows, which point to the table's texts and which the caller frees. What
 * the table lacks is 0.
 */
void *schema_read(const struct schema *schema, const struct mst_table *table);

/* Points @row to copies of its texts. */
void schema_keep_texts(const struct schema *schema, void *row,
		       struct map *texts);
void schema_drop_weights(const struct schema *schema, void *row);
void schema_add(const struct schema *schema, void *sum, const void *row);

#endif
