// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "report/html/frame.h"
#include "report/html/page.h"
#include "report/html/plots.h"
#include "report/html/source.h"
#include "report/report.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/json_text.h"

extern const char report_script[];

/* What the views tell the reader of the text, such as why one is empty. */
static json_t *notes_of(const struct result *result)
{
	json_t *notes = json_object();

	for (const struct table *table = result->first; table;
	     table = table->next)
		if (table->note)
			json_object_set_new(notes, table->layout->key,
					    text_or_null(table->note));
	return notes;
}

static json_t *about_page(const struct page_contents *contents)
{
	const struct analysis_options *options = contents->options;

	return json_pack("{so sI sb sI sf so}", "trace",
			 text_or_null(contents->trace_name), "traces",
			 (json_int_t)contents->nr_traces, "summary",
			 contents->is_summary, "top",
			 (json_int_t)MIN(options->top, INT32_MAX),
			 "from_seconds",
			 (double)options->filter.from_ns / (double)NS_PER_S,
			 "notes", notes_of(contents->result));
}

void report_html(FILE *out, const struct page_contents *contents)
{
	json_t *data = result_to_json(contents->result);

	if (!data)
		out_of_memory();
	json_object_set_new(data, "page", about_page(contents));
	if (contents->patterns)
		json_object_set_new(data, "patterns",
				    pattern_plots(contents->patterns,
						  contents->pattern_options));
	if (contents->with_source)
		json_object_set_new(data, "excerpts",
				    source_excerpts(result_find(
					    contents->result, "lines")));
	html_write(out, report_script, data);
	json_decref(data);
}
