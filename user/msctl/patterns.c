// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "foreign/lines.h"
#include "msctl/commands.h"
#include "msctl/patterns.h"
#include "msctl/reading.h"
#include "msctl/sizes.h"
#include "msctl/values.h"
#include "msctl/writing.h"
#include "util/alloc.h"

#define FAR_STEP_MAX 65536
#define VECTOR_MAX 65536
#define LENGTH_MIN 16
#define LENGTH_MAX (1U << 30)
#define MEMORY_MIN (1U << 16)

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "binary", required_argument, NULL, 'b' },
	{ "load-address", required_argument, NULL, 'B' },
	{ "compat", no_argument, NULL, 'c' },
	{ "json", no_argument, NULL, 'j' },
	{ "all", no_argument, NULL, 'A' },
	{ "anonymous", no_argument, NULL, 'a' },
	{ "function", required_argument, NULL, 'f' },
	{ "tid", required_argument, NULL, 't' },
	{ "vector", required_argument, NULL, 'V' },
	{ "unit-step", required_argument, NULL, 'u' },
	{ "symbol", required_argument, NULL, 's' },
	{ "top", required_argument, NULL, 'n' },
	{ "min-instances", required_argument, NULL, 'i' },
	{ "min-distances", required_argument, NULL, 'd' },
	{ "far-step", required_argument, NULL, 'F' },
	{ "far-share", required_argument, NULL, 'S' },
	{ "max-length", required_argument, NULL, 'L' },
	{ "memory", required_argument, NULL, 'm' },
	{ "no-merge", no_argument, NULL, 'N' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

/* GS Patterns' own thresholds and output leave no room for the others. */
#define COMPAT_OPTIONS "obcmh"

static void print_help(void)
{
	fputs("Usage: msctl patterns [FILE] [-o SUITE.json] [OPTION...]\n"
	      "Find the gathers and scatters in FILE (default " DEFAULT_TRACE
	      "; - is stdin),\n"
	      "and write them as a suite for 'msctl replay' or Spatter.\n"
	      "\nInput:\n"
	      "  --binary ELF         the traced program, to name another tool's trace\n"
	      "  --load-address ADDR  where it was loaded, if it is position-independent\n"
	      "  --function NAME      only this function and what it inlined (repeatable)\n"
	      "  --tid TID            only this thread (repeatable)\n"
	      "\nOutput:\n"
	      "  -o, --output FILE    write the suite (- is stdout, in place of the report)\n"
	      "  --json               report statistics and reasons for programs\n"
	      "  --all                list every candidate that was dropped\n"
	      "  --anonymous          leave out names, paths and addresses\n"
	      "  --no-merge           write no GS, MultiGather or MultiScatter\n"
	      "  --compat             write GS Patterns' .json, .txt and .sbin, by its rules\n"
	      "\nA candidate is dropped if it has (steps are in elements):\n"
	      "  --unit-step N        no step beyond N either way (default 1)\n"
	      "  --symbol WHAT        no function (default) or no line; 'none' keeps all\n"
	      "  --min-instances N    under N accesses in the trace (default 1024)\n"
	      "  --min-distances N    under N distinct steps (default 6), and also\n"
	      "  --far-share PERCENT    under this share (default 50) of steps\n"
	      "  --far-step N           beyond N either way (default 512)\n"
	      "  --top N              then no place in the top N of its kind (default 10),\n"
	      "  --vector BYTES         by the windows of this size it is in (default 64)\n"
	      "\nLimits:\n"
	      "  --max-length N       indices in a pattern's list (default 4M)\n"
	      "  --memory BYTES       for the lists of all candidates (default 256M)\n"
	      "\nExamples:\n"
	      "  msctl record --function solve -- ./app\n"
	      "  msctl patterns -o app.json && msctl replay -f app.json\n"
	      "  msctl patterns --anonymous -o for-the-vendor.json\n"
	      "  msctl patterns roi.trace.gz --binary app --compat\n",
	      stdout);
}

static const char *option_name(int option)
{
	const struct option *at = long_options;

	while (at->name && at->val != option)
		at++;
	return at->name;
}

/* Leaves *@status alone, unless the argument is not such a number. */
static uint64_t number_in(uint64_t low, uint64_t high, int option, int *status)
{
	uint64_t number = parse_size(optarg);

	if ((number || !strcmp(optarg, "0")) && number >= low && number <= high)
		return number;
	if (high == UINT64_MAX)
		*status = usage_error(
			"patterns", "--%s needs a number from %ju up, not '%s'",
			option_name(option), (uintmax_t)low, optarg);
	else
		*status = usage_error(
			"patterns",
			"--%s needs a number from %ju to %ju, not '%s'",
			option_name(option), (uintmax_t)low, (uintmax_t)high,
			optarg);
	return low;
}

static int set_symbol(struct pattern_options *options)
{
	static const char *const names[] = { "none", "function", "line" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		options->symbol = i;
		if (!strcmp(optarg, names[i]))
			return 0;
	}
	return usage_error("patterns",
			   "--symbol needs none, function or line, not '%s'",
			   optarg);
}

static int set_far_share(struct pattern_options *options)
{
	options->far_share = 0;
	if (!strcmp(optarg, "0") || !strcmp(optarg, "0%") ||
	    value_parse_percent(optarg, &options->far_share))
		return 0;
	return usage_error(
		"patterns",
		"--far-share needs a percentage from 0 to 100, not '%s'",
		optarg);
}

static int take_threshold(struct pattern_options *options, int option,
			  char **argv)
{
	int status = 0;

	if (option == 'V')
		options->vector_bytes =
			number_in(1, VECTOR_MAX, option, &status);
	else if (option == 'u')
		options->unit_step = number_in(0, UINT64_MAX, option, &status);
	else if (option == 's')
		status = set_symbol(options);
	else if (option == 'n')
		options->top = number_in(1, UINT64_MAX, option, &status);
	else if (option == 'i')
		options->min_instances =
			number_in(0, UINT64_MAX, option, &status);
	else if (option == 'd')
		options->min_distances =
			number_in(0, UINT32_MAX, option, &status);
	else if (option == 'F')
		options->far_step = number_in(1, FAR_STEP_MAX, option, &status);
	else if (option == 'S')
		status = set_far_share(options);
	else if (option == 'L')
		options->max_length =
			number_in(LENGTH_MIN, LENGTH_MAX, option, &status);
	else if (option == 'm')
		options->memory =
			number_in(MEMORY_MIN, UINT64_MAX, option, &status);
	else
		status = option_error(argv, option);
	return status;
}

static int add_tid(struct filter *filter)
{
	pid_t tid;

	if (!value_parse_pid(optarg, &tid))
		return usage_error("patterns",
				   "--tid needs a thread's id, not '%s'",
				   optarg);
	filter->tids[filter->nr_tids++] = tid;
	return 0;
}

static int set_load_address(struct foreign_options *input)
{
	if (span_hex((struct span){ optarg, strchr(optarg, '\0') },
		     &input->load_address))
		return 0;
	return usage_error(
		"patterns",
		"--load-address needs an address such as 0x555555554000, not '%s'",
		optarg);
}

static int take_option(struct pattern_request *request, int option, char **argv)
{
	struct filter *filter = &request->options.filter;

	if (option == 'o')
		request->output = optarg;
	else if (option == 'b')
		request->input.binary = optarg;
	else if (option == 'B')
		return set_load_address(&request->input);
	else if (option == 'c')
		request->compat = true;
	else if (option == 'j')
		request->json = true;
	else if (option == 'A')
		request->style.lists_all = true;
	else if (option == 'a')
		request->style.is_anonymous = true;
	else if (option == 'f')
		filter->functions[filter->nr_functions++] = optarg;
	else if (option == 't')
		return add_tid(filter);
	else if (option == 'N')
		request->options.no_merge = true;
	else if (option == 'h')
		request->help = true;
	else
		return take_threshold(&request->options, option, argv);
	return 0;
}

static int parse(struct pattern_request *request, int argc, char **argv)
{
	int option, status = 0, not_compat = 0;

	while (!status && (option = getopt_long(argc, argv, ":o:h",
						long_options, NULL)) != -1) {
		status = take_option(request, option, argv);
		if (!strchr(COMPAT_OPTIONS, option))
			not_compat = option;
	}
	if (status || request->help)
		return status;
	if (argc - optind > 1)
		return usage_error(
			"patterns",
			"name one trace; the traced program goes after --binary");
	request->path = optind < argc ? argv[optind] : DEFAULT_TRACE;
	if (request->compat && not_compat)
		return usage_error(
			"patterns",
			"--compat keeps to GS Patterns' rules and files, so it takes no --%s",
			option_name(not_compat));
	if (request->json && names_stdout(request->output))
		return usage_error(
			"patterns",
			"--json needs stdout for itself; name a file with -o");
	return 0;
}

static void show(const struct pattern_request *request,
		 const struct patterns *found)
{
	const struct filter *filter = &request->options.filter;

	if (!found->seen && (filter->nr_functions || filter->nr_tids))
		message("no access passes --function and --tid; 'msctl report' shows what the trace holds");
	else if (!found->count && request->output)
		message("no candidate passes the filters, so the suite is empty");
	if (request->json)
		patterns_as_json(stdout, found, &request->style);
	else if (!names_stdout(request->output))
		patterns_as_text(stdout, found, &request->style);
}

static int extract(struct pattern_request *request, struct reading *reading)
{
	const struct mst_record *record;
	struct extraction *extraction;
	struct patterns found;
	struct output output;
	FILE *suite = NULL;
	int status;

	if (request->output &&
	    !(suite = writing_open_text(&output, request->output)))
		return EXIT_FAILURE;
	if (is_from_model(reading->reader))
		request->style.notice = MODEL_NOTICE;
	extraction = extraction_begin(reading->reader, &request->options);
	while ((record = reading_next(reading)))
		extraction_feed(extraction, record);
	extraction_finish(extraction, &found);

	status = reading->failed ? EXIT_FAILURE : EXIT_SUCCESS;
	if (suite && !status)
		write_suite(suite, &found, &request->style);
	if (suite)
		status = writing_close_text(&output, suite, reading->failed);
	if (!status)
		show(request, &found);
	patterns_free(&found);
	return status;
}

static int run(struct pattern_request *request)
{
	struct reading reading;
	int status;

	if (request->compat)
		return write_as_gs_patterns(request);
	if (!reading_open(&reading, request->path, &request->input, false))
		return EXIT_FAILURE;
	status = extract(request, &reading);
	reading_close(&reading);
	return status;
}

int cmd_patterns(int argc, char **argv)
{
	struct pattern_request request = { .options = default_pattern_options };
	struct filter *filter = &request.options.filter;
	int status;

	request.style.options = &request.options;
	filter->functions = xcalloc(argc, sizeof(*filter->functions));
	filter->tids = xcalloc(argc, sizeof(*filter->tids));
	status = parse(&request, argc, argv);
	if (!status && request.help)
		print_help();
	else if (!status)
		status = run(&request);
	free(filter->functions);
	free(filter->tids);
	return status;
}
