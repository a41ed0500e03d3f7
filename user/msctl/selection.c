// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/selection.h"
#include "msctl/sizes.h"
#include "msctl/values.h"
#include "util/alloc.h"

#define WIDTH_MIN 80
#define WIDTH_NO_TERMINAL 100

void selection_begin(struct analysis_options *options, int argc)
{
	struct filter *filter = &options->filter;

	options->block_shift = DEFAULT_BLOCK_SHIFT;
	filter->functions = xcalloc(argc, sizeof(*filter->functions));
	filter->objects = xcalloc(argc, sizeof(*filter->objects));
	filter->tids = xcalloc(argc, sizeof(*filter->tids));
}

static int set_top(const char *command, struct analysis_options *options,
		   const char *text)
{
	options->top = parse_size(text);
	if (!options->top)
		return usage_error(command,
				   "--top needs a number above 0, not '%s'",
				   text);
	return 0;
}

static int add_tid(const char *command, struct filter *filter, const char *text)
{
	pid_t tid;

	if (!value_parse_pid(text, &tid))
		return usage_error(command,
				   "--tid needs a thread's id, not '%s'", text);
	filter->tids[filter->nr_tids++] = tid;
	return 0;
}

/* No duration is zero, but a start may be. */
static bool parse_start(const char *text, uint64_t *ns)
{
	const char *unit = text + strspn(text, "0.");

	*ns = 0;
	return !*unit || strcmp(unit, "s") == 0 || strcmp(unit, "ms") == 0 ||
	       value_parse_duration(text, ns);
}

static int set_time(const char *command, struct filter *filter,
		    const char *text)
{
	char *from = xstrdup(text), *to = from;
	bool ok;

	strsep(&to, ":");
	filter->to_ns = 0;
	ok = to && parse_start(from, &filter->from_ns) &&
	     (!*to || (value_parse_duration(to, &filter->to_ns) &&
		       filter->to_ns > filter->from_ns));
	free(from);
	if (!ok)
		return usage_error(
			command,
			"--time needs a start and a later end, such as 2:3.5 or 100ms:, not '%s'",
			text);
	return 0;
}

int selection_take(struct analysis_options *options, int option, char **argv)
{
	struct filter *filter = &options->filter;

	switch (option) {
	case 'b':
		return take_block_option(argv[0], optarg,
					 &options->block_shift);
	case 'n':
		return set_top(argv[0], options, optarg);
	case 't':
		return add_tid(argv[0], filter, optarg);
	case 'T':
		return set_time(argv[0], filter, optarg);
	case 'f':
		filter->functions[filter->nr_functions++] = optarg;
		return 0;
	case 'O':
		filter->objects[filter->nr_objects++] = optarg;
		return 0;
	case 'l':
		filter->no_stores = true;
		return 0;
	case 's':
		filter->no_loads = true;
		return 0;
	default:
		return option_error(argv, option);
	}
}

void selection_settle(struct analysis_options *options)
{
	struct filter *filter = &options->filter;

	/* Both --loads and --stores ask for all. */
	if (filter->no_loads && filter->no_stores)
		filter->no_loads = filter->no_stores = false;
}

void selection_free(struct analysis_options *options)
{
	free(options->filter.functions);
	free(options->filter.objects);
	free(options->filter.tids);
}

size_t output_width(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return WIDTH_NO_TERMINAL;
	return size.ws_col > WIDTH_MIN ? size.ws_col : WIDTH_MIN;
}
