/* SPDX-License-Identifier: GPL-2.0 */
/* The report as one HTML page. */
#ifndef REPORT_HTML_PAGE_H
#define REPORT_HTML_PAGE_H

#include <stdio.h>

#include "analysis/view.h"
#include "patterns/patterns.h"

struct page_contents {
	const char *trace_name; /* the first */
	size_t nr_traces;
	bool is_summary;
	const struct analysis_options *options;
	const struct result *result;
	const struct patterns *patterns; /* NULL if none were looked for */
	const struct pattern_options *pattern_options;
	bool with_source;
};

/* Write errors are left in the stream. */
void report_html(FILE *out, const struct page_contents *contents);

#endif
