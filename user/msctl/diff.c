// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "diff/tables.h"
#include "diff/wording.h"
#include "msctl/commands.h"
#include "msctl/page.h"
#include "msctl/reading.h"
#include "msctl/rules.h"
#include "msctl/selection.h"
#include "report/html/frame.h"
#include "report/report.h"
#include "util/alloc.h"

#define EXIT_RULE_MET 3
#define TOP_TEXT 10
#define TOP_PAGE 500

extern const char diff_script[];

struct request {
	char *const *paths;
	const char *page;
	struct analysis_options options;
	struct caches caches;
	struct rule *rules;
	size_t nr_rules;
	bool has_caches;
	bool is_strict;
	bool json;
	bool help;
};

static const struct option long_options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "html", required_argument, NULL, 'H' },
	{ "cache", required_argument, NULL, 'c' },
	{ "fail-on", required_argument, NULL, 'F' },
	{ "strict", no_argument, NULL, 'S' },
	{ "help", no_argument, NULL, 'h' },
	SELECTION_OPTIONS,
	{ 0 },
};

static const char help[] =
	"Usage: msctl diff A B [OPTION...]\n"
	"Show what changed from run A to run B, and what is only noise.\n"
	"\nRules:\n"
	"  --fail-on RULE   exit with 3 if RULE is met beyond noise, or 1 if it has no figures\n"
	"                   (repeatable)\n"
	"  --strict         also exit with 1 if noise leaves a rule open; else that is a warning\n"
	"\nA RULE is MEASURE>N% or MEASURE<-N%, on the change from A, and may go on with\n"
	"'in function NAME' or 'in object NAME'. MEASURE is accesses, data-size, misses@CACHE,\n"
	"miss-ratio@CACHE or share.\n"
	"\nOutput:\n"
	"  --json           for programs\n"
	"  --html OUT       write one page, which opens offline\n"
	"  --cache C[,C...]  these sizes, or L1 to L3 as recorded (default 32KiB,1MiB,32MiB)\n" SELECTION_HELP
	"\nExamples:\n"
	"  msctl diff before.mst after.mst\n"
	"  msctl diff before.mst after.mst --fail-on 'misses@1MiB>10%'\n"
	"  msctl diff before.mst after.mst --fail-on 'accesses>5% in function solve'\n";

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'j':
		request->json = true;
		return 0;
	case 'H':
		request->page = optarg;
		return *optarg ? 0 :
				 usage_error("diff",
					     "--html needs the name of a file");
	case 'c':
		request->has_caches = true;
		return take_caches(optarg, &request->caches);
	case 'F':
		return take_rule(optarg, &request->rules[request->nr_rules++],
				 &request->caches);
	case 'S':
		request->is_strict = true;
		return 0;
	case 'h':
		request->help = true;
		return 0;
	default:
		return selection_take(&request->options, option, argv);
	}
}

static int parse(struct request *request, int argc, char **argv)
{
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":h", long_options,
						NULL)) != -1)
		status = take_option(request, option, argv);
	if (status || request->help)
		return status;
	if (argc - optind != NR_RUNS)
		return usage_error("diff", "name two traces, the older first");
	if (request->json && request->page)
		return usage_error("diff", "choose one of --json and --html");
	if (request->is_strict && !request->nr_rules)
		return usage_error("diff", "--strict needs --fail-on");
	request->paths = argv + optind;
	if (!strcmp(request->paths[A], "-") && !strcmp(request->paths[B], "-"))
		return usage_error("diff", "only one trace can be stdin");
	selection_settle(&request->options);
	if (!request->options.top)
		request->options.top = request->json ? SIZE_MAX :
				       request->page ? TOP_PAGE :
						       TOP_TEXT;
	return 0;
}

/* These say why they fail. */
static bool open_run(struct reading *reading, const struct request *request,
		     int run)
{
	const char *lacking =
		analysis_needs_traces(&request->options, profile_views());

	if (!reading_open_all(reading, &request->paths[run], 1))
		return false;
	if (!lacking || !is_summary(reading->reader))
		return true;
	message("%s needs the traces, and %s holds only sums; compare the traces instead",
		lacking, request->paths[run]);
	reading_close(reading);
	return false;
}

static bool load(struct profile *profile, struct reading *reading,
		 const struct request *request)
{

	struct analysis_options options = request->options;
	double sizes[CACHES_MAX + 1] = { 0 };
	const struct mst_record *record;
	struct analysis *analysis;

	for (size_t i = 0, count = 0; i < request->caches.count; i++)
		if (!request->caches.all[i].level)
			sizes[count++] = request->caches.all[i].bytes;
	options.noise_caches = sizes;
	options.top = SIZE_MAX;
	analysis = analysis_begin(reading->reader, &options, profile_views());
	while ((record = reading_next(reading)))
		analysis_feed(analysis, record);
	analysis_finish(analysis, &profile->result);

	if (!reading->failed)
		profile_load(profile, reading->reader, &request->caches);
	return !reading->failed;
}

/* Both are opened first, so that a wrong name costs no time. */
static bool load_both(struct comparison *comparison,
		      const struct request *request)
{
	struct reading readings[NR_RUNS];
	int nr_open = 0;
	bool ok;

	while (nr_open < NR_RUNS &&
	       open_run(&readings[nr_open], request, nr_open))
		nr_open++;
	ok = nr_open == NR_RUNS;
	for (int run = A; run < nr_open; run++) {
		comparison->runs[run].path = request->paths[run];
		ok = ok &&
		     load(&comparison->runs[run], &readings[run], request);
		reading_close(&readings[run]);
	}
	return ok;
}

static void show(FILE *out, const struct request *request,
		 const struct comparison *comparison)
{
	struct findings findings = { comparison, request->rules,
				     request->nr_rules, request->options.top };
	struct result result = { 0 };
	json_t *data;

	if (!request->json && !request->page) {
		print_findings(out, &findings, output_width());
		return;
	}
	add_data_tables(&result, &findings);
	if (request->page) {
		data = result_to_json(&result);
		if (!data)
			out_of_memory();
		html_write(out, diff_script, data);
		json_decref(data);
	} else if (!report_json(out, &result)) {
		out_of_memory();
	}
	result_free(&result);
}

/* Says what did not plainly pass, and returns the command's status. */
static int announce(const struct request *request,
		    const struct comparison *comparison)
{
	enum ruling worst = RULING_PASSED;

	fflush(stdout);
	for (size_t i = 0; i < request->nr_rules; i++) {
		const struct rule *rule = &request->rules[i];
		char *text = describe_rule(rule);

		if (rule->ruling != RULING_PASSED)
			message("rule %s", text);
		if (rule->ruling > worst)
			worst = rule->ruling;
		free(text);
	}
	if (comparison->why_unlike && !request->nr_rules)
		message("nothing was compared: %s", comparison->why_unlike);
	if (worst == RULING_MET)
		return EXIT_RULE_MET;
	return comparison->why_unlike || worst == RULING_UNKNOWN ||
			       (worst == RULING_UNSURE && request->is_strict) ?
		       EXIT_FAILURE :
		       EXIT_SUCCESS;
}

static int diff(struct request *request)
{
	size_t nr_chosen =
		add_default_caches(&request->caches, request->has_caches);
	struct comparison comparison = {
		.caches = request->caches,
		.leaves_out_stores = request->options.filter.no_stores,
	};
	struct output output;
	FILE *out = stdout;
	int status;

	if (request->page)
		out = html_open(&output, request->page, request->paths,
				NR_RUNS);
	if (!out)
		return EXIT_FAILURE;
	status = load_both(&comparison, request) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (!status) {
		comparison_make(&comparison, nr_chosen);
		for (size_t i = 0; i < request->nr_rules; i++)
			rule_judge(&request->rules[i], &comparison);
		show(out, request, &comparison);
	}
	if (request->page)
		status = writing_close_text(&output, out, status);
	if (!status)
		status = announce(request, &comparison);
	comparison_free(&comparison);
	return status;
}

int cmd_diff(int argc, char **argv)
{
	struct request request = { .rules =
					   xcalloc(argc, sizeof(struct rule)) };
	int status;

	selection_begin(&request.options, argc);
	status = parse(&request, argc, argv);
	if (!status && request.help)
		fputs(help, stdout);
	else if (!status)
		status = diff(&request);
	selection_free(&request.options);
	free(request.rules);
	return status;
}
