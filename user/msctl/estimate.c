// SPDX-License-Identifier: GPL-2.0
/* The published methods for data size, which compare several recordings. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/predict/compare.h"
#include "msctl/commands.h"
#include "msctl/reading.h"
#include "msctl/sizes.h"
#include "msctl/values.h"
#include "report/report.h"
#include "util/alloc.h"

#define WIDTH 100

struct request {
	const struct comparison *method;
	struct analysis_options options;
	double ratio;
	bool json;
	bool csv;
	bool help;
};

static const struct option long_options[] = {
	{ "method", required_argument, NULL, 'm' },
	{ "ratio", required_argument, NULL, 'r' },
	{ "block", required_argument, NULL, 'b' },
	{ "json", no_argument, NULL, 'j' },
	{ "csv", no_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void print_help(void)
{
	fputs("Usage: msctl estimate --method NAME [OPTION...] FILE...\n"
	      "Relate the data that samples find to the data of the whole run, by the published\n"
	      "methods. They are made for points (--window 1); msctl report has better ones.\n"
	      "\nMethods:\n",
	      stdout);
	for (const struct comparison *method = comparisons; method->name;
	     method++)
		printf("  %-13s %-17s %s\n", method->name, method->files,
		       method->purpose);
	fputs("\nOptions:\n"
	      "  --ratio 1/N    for down-scaling: a ratio to predict for (default 1/1000)\n"
	      "  --block BYTES  the unit of data size: a power of two (default 64)\n"
	      "  --json, --csv  for programs and for spreadsheets\n"
	      "\nExamples:\n"
	      "  msctl estimate --method down-scaling full.mst sampled.mst\n"
	      "  msctl estimate --method two-ratio 1000.mst 3000.mst\n"
	      "  msctl estimate --method stability run1.mst run2.mst run3.mst\n",
	      stdout);
}

static int set_method(struct request *request, const char *name)
{
	for (request->method = comparisons; request->method->name;
	     request->method++)
		if (strcmp(name, request->method->name) == 0)
			return 0;
	return usage_error("estimate", "there is no method called '%s'", name);
}

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'm':
		return set_method(request, optarg);
	case 'r':
		if (value_parse_ratio(optarg, &request->ratio))
			return 0;
		return usage_error(
			"estimate",
			"--ratio needs a share such as 1/1000, not '%s'",
			optarg);
	case 'b':
		return take_block_option("estimate", optarg,
					 &request->options.block_shift);
	case 'j':
		request->json = true;
		return 0;
	case 'c':
		request->csv = true;
		return 0;
	case 'h':
		request->help = true;
		return 0;
	default:
		return option_error(argv, option);
	}
}

static int check(const struct request *request, size_t nr_files)
{
	const struct comparison *method = request->method;

	if (nr_files < method->files_min || nr_files > method->files_max)
		return usage_error("estimate", "%s takes the files %s",
				   method->name, method->files);
	if (request->ratio > 0 && !method->counts_uses)
		return usage_error(
			"estimate",
			"%s takes no --ratio: it uses the one that was reached",
			method->name);
	if (request->json && request->csv)
		return usage_error("estimate",
				   "choose one of --json and --csv");
	return 0;
}

static bool read_run(const struct request *request, struct run *run,
		     bool counts_uses)
{
	const struct mst_record *record;
	struct run_reader *reader;
	struct reading reading;
	bool failed;

	if (!reading_open(&reading, run->name, NULL, false))
		return false;
	reader = run_begin(run, reading.reader, &request->options, counts_uses);
	while ((record = reading_next(&reading)))
		run_feed(reader, record);
	run_finish(reader);
	failed = reading.failed;
	reading_close(&reading);
	return !failed;
}

static int compare(const struct request *request, struct runs *runs)
{
	struct result result = { 0 };
	const char *fault = request->method->compare(runs, &result);
	bool shown = true;

	if (fault)
		message("%s: %s", runs->at_fault, fault);
	else if (request->json)
		shown = report_json(stdout, &result);
	else if (request->csv)
		report_csv(stdout, &result);
	else
		report_text(stdout, &result, WIDTH);
	result_free(&result);
	if (!shown)
		out_of_memory();
	return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int estimate(const struct request *request, char **paths, size_t count)
{
	struct runs runs = {
		.all = xcalloc(count, sizeof(*runs.all)),
		.count = count,
		.block = ldexp(1, (int)request->options.block_shift),
		.ratio = request->ratio,
	};
	bool ok = true;
	int status;

	for (size_t i = 0; i < count && ok; i++) {
		runs.all[i].name = paths[i];
		ok = read_run(request, &runs.all[i],
			      !i && request->method->counts_uses);
	}
	status = ok ? compare(request, &runs) : EXIT_FAILURE;
	map_clear(&runs.all[0].uses);
	free(runs.all);
	return status;
}

int cmd_estimate(int argc, char **argv)
{
	struct request request = { .options.block_shift = DEFAULT_BLOCK_SHIFT };
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":h", long_options,
						NULL)) != -1)
		status = take_option(&request, option, argv);
	if (status)
		return status;
	if (request.help) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (!request.method)
		return usage_error(
			"estimate",
			"choose --method down-scaling, two-ratio or stability");
	status = check(&request, argc - optind);
	return status ? status :
			estimate(&request, argv + optind, argc - optind);
}
