/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison as tables, which report/ can show. */
#ifndef DIFF_TABLES_H
#define DIFF_TABLES_H

#include <stdio.h>

#include "diff/rule.h"

struct findings {
	const struct comparison *comparison;
	const struct rule *rules;
	size_t nr_rules;
	size_t top; /* the most functions, and objects */
};

/* For JSON, and so for the page. */
void add_data_tables(struct result *result, const struct findings *findings);
/* For people. */
void print_findings(FILE *out, const struct findings *findings, size_t width);

/* What both have. */
void add_run_table(struct result *result, const struct comparison *comparison);
void add_note_table(struct result *result, const struct comparison *comparison);
/* "a" or "b" for a pair that only that run has; else NULL. */
const char *only_in(const struct pair *pair);
size_t count_changed(const struct pairs *pairs);

#endif
