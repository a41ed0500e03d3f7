// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "foreign/export.h"
#include "msctl/commands.h"
#include "msctl/reading.h"
#include "msctl/sizes.h"
#include "msctl/writing.h"

struct request {
	const char *output;
	struct export export;
	bool help;
};

static const struct option long_options[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "format", required_argument, NULL, 'f' },
	{ "block", required_argument, NULL, 'b' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void print_help(void)
{
	fputs("Usage: msctl export [FILE] --format F -o OUT [--block BYTES]\n"
	      "Write the accesses in FILE (default " DEFAULT_TRACE
	      "; - is stdin) for a cache simulator.\n"
	      "\nOptions:\n"
	      "  --format F     one of those below\n"
	      "  -o OUT         - is stdout; an older file moves to OUT.1, OUT.2...\n"
	      "  --block BYTES  the size of a block, for --format blocks (default 64)\n"
	      "\nFormats:\n",
	      stdout);
	for (size_t i = 0; export_formats[i]; i++)
		printf("  %-12s %s\n", export_formats[i]->name,
		       export_formats[i]->description);
	fputs("\nExamples:\n"
	      "  msctl export --format drmemtrace -o run.trace\n"
	      "  msctl export run.mst --format dinero -o - | gzip >run.din.gz\n"
	      "  msctl export --format blocks --block 4k -o pages.bin\n",
	      stdout);
}

static int set_format(struct export *export, const char *name)
{
	const struct export_format *const *format = export_formats;

	while (*format && strcasecmp((*format)->name, name) != 0)
		format++;
	export->format = *format;
	if (*format)
		return 0;
	return usage_error(
		"export",
		"--format needs drmemtrace, dinero, lackey or blocks, not '%s'",
		name);
}

static int take_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 'o':
		request->output = optarg;
		return 0;
	case 'f':
		return set_format(&request->export, optarg);
	case 'b':
		return take_block_option("export", optarg,
					 &request->export.block_shift);
	case 'h':
		request->help = true;
		return 0;
	default:
		return option_error(argv, option);
	}
}

/* Returns 0 or a negative errno. */
static int write_accesses(struct export *export, struct reading *reading,
			  int fd)
{
	const struct mst_record *record;
	int error;

	export->trace = reading->reader;
	export->out = fdopen(dup(fd), "w");
	if (!export->out)
		return -errno;
	while (!ferror(export->out) && (record = reading_next(reading)))
		if (record->type == MST_RECORD_WINDOW)
			export_window(export, record->window);
	export_finish(export);
	error = ferror(export->out) ? -errno : 0;
	return fclose(export->out) ? -errno : error;
}

static int export_file(const char *path, struct request *request)
{
	const struct foreign_options options = { .without_names = true };
	struct export *export = &request->export;
	struct reading reading;
	struct output output;
	int status = EXIT_FAILURE;

	if (!reading_open(&reading, path, &options, true))
		return EXIT_FAILURE;
	if (writing_open(&output, request->output, export->format->is_text)) {
		int error = write_accesses(export, &reading, output.fd);

		status = writing_close(&output, reading.failed, error);
	}
	reading_close(&reading);
	if (!status && export->has_gaps && !export->format->marks_gaps)
		message("these are samples, but %s cannot mark the gaps between them, so a reader will take them for a whole run; drmemtrace can",
			export->format->name);
	return status;
}

int cmd_export(int argc, char **argv)
{
	struct request request = { .export.block_shift = DEFAULT_BLOCK_SHIFT };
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
	if (argc - optind > 1)
		return usage_error("export", "give one file, not %d",
				   argc - optind);
	if (!request.export.format)
		return usage_error(
			"export",
			"choose drmemtrace, dinero, lackey or blocks with --format");
	if (!request.output || !*request.output)
		return usage_error("export", "name the new file with -o");
	return export_file(optind < argc ? argv[optind] : DEFAULT_TRACE,
			   &request);
}
