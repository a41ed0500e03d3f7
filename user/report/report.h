/* SPDX-License-Identifier: GPL-2.0 */
/* Shows a result. Write errors are left in the stream, for ferror(). */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include <stdio.h>

#include <jansson.h>

#include "analysis/table.h"

/*
 * For people. Names are shortened so that tables fit in @width columns. If @out
 * is a terminal, it gets more bars, and colour.
 */
void report_text(FILE *out, const struct result *result, size_t width);

/* One list comes as it is; anything else as rows of "key,value". */
void report_csv(FILE *out, const struct result *result);

/* False if memory ran out. */
bool report_json(FILE *out, const struct result *result);
/* What that prints; NULL if memory ran out. */
json_t *result_to_json(const struct result *result);

#endif
