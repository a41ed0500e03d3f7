// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "msctl/commands.h"
#include "msctl/page.h"
#include "report/html/page.h"
#include "trace/format.h"

static bool starts_as_trace(const char *name)
{
	char magic[FORMAT_MAGIC_SIZE] = "";
	FILE *file = fopen(name, "re");

	if (file) {
		(void)!fread(magic, 1, sizeof(magic), file);
		fclose(file);
	}
	return !memcmp(magic, FORMAT_MAGIC, sizeof(magic));
}

static bool is_trace(const char *name, char *const *traces, size_t nr_traces)
{
	struct stat page, trace;

	if (names_stdout(name) || stat(name, &page) || !S_ISREG(page.st_mode))
		return false;
	for (size_t i = 0; i < nr_traces; i++)
		if (!(strcmp(traces[i], "-") ? stat(traces[i], &trace) :
					       fstat(STDIN_FILENO, &trace)) &&
		    trace.st_dev == page.st_dev && trace.st_ino == page.st_ino)
			return true;
	return starts_as_trace(name);
}

FILE *html_open(struct output *output, const char *name, char *const *traces,
		size_t nr_traces)
{
	if (is_trace(name, traces, nr_traces)) {
		message("%s is a trace; after --html name the page to write, such as report.html",
			name);
		return NULL;
	}
	output_option = "--html";
	return writing_open_text(output, name);
}

int report_page(const struct page_request *request, char *const *paths,
		size_t nr_paths, struct reading *reading,
		const struct analysis_options *options, view_set views)
{
	struct pattern_options pattern_options = default_pattern_options;
	struct extraction *extraction = NULL;
	const struct mst_record *record;
	struct patterns patterns = { 0 };
	struct result result = { 0 };
	struct analysis *analysis;
	struct output output;
	FILE *out = html_open(&output, request->name, paths, nr_paths);

	if (!out)
		return EXIT_FAILURE;
	if (is_summary(reading->reader))
		views &= summed_views();
	pattern_options.filter = options->filter;
	/* The extraction knows nothing of objects. */
	if (request->takes_any_view && !is_summary(reading->reader) &&
	    !options->filter.nr_objects)
		extraction =
			extraction_begin(reading->reader, &pattern_options);
	analysis = analysis_begin(reading->reader, options, views);
	while ((record = reading_next(reading))) {
		analysis_feed(analysis, record);
		if (extraction)
			extraction_feed(extraction, record);
	}
	if (extraction)
		extraction_finish(extraction, &patterns);
	if (!analysis_finish(analysis, &result) && !reading->failed)
		message(NOTHING_PASSES);
	if (!reading->failed)
		report_html(out,
			    &(struct page_contents){
				    .trace_name = basename(paths[0]),
				    .nr_traces = nr_paths,
				    .options = options,
				    .result = &result,
				    .patterns = extraction ? &patterns : NULL,
				    .pattern_options = &pattern_options,
				    .is_summary = is_summary(reading->reader),
				    .with_source = request->with_source });
	patterns_free(&patterns);
	result_free(&result);
	return writing_close_text(&output, out, reading->failed);
}
