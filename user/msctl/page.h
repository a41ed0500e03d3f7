/* SPDX-License-Identifier: GPL-2.0 */
/* What --html does. */
#ifndef MSCTL_PAGE_H
#define MSCTL_PAGE_H

#include "analysis/view.h"
#include "msctl/reading.h"
#include "msctl/writing.h"

#define NOTHING_PASSES                                                         \
	"no access passes the filters; report without them to see what the trace holds"

struct page_request {
	const char *name; /* of the file; NULL without --html */
	bool with_source;
	bool takes_any_view; /* none was named, so a summary gives what it can */
};

/* As writing_open_text(), but it will not take the place of a trace. */
FILE *html_open(struct output *output, const char *name, char *const *traces,
		size_t nr_traces);

/* Goes through @reading, which is of @paths, and writes the page. Returns the command's status. */
int report_page(const struct page_request *request, char *const *paths,
		size_t nr_paths, struct reading *reading,
		const struct analysis_options *options, view_set views);

#endif
