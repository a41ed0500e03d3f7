/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_HTML_SOURCE_H
#define REPORT_HTML_SOURCE_H

#include <jansson.h>

#include "analysis/table.h"

/*
 * The text at and around the hottest of @lines, as a list of "file", "line" and
 * "text". Files that cannot be read are passed over.
 */
json_t *source_excerpts(const struct table *lines);

#endif
