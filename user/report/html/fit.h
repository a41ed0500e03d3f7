/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds the data of a page, whatever the trace. */
#ifndef REPORT_HTML_FIT_H
#define REPORT_HTML_FIT_H

#include <jansson.h>

#define PAGE_JSON_FLAGS                                                        \
	(JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9))
/* With no '<' in the data, no name can end the element or start a comment. */
#define ESCAPED_LESS_THAN "\\u003c"

/*
 * Shortens very long strings, so that different ones stay different. Then halves
 * the largest list until all fits, and names such lists in data.shortened.
 */
void fit_page_data(json_t *data);

#endif
