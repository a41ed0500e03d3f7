/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REPORT_HTML_PLOTS_H
#define REPORT_HTML_PLOTS_H

#include <jansson.h>

#include "patterns/patterns.h"

/*
 * The list of "msctl patterns --json". Each part also has "offsets", for every
 * "spacing"-th access of all, and "first", for its first accesses in a row.
 */
json_t *pattern_plots(const struct patterns *found,
		      const struct pattern_options *options);

#endif
