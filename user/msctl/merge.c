// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "analysis/analysis.h"
#include "analysis/digest/digester.h"
#include "msctl/commands.h"
#include "msctl/reading.h"
#include "msctl/writing.h"
#include "trace/copy.h"

struct request {
	const char *output;
	bool summary;
	bool help;
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "summary", no_argument, NULL, 's' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void print_help(void)
{
	fputs("Usage: msctl merge [--summary] -o OUT FILE...\n"
	      "Join the traces of many ranks or hosts into one, or reduce them to a summary.\n"
	      "\nOptions:\n"
	      "  -o, --output OUT  the new file (- is stdout); an older one moves to OUT.N\n"
	      "  --summary         keep only the sums behind these views of 'msctl report':\n"
	      "                    summary, functions, lines, objects, reuse, mrc and ranks.\n"
	      "                    A FILE may then be a summary itself\n"
	      "\nExamples:\n"
	      "  msctl merge -o job.mst run.*.mst\n"
	      "  msctl merge --summary -o node1.mst run.*.mst\n"
	      "  msctl report node*.mst\n",
	      stdout);
}

/* These two return 0, or the writer's error. */
static int write_records(struct reading *reading, struct mst_writer *writer)
{
	struct copy copy = { .reader = reading->reader, .writer = writer };
	const struct mst_record *record;
	int error = 0;

	while (!error && (record = reading_next(reading)))
		error = copy_record(&copy, record);
	return error;
}

static int write_sums(struct reading *reading, struct mst_writer *writer)
{
	const struct analysis_options options = {
		.block_shift = SUMMARY_BLOCK_SHIFT,
		.named = summed_views(),
	};
	struct digester *digester =
		digester_begin(reading->reader, &options, summed_views(), true);
	const struct mst_record *record;
	struct digest *digest;
	int error;

	while ((record = reading_next(reading)))
		digester_feed(digester, record);
	digest = digester_finish(digester);
	error = digest_write(digest, writer);
	digest_free(digest);
	return error;
}

static int write_merge(struct reading *reading, int fd, bool summary)
{
	struct mst_info info = *mst_get_info(reading->reader);
	struct mst_writer *writer;
	int error, closing;

	info.capabilities |= summary ? MST_HOLDS_SUMS : 0;
	error = mst_writer_open(fd, &info, &writer);
	if (error)
		return error;
	error = summary ? write_sums(reading, writer) :
			  write_records(reading, writer);
	/* A summary says in its sums that a recording was cut. */
	closing = !reading->failed && (summary ||
				       mst_is_complete(reading->reader)) ?
			  mst_writer_close(writer) :
			  mst_writer_close_cut(writer);
	return error ?: closing;
}

static int merge(const struct request *request, char **paths, size_t count)
{
	struct reading reading;
	struct output output;
	int status = EXIT_FAILURE;

	if (!reading_open_merge(&reading, paths, count))
		return EXIT_FAILURE;
	if (writing_open(&output, request->output, false)) {
		bool has_sums = is_summary(reading.reader);
		int error;

		if (has_sums && !request->summary)
			message("there is a summary among the files, so the merge is a summary too");
		error = write_merge(&reading, output.fd,
				    has_sums || request->summary);
		status = writing_close(&output, reading.failed, error);
	}
	reading_close(&reading);
	return status;
}

static bool is_among(const char *name, char **paths, size_t count)
{
	struct stat output, input;

	if (names_stdout(name) || stat(name, &output))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!stat(paths[i], &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return true;
	return false;
}

int cmd_merge(int argc, char **argv)
{
	struct request request = { 0 };
	int option;

	while ((option = getopt_long(argc, argv, ":ho:", long_options, NULL)) !=
	       -1) {
		if (option == 'o')
			request.output = optarg;
		else if (option == 's')
			request.summary = true;
		else if (option == 'h')
			request.help = true;
		else
			return option_error(argv, option);
	}
	if (request.help) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (!request.output || !*request.output)
		return usage_error("merge", "name the new file with -o");
	if (optind == argc)
		return usage_error("merge", "name the files to merge");
	if (is_among(request.output, argv + optind, argc - optind))
		return usage_error(
			"merge",
			"%s is also among the files to merge; choose another with -o",
			request.output);
	return merge(&request, argv + optind, argc - optind);
}
