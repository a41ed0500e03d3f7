/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_OVERVIEW_H
#define REPORT_OVERVIEW_H

#include <stdio.h>

#include "analysis/table.h"

/* The summary view in words, and what holds for all views. False if none. */
bool print_overview(FILE *out, const struct result *result, size_t width);

#endif
