// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "foreign/formats.h"
#include "foreign/lines.h"
#include "msctl/commands.h"
#include "msctl/reading.h"
#include "msctl/sizes.h"
#include "msctl/writing.h"
#include "trace/copy.h"

struct request {
	const char *output;
	struct foreign_options options;
	bool help;
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, 'f' },
	{ "binary", required_argument, NULL, 'B' },
	{ "load-address", required_argument, NULL, 'a' },
	{ "radix", required_argument, NULL, 'r' },
	{ "block", required_argument, NULL, 'b' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void print_help(void)
{
	fputs("Usage: msctl import FILE -o OUT [OPTION...]\n"
	      "Convert another tool's trace to a memsamp trace, which is smaller and faster.\n"
	      "FILE may be a folder, or - for stdin, and packed with gzip, zstd, xz or zip.\n"
	      "report, dump and export also read it as it is.\n"
	      "\nOptions:\n"
	      "  -o OUT              the new trace; an older file moves to OUT.1, OUT.2...\n"
	      "  --binary ELF        the traced program, to name its functions and lines\n"
	      "  --load-address HEX  where ELF began in memory, if it is position-independent\n"
	      "  --format F          read it as F, rather than by its content\n"
	      "  --radix 10|16       of addresses with no 0x, in a list or in CSV\n"
	      "  --block BYTES       the size of a block, for --format blocks (default 64)\n"
	      "\nFormats:\n",
	      stdout);
	for (size_t i = 0; foreign_formats[i]; i++)
		printf("  %-12s %s\n", foreign_formats[i]->name,
		       foreign_formats[i]->description);
	fputs("\nExamples:\n"
	      "  msctl import perf.data -o run.mst\n"
	      "  msctl import drmemtrace.app.1234.dir -o run.mst\n"
	      "  valgrind --tool=lackey --trace-mem=yes ./app 2>&1 |\n"
	      "      msctl import - -o run.mst --binary app\n",
	      stdout);
}

static int take_option(struct request *request, int option, char **argv)
{
	struct foreign_options *options = &request->options;

	switch (option) {
	case 'o':
		request->output = optarg;
		return 0;
	case 'f':
		options->format = format_by_name(optarg);
		if (options->format)
			return 0;
		return usage_error("import", "there is no format called '%s'",
				   optarg);
	case 'B':
		options->binary = optarg;
		return 0;
	case 'a':
		if (span_hex((struct span){ optarg, strchr(optarg, '\0') },
			     &options->load_address))
			return 0;
		return usage_error(
			"import",
			"--load-address needs an address, such as 0x55d0c8e4a000, not '%s'",
			optarg);
	case 'r':
		options->radix = !strcmp(optarg, "10") ? 10 : 16;
		if (options->radix == 10 || !strcmp(optarg, "16"))
			return 0;
		return usage_error("import", "--radix needs 10 or 16, not '%s'",
				   optarg);
	case 'b':
		return take_block_option("import", optarg,
					 &options->block_shift);
	case 'h':
		request->help = true;
		return 0;
	default:
		return option_error(argv, option);
	}
}

/* Returns 0, or the writer's error. */
static int write_trace(struct reading *reading, int fd)
{
	/* Most of the info is known by the first record, but not all. */
	const struct mst_record *record = reading_next(reading);
	const struct mst_info *info = mst_get_info(reading->reader);
	struct copy copy = { .reader = reading->reader };
	int error = mst_writer_open(fd, info, &copy.writer), closing;

	if (error)
		return error;
	while (record && !(error = copy_record(&copy, record)))
		record = reading_next(reading);
	if (!error)
		error = mst_writer_set_info(copy.writer, info);
	closing = mst_is_complete(reading->reader) ?
			  mst_writer_close(copy.writer) :
			  mst_writer_close_cut(copy.writer);
	return error ? error : closing;
}

static int import(const char *path, const struct request *request)
{
	struct reading reading;
	struct output output;
	int status = EXIT_FAILURE;

	if (!reading_open(&reading, path, &request->options, false))
		return EXIT_FAILURE;
	if (writing_open(&output, request->output, false)) {
		int error = write_trace(&reading, output.fd);

		status = writing_close(&output, reading.failed, error);
	}
	reading_close(&reading);
	return status;
}

int cmd_import(int argc, char **argv)
{
	struct request request = { .options.block_shift = DEFAULT_BLOCK_SHIFT };
	int option, status = 0;

	while (!status &&
	       (option = getopt_long(argc, argv, ":ho:", long_options, NULL)) !=
		       -1)
		status = take_option(&request, option, argv);
	if (status)
		return status;
	if (request.help) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (argc - optind != 1)
		return usage_error("import", "give one file or folder, not %d",
				   argc - optind);
	if (!request.output || !*request.output)
		return usage_error("import", "name the new trace with -o");
	return import(argv[optind], &request);
}
