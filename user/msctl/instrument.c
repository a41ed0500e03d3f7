// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/instrument.h"
#include "msctl/commands.h"
#include "record/output.h"
#include "util/alloc.h"

static const char help[] =
	"Usage: msctl instrument BINARY -o OUT [OPTION...]\n"
	"Rewrite an x86-64 program or shared library so that Intel PT can trace its loads.\n"
	"OUT runs only on a CPU with PTWRITE.\n"
	"\n"
	"  -o, --output OUT     an existing file moves to the first free OUT.N\n"
	"      --function NAME  trace only this function and its inlined copies; repeatable\n"
	"      --stores         trace stores too\n"
	"      --no-proxies     trace each constant load, instead of one in each block\n"
	"      --nop            put a nop in place of each ptwrite: runs anywhere, traces nothing\n"
	"      --list           print all that was left alone, and why\n"
	"\n"
	"Examples:\n"
	"  msctl instrument ./solver -o solver.pt; msctl record -- ./solver.pt\n"
	"  msctl instrument /usr/lib/x86_64-linux-gnu/libz.so.1 -o pt/libz.so.1\n";

struct request {
	const char *input;
	const char *output;
	const char **functions;
	size_t nr_functions;
	bool lists;
	struct instrument_options options;
};

#ifdef __x86_64__

static bool find_functions(struct request *request, struct symbol_file *symbols)
{
	struct instrument_options *options = &request->options;

	for (size_t i = 0; i < request->nr_functions; i++) {
		struct symbol_range *found;
		size_t count = symbol_find_function(
			symbols, request->functions[i], &found);

		if (!count) {
			message("%s has no function '%s'; 'nm -C' lists the names",
				request->input, request->functions[i]);
			return false;
		}
		options->ranges = xreallocarray(options->ranges,
						options->nr_ranges + count,
						sizeof(*found));
		memcpy(options->ranges + options->nr_ranges, found,
		       count * sizeof(*found));
		options->nr_ranges += count;
		free(found);
	}
	return true;
}

static bool is_same_file(const struct stat *input, const char *path)
{
	struct stat other;

	return !stat(path, &other) && other.st_dev == input->st_dev &&
	       other.st_ino == input->st_ino;
}

/* The input's permissions, but never its privileges. */
static bool set_mode(const struct output *output, const struct stat *input)
{
	mode_t mask = umask(0);

	umask(mask);
	return !*output->draft ||
	       !fchmod(output->fd, input->st_mode & ACCESSPERMS & ~mask);
}

static bool save(const struct instrumented *instrumented, const char *path,
		 const struct stat *input)
{
	struct source_reason why;
	struct output output;
	bool ok = false;

	if (!output_open(&output, path, &why)) {
		message("%s", why.text);
		return false;
	}
	if (!instrument_write(instrumented, output.fd) ||
	    !set_mode(&output, input))
		message("cannot write %s: %s", path, strerror(errno));
	else if (!(ok = output_publish(&output, &why)))
		message("%s", why.text);
	if (!ok)
		output_withdraw(&output);
	else if (*output.moved)
		message("the older %s is now %s", path, output.moved);
	close(output.fd);
	return ok;
}

static void list(const struct instrument_result *result,
		 struct symbol_file *symbols)
{
	static const char *const scopes[NR_SCOPES] = { "function", "path",
						       "access" };
	struct mst_frame frames[SYMBOL_MAX_FRAMES];

	for (size_t i = 0; i < result->nr_omissions; i++) {
		const struct instrument_omission *left = &result->omissions[i];
		size_t count = symbol_resolve(symbols, left->offset, frames);
		const char *name = frames[count - 1].function;

		printf("0x%" PRIx64 "\t%s\t%s\t%s\n", left->address,
		       scopes[left->scope], name ? name : "?", left->reason);
	}
}

static void summarize(const struct request *request,
		      const struct instrument_result *result)
{
	size_t left[NR_SCOPES] = { 0 };

	for (size_t i = 0; i < result->nr_omissions; i++)
		left[result->omissions[i].scope]++;
	message("wrote %s: functions %zu, %s %zu; sites: strided %zu, irregular %zu, constant %zu, and %zu implied by proxies",
		request->output, result->functions,
		request->options.nops ? "nops" : "ptwrites", result->ptwrites,
		result->by_class[MST_CLASS_STRIDED],
		result->by_class[MST_CLASS_IRREGULAR],
		result->by_class[MST_CLASS_CONSTANT], result->implied_loads);
	if (result->nr_omissions)
		message("left alone: functions %zu, paths %zu, accesses %zu%s",
			left[LEFT_FUNCTION], left[LEFT_PATH], left[LEFT_ACCESS],
			request->lists ? "" : "; --list says which, and why");
}

static bool rewrite(struct request *request, int fd,
		    struct symbol_file *symbols)
{
	struct instrumented *instrumented;
	const char *refusal;
	struct stat input;
	bool ok;

	if (fstat(fd, &input) || is_same_file(&input, request->output)) {
		message("%s is the input itself; give -o another name",
			request->output);
		return false;
	}
	if (!find_functions(request, symbols))
		return false;
	instrumented = instrument(fd, &request->options, &refusal);
	if (!instrumented) {
		message("cannot instrument %s: %s", request->input, refusal);
		return false;
	}
	ok = save(instrumented, request->output, &input);
	if (ok)
		summarize(request, instrument_result(instrumented));
	if (ok && request->lists)
		list(instrument_result(instrumented), symbols);
	instrument_free(instrumented);
	return ok;
}

static int run(struct request *request)
{
	int fd = open(request->input, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct symbol_file *symbols;
	bool ok;

	if (fd < 0) {
		message("cannot open %s: %s", request->input, strerror(errno));
		return EXIT_FAILURE;
	}
	symbols = symbol_open(dup(fd), request->input);
	ok = rewrite(request, fd, symbols);
	symbol_close(symbols);
	close(fd);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

static int run(struct request *request)
{
	message("cannot instrument %s: only an msctl for x86-64 can",
		request->input);
	return EXIT_FAILURE;
}

#endif

static int parse_and_run(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "function", required_argument, NULL, 'f' },
		{ "stores", no_argument, NULL, 's' },
		{ "no-proxies", no_argument, NULL, 'p' },
		{ "nop", no_argument, NULL, 'n' },
		{ "list", no_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, ":ho:", options, NULL)) !=
	       -1) {
		switch (option) {
		case 'o':
			request->output = optarg;
			break;
		case 'f':
			request->functions[request->nr_functions++] = optarg;
			break;
		case 's':
			request->options.stores = true;
			break;
		case 'p':
			request->options.no_proxies = true;
			break;
		case 'n':
			request->options.nops = true;
			break;
		case 'l':
			request->lists = true;
			break;
		case 'h':
			fputs(help, stdout);
			return EXIT_SUCCESS;
		default:
			return option_error(argv, option);
		}
	}
	if (argc - optind != 1)
		return usage_error(argv[0], "give one program or library");
	if (!request->output)
		return usage_error(argv[0], "name the output with -o");
	request->input = argv[optind];
	return run(request);
}

int cmd_instrument(int argc, char **argv)
{
	struct request request = { .functions = xcalloc(argc, sizeof(char *)) };
	int status = parse_and_run(&request, argc, argv);

	free(request.functions);
	free(request.options.ranges);
	return status;
}
