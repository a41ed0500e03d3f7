// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/analysis.h"
#include "analysis/stages.h"
#include "msctl/commands.h"
#include "msctl/page.h"
#include "msctl/reading.h"
#include "msctl/selection.h"
#include "msctl/sizes.h"
#include "report/report.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/room.h"

#define DEFAULT_VIEWS "summary,functions,lines,reuse,ranks"
#define JSON_VIEWS "summary,functions"
#define PAGE_VIEWS                                                             \
	"summary,functions,lines,instructions,objects,reuse,footprint,mrc,time,regions,sharing,flow,ranks,advice"
#define TOP_BRIEF 5
#define TOP_TEXT 20
#define TOP_PAGE 1000

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_HTML,
};

struct request {
	char *const *paths;
	size_t nr_paths;
	enum format format;
	view_set views;
	struct page_request page;
	struct analysis_options options;
	size_t nr_threads; /* 0 unless given */
	bool help;
};

/* Above any character: the option for setting i is this plus i. */
#define OPTION_SETTING 0x100

static const struct option own_options[] = {
	{ "view", required_argument, NULL, 'v' },
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, 'c' },
	{ "html", required_argument, NULL, 'H' },
	{ "with-source", no_argument, NULL, 'S' },
	{ "threads", required_argument, NULL, 'P' },
	SELECTION_OPTIONS,
	{ "help", no_argument, NULL, 'h' },
};

static void print_help(const struct analysis_options *options)
{
	fputs("Usage: msctl report [FILE...] [OPTION...]\n"
	      "Show how the program in FILE (default " DEFAULT_TRACE
	      "; - is stdin) used memory.\n"
	      "Several files, or summaries, are read as 'msctl merge' joins them.\n"
	      "\nOutput:\n"
	      "  --view V[,V...]  these views (default " DEFAULT_VIEWS ",\n"
	      "                   and in text also advice)\n"
	      "  --json, --csv    for programs and for spreadsheets\n"
	      "  --html OUT       write one page with all views and their plots, which opens offline\n"
	      "  --with-source    put the source text around hot lines into that page\n"
	      "  --threads N      work with N threads (default: as CPUs and memory allow); same output\n" SELECTION_HELP
	      "\nViews:\n",
	      stdout);
	for (const struct view *const *view = all_views; *view; view++)
		printf("  %-16s %s\n", (*view)->name, (*view)->purpose);
	fputs("\nOptions of single views:\n", stdout);
	for (size_t i = 0; i < SETTINGS_MAX && options->settings[i].setting;
	     i++) {
		const struct setting *setting = options->settings[i].setting;

		printf("  --%s %-*s %s\n", setting->name,
		       13 - (int)strlen(setting->name), setting->argument,
		       setting->help);
	}
	fputs("\nExamples:\n"
	      "  msctl report\n"
	      "  msctl report run.mst --view lines --function solve\n"
	      "  msctl report --html report.html\n"
	      "  msctl report --view reuse --block 4k --csv\n"
	      "  msctl report --json | jq '.functions[0]'\n",
	      stdout);
}

static int add_view(struct request *request, const char *name)
{
	request->views |= view_by_name(name);
	if (view_by_name(name))
		return 0;
	return usage_error("report", "there is no view called '%s'", name);
}

static int add_views(struct request *request, const char *names)
{
	char *copy = xstrdup(names), *rest = copy;
	int status = 0;

	while (rest && !status)
		status = add_view(request, strsep(&rest, ","));
	free(copy);
	return status;
}

static int set_format(struct request *request, enum format format)
{
	if (request->format != FORMAT_TEXT && request->format != format)
		return usage_error("report",
				   "choose one of --json, --csv and --html");
	request->format = format;
	return 0;
}

static int set_threads(struct request *request, const char *text)
{
	request->nr_threads = parse_size(text);
	if (request->nr_threads && request->nr_threads <= CREW_MAX)
		return 0;
	return usage_error("report",
			   "--threads needs a number from 1 to %d, not '%s'",
			   CREW_MAX, text);
}

static int take_setting(struct given_setting *given, const char *text)
{
	const char *needed = given->setting->check(text);

	if (needed)
		return usage_error("report", "--%s needs %s, not '%s'",
				   given->setting->name, needed, text);
	given->text = text;
	return 0;
}

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'v':
		return add_views(request, optarg);
	case 'j':
		return set_format(request, FORMAT_JSON);
	case 'c':
		return set_format(request, FORMAT_CSV);
	case 'H':
		request->page.name = optarg;
		return *optarg ? set_format(request, FORMAT_HTML) :
				 usage_error("report",
					     "--html needs the name of a file");
	case 'S':
		request->page.with_source = true;
		return 0;
	case 'P':
		return set_threads(request, optarg);
	case 'h':
		request->help = true;
		return 0;
	case OPTION_SETTING ... OPTION_SETTING + SETTINGS_MAX - 1:
		return take_setting(
			&request->options.settings[option - OPTION_SETTING],
			optarg);
	default:
		return selection_take(&request->options, option, argv);
	}
}

static void fill_in_defaults(struct request *request)
{
	struct analysis_options *options = &request->options;

	selection_settle(options);
	options->for_page = request->format == FORMAT_HTML;
	request->page.takes_any_view = options->for_page && !request->views;
	if (request->page.takes_any_view)
		add_views(request, PAGE_VIEWS);
	if (options->for_page && !options->top)
		options->top = TOP_PAGE;
	options->named = request->views;
	options->brief = !request->views;
	if (!request->views)
		add_views(request, DEFAULT_VIEWS);
	if (request->format == FORMAT_JSON || options->for_page)
		add_views(request, JSON_VIEWS);
	if (!options->top && request->format != FORMAT_TEXT)
		options->top = SIZE_MAX;
	if (!options->top)
		options->top = options->brief ? TOP_BRIEF : TOP_TEXT;
}

static void admit_setting(struct given_setting *given, struct option *options,
			  const struct setting *setting)
{
	int i = 0;

	while (given[i].setting && given[i].setting != setting)
		i++;
	given[i].setting = setting;
	options[i] = (struct option){ setting->name, required_argument, NULL,
				      OPTION_SETTING + i };
}

static void admit_settings(struct given_setting *given, struct option *options)
{
	for (const struct view *const *view = all_views; *view; view++)
		for (size_t i = 0; (*view)->settings && (*view)->settings[i];
		     i++)
			admit_setting(given, options, (*view)->settings[i]);
}

static int parse(struct request *request, int argc, char **argv)
{
	static char *const default_paths[] = { DEFAULT_TRACE };
	struct option long_options[ARRAY_SIZE(own_options) + SETTINGS_MAX +
				   1] = { 0 };
	int option, status = 0;

	memcpy(long_options, own_options, sizeof(own_options));
	admit_settings(request->options.settings,
		       long_options + ARRAY_SIZE(own_options));
	while (!status && (option = getopt_long(argc, argv, ":h", long_options,
						NULL)) != -1)
		status = take_option(request, option, argv);
	if (status)
		return status;
	if (request->page.with_source && !request->page.name)
		return usage_error("report", "--with-source needs --html");
	request->paths = optind < argc ? argv + optind : default_paths;
	request->nr_paths = optind < argc ? argc - optind : 1;
	fill_in_defaults(request);
	return 0;
}

static int show(const struct result *result, enum format format)
{
	if (format == FORMAT_TEXT) {
		report_text(stdout, result, output_width());
	} else if (format == FORMAT_CSV) {
		report_csv(stdout, result);
	} else if (!report_json(stdout, result)) {
		message("out of memory; ask for fewer rows with --top");
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

static bool open_files(struct reading *reading, const struct request *request)
{
	const char *lacking = analysis_needs_traces(
		&request->options,
		request->page.takes_any_view ? 0 : request->views);

	if (!reading_open_all(reading, request->paths, request->nr_paths))
		return false;
	if (!lacking || !is_summary(reading->reader))
		return true;
	message("%s%s needs the traces, and a summary holds only sums; report on the traces instead",
		view_by_name(lacking) ? "the view " : "", lacking);
	reading_close(reading);
	return false;
}

/* The default text ends with advice, which a summary cannot give. */
static view_set views_for(const struct request *request,
			  const struct reading *reading)
{
	if (request->options.brief && request->format == FORMAT_TEXT &&
	    !is_summary(reading->reader))
		return request->views | view_by_name("advice");
	return request->views;
}

static int report_tables(const struct request *request, struct reading *reading)
{
	struct analysis *analysis =
		analysis_begin(reading->reader, &request->options,
			       views_for(request, reading));
	const struct mst_record *record;
	struct result result = { 0 };
	int status = EXIT_FAILURE;

	while ((record = reading_next(reading)))
		analysis_feed(analysis, record);
	if (!analysis_finish(analysis, &result) && !reading->failed)
		message(NOTHING_PASSES);
	if (!reading->failed)
		status = show(&result, request->format);
	result_free(&result);
	return status;
}

/* No number of threads is done sooner than the longest serial part. */
static void tell_costs(const struct reading *reading, const struct costs *costs)
{
	message("stats: serial main %" PRIu64 " ns",
		thread_cpu_ns() - crew_waited_ns(reading->crew));
	message("stats: parallel decoding %" PRIu64 " ns",
		reading->decoding_ns);
	for (size_t i = 0; i < costs->count; i++)
		message("stats: %s %s %" PRIu64 " ns",
			costs->stages[i].is_serial ? "serial" : "parallel",
			costs->stages[i].name, costs->stages[i].cpu_ns);
}

/*
 * A thread's buffers take about 25 MiB, and with its stack and its heap 150 MiB
 * of addresses. Most of either is left to the views.
 */
static size_t default_threads(void)
{
	uint64_t by_memory = memory_of_host() / (128 << 20);
	uint64_t by_addresses = memory_of_process() / (512 << 20);
	uint64_t cpus = cpus_of_process();

	return MIN(cpus, MIN(by_memory, by_addresses));
}

static int report(struct request *request)
{
	struct analysis_options *options = &request->options;
	struct costs costs = { 0 };
	struct reading reading;
	int status;

	if (!open_files(&reading, request))
		return EXIT_FAILURE;
	options->crew = crew_new(request->nr_threads ?: default_threads());
	options->costs = &costs;
	reading_share(&reading, options->crew);
	if (request->page.name)
		status = report_page(&request->page, request->paths,
				     request->nr_paths, &reading, options,
				     request->views);
	else
		status = report_tables(request, &reading);
	if (options->crew && getenv("MEMSAMP_STATS"))
		tell_costs(&reading, &costs);
	reading_close(&reading);
	crew_free(options->crew);
	options->costs = NULL;
	return status;
}

int cmd_report(int argc, char **argv)
{
	struct request request = { 0 };
	int status;

	selection_begin(&request.options, argc);
	status = parse(&request, argc, argv);
	if (!status && request.help)
		print_help(&request.options);
	else if (!status)
		status = report(&request);
	selection_free(&request.options);
	return status;
}
