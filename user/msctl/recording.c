// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/recording.h"
#include "msctl/sizes.h"
#include "msctl/values.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

static const char options_help[] =
	"  -o, --output FILE  the trace (default " DEFAULT_TRACE
	"); an older one moves to\n"
	"                     FILE.N. %h is the host, %p the pid, %r the MPI rank\n"
	"  --ratio 1/N        the share of accesses to see; also N, 1:N, 1/10K, 0.01%\n"
	"                     (default: start dense, and thin out as the file grows)\n"
	"  --window W         consecutive accesses in each sample, up to 64k\n"
	"  --duration T       end the recording after T, such as 30, 500ms or 2h\n"
	"  --max-size SIZE    end it once the file has reached SIZE, such as 500M or 2G\n"
	"  --mode MODE        timed: native speed between samples, estimated counts\n"
	"                     counted: slower, exact counts;  full: every access\n"
	"                     spatial: as counted, and follows a subset of all blocks\n"
	"  --event EVENT      accesses (default), loads or stores; with a PMU also\n"
	"                     latency[:CYCLES], l1-miss or llc-miss; or page-faults\n"
	"  --budget PERCENT   of the target's time that source step may take\n"
	"  --function NAME    record only in this function; may be repeated\n"
	"  --callees          and in whatever those functions call\n"
	"  --roi              record only between the program's region marks\n"
	"  --objects          name heap blocks by where they were allocated; the default\n"
	"                     for record. With start it needs root, and slows malloc\n"
	"  --no-objects       name only variables, stacks and mappings\n"
	"  --source NAME      auto (default), or one that 'msctl doctor' lists\n"
	"  --seed N           for the random gaps between samples\n"
	"  --allow-seccomp    go on although the target has a seccomp filter, which\n"
	"                     may kill it for the system calls that sampling adds\n"
	"  -h, --help\n";

static const struct option options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "allow-seccomp", no_argument, NULL, 'A' },
	{ "budget", required_argument, NULL, 'b' },
	{ "callees", no_argument, NULL, 'c' },
	{ "cgroup", required_argument, NULL, 'C' },
	{ "duration", required_argument, NULL, 'd' },
	{ "event", required_argument, NULL, 'e' },
	{ "function", required_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "max-size", required_argument, NULL, 'M' },
	{ "mode", required_argument, NULL, 'm' },
	{ "no-objects", no_argument, NULL, 'n' },
	{ "objects", no_argument, NULL, 'O' },
	{ "or-run", no_argument, NULL, 'u' },
	{ "output", required_argument, NULL, 'o' },
	{ "pid", required_argument, NULL, 'p' },
	{ "ratio", required_argument, NULL, 'r' },
	{ "roi", no_argument, NULL, 'R' },
	{ "seed", required_argument, NULL, 'S' },
	{ "source", required_argument, NULL, 's' },
	{ "window", required_argument, NULL, 'w' },
	{ 0 },
};

static bool take_mode(struct recording *recording, const char *name)
{
	recording->plan.request.has_mode = true;
	for (enum record_mode mode = MODE_TIMED; mode <= MODE_SPATIAL; mode++)
		if (!strcmp(name, record_mode_name(mode))) {
			recording->plan.request.mode = mode;
			return true;
		}
	return false;
}

static bool take_event(struct source_request *request, const char *name)
{
	static const struct {
		const char *name;
		enum record_event event;
		bool loads, stores;
	} events[] = {
		{ "accesses", EVENT_ACCESSES, true, true },
		{ "loads", EVENT_ACCESSES, true, false },
		{ "stores", EVENT_ACCESSES, false, true },
		{ "latency", EVENT_LATENCY, true, false },
		{ "l1-miss", EVENT_L1_MISS, true, false },
		{ "llc-miss", EVENT_LLC_MISS, true, false },
		{ "page-faults", EVENT_PAGE_FAULTS, true, true },
	};
	static const char with_threshold[] = "latency:";

	request->min_latency = 0;
	if (!strncmp(name, with_threshold, strlen(with_threshold))) {
		if (!value_parse_cycles(name + strlen(with_threshold),
					&request->min_latency))
			return false;
		name = "latency";
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!strcmp(name, events[i].name)) {
			request->event = events[i].event;
			request->loads = events[i].loads;
			request->stores = events[i].stores;
			return true;
		}
	return false;
}

static bool take_source(struct recording *recording, const char *name)
{
	recording->named_source = source_by_name(name);
	return recording->named_source || !strcmp(name, "auto");
}

static bool take_function(struct source_request *request, const char *name)
{
	const char **names =
		xreallocarray((void *)request->functions,
			      request->nr_functions + 1, sizeof(name));

	names[request->nr_functions++] = name;
	request->functions = names;
	return *name;
}

/* Returns NULL, or what a good value looks like. */
static const char *take_value(struct recording *recording, int option,
			      const char *value)
{
	struct session_plan *plan = &recording->plan;
	struct source_request *request = &plan->request;

	switch (option) {
	case 'b':
		return value_parse_percent(value, &request->budget) ?
			       NULL :
			       "a percentage above 0 and up to 100, such as 2 or 0.5%";
	case 'C':
		request->cgroup = value;
		return *value ? NULL : "a cgroup's path";
	case 'd':
		return value_parse_duration(value, &plan->duration_ns) ?
			       NULL :
			       "a time such as 30, 500ms or 2h";
	case 'e':
		return take_event(request, value) ?
			       NULL :
			       "accesses, loads, stores, latency[:CYCLES] with 1 to 65535 cycles, l1-miss, llc-miss or page-faults";
	case 'f':
		return take_function(request, value) ? NULL :
						       "a function's name";
	case 'm':
		return take_mode(recording, value) ?
			       NULL :
			       "timed, counted, spatial or full";
	case 'M':
		plan->max_bytes = parse_size(value);
		return plan->max_bytes ? NULL : "a size such as 500M or 2G";
	case 'o':
		plan->output = value;
		return *value ? NULL : "a file's name";
	case 'p':
		return value_parse_pid(value, &request->pid) ? NULL :
							       "a process id";
	case 'r':
		return value_parse_ratio(value, &request->ratio) ?
			       NULL :
			       "a share above 0 and up to 1, such as 1/1000, 1/10K or 0.1%";
	case 'S':
		return value_parse_seed(value, &request->seed) ?
			       NULL :
			       "a whole number";
	case 's':
		return take_source(recording, value) ?
			       NULL :
			       "auto or a source that 'msctl doctor' lists";
	default:
		return value_parse_window(value, &request->window) ?
			       NULL :
			       "a number of accesses from 1 to 64k";
	}
}

/* False if @option is one that has a value to check. */
static bool take_flag(struct recording *recording, int option)
{
	struct source_request *request = &recording->plan.request;

	switch (option) {
	case 'A':
		request->allow_seccomp = true;
		return true;
	case 'c':
		request->callees = true;
		return true;
	case 'u':
		recording->or_run = true;
		return true;
	case 'R':
		request->roi = true;
		return true;
	case 'a':
		request->target = TARGET_ALL;
		return true;
	case 'O':
	case 'n':
		request->objects = option == 'O';
		return true;
	default:
		return false;
	}
}

static const char *option_name(int option)
{
	const struct option *known = options;

	while (known->val != option)
		known++;
	return known->name;
}

static int parse(struct recording *recording,
		 const struct recording_command *command, int argc, char **argv)
{
	const char *wanted;
	int option;

	while ((option = getopt_long(argc, argv, "+:ho:p:", options, NULL)) >=
	       0) {
		if (option == ':' || option == '?')
			return option_error(argv, option);
		if (option == 'h') {
			printf("%s%s\nExamples:\n%s", command->usage,
			       options_help, command->examples);
			return EXIT_SUCCESS;
		}
		if (command->launches && strchr("aCp", option))
			return usage_error(argv[0], "--%s is for 'msctl start'",
					   option_name(option));
		if (!command->launches && option == 'u')
			return usage_error(argv[0],
					   "--or-run is for 'msctl record'");
		if (take_flag(recording, option))
			continue;
		wanted = take_value(recording, option, optarg);
		if (wanted) {
			message("bad --%s '%s': give %s", option_name(option),
				optarg, wanted);
			return EXIT_USAGE;
		}
	}
	return RECORDING_READY;
}

/* Returns NULL, or how the options contradict each other. */
static const char *settle_mode(struct recording *recording)
{
	struct source_request *request = &recording->plan.request;
	bool follows_calls = request->roi || request->callees;

	if (request->callees && !request->nr_functions)
		return "--callees needs a --function";
	if (!request->has_mode)
		request->mode = request->launched || follows_calls ?
					MODE_COUNTED :
					MODE_TIMED;
	if (request->mode == MODE_TIMED && follows_calls)
		return "--roi and --callees need --mode counted or full";
	if (request->mode != MODE_FULL)
		return NULL;
	if (request->ratio && request->ratio != 1)
		return "--mode full records every access: leave out --ratio";
	request->ratio = 1;
	return NULL;
}

static const char *settle_target(struct source_request *request,
				 int nr_operands)
{
	int nr_targets = !!request->pid + !!request->cgroup +
			 (request->target == TARGET_ALL);

	if (request->launched)
		return nr_operands ? NULL : "give a command to run, after --";
	if (nr_operands)
		return "start takes --pid PID and no command ('msctl record' runs one)";
	if (!nr_targets)
		return "give a process with --pid, a cgroup with --cgroup, or --all";
	if (request->cgroup)
		request->target = TARGET_CGROUP;
	return nr_targets > 1 ? "give one of --pid, --cgroup and --all" : NULL;
}

int recording_prepare(struct recording *recording,
		      const struct recording_command *command, int argc,
		      char **argv)
{
	const char *mistake;
	int status;

	*recording = (struct recording){ .plan.output = DEFAULT_TRACE };
	recording->plan.request = (struct source_request){
		.launched = command->launches,
		.objects = command->launches,
		.seed = mix64(now_ns() ^ (uint64_t)getpid() << 32),
		.loads = true,
		.stores = true,
	};
	status = parse(recording, command, argc, argv);
	if (status != RECORDING_READY)
		return status;
	recording->has_command = command->launches && optind < argc;
	mistake = settle_target(&recording->plan.request, argc - optind);
	if (!mistake)
		mistake = settle_mode(recording);
	if (mistake)
		return usage_error(argv[0], "%s", mistake);
	return RECORDING_READY;
}

bool recording_choose(struct recording *recording,
		      const struct registry_list *sessions)
{
	const struct source_request *request = &recording->plan.request;
	struct choice *choice = &recording->choice;

	if (recording->named_source)
		choose_named(recording->named_source, request, sessions,
			     choice);
	else
		choose_first(source_table, request, sessions, choice);
	if (!choice->source)
		message("%s", choice->text);
	recording->plan.source = choice->source;
	return choice->source;
}

void reserve_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

void settle_signal_actions(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}
