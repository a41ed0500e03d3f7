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
	"  --mode MODE        timed: native speed between samples, estimated counts\n"
	"                     counted: slower, exact counts;  full: every access\n"
	"  --event EVENT      accesses (default), loads or stores\n"
	"  --function NAME    record only in this function; may be repeated\n"
	"  --callees          and in whatever those functions call\n"
	"  --roi              record only between the program's region marks\n"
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
	{ "mode", required_argument, NULL, 'm' },
	{ "no-objects", no_argument, NULL, 'n' },
	{ "objects", no_argument, NULL, 'O' },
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
	recording->has_mode = true;
	recording->needs_burst = "--mode";
	for (enum record_mode mode = MODE_TIMED; mode <= MODE_FULL; mode++)
		if (!strcmp(name, record_mode_name(mode))) {
			recording->plan.request.mode = mode;
			return true;
		}
	recording->missing = "--mode spatial; use counted or full";
	return !strcmp(name, "spatial");
}

static bool take_event(struct recording *recording, const char *name)
{
	struct source_request *request = &recording->plan.request;
	bool both = !strcmp(name, "accesses");

	request->loads = both || !strcmp(name, "loads");
	request->stores = both || !strcmp(name, "stores");
	if (request->loads || request->stores)
		return true;
	recording->missing =
		"source of latency or miss events; use --event accesses, loads or stores";
	return !strcmp(name, "latency") || !strncmp(name, "latency:", 8) ||
	       !strcmp(name, "l1-miss") || !strcmp(name, "llc-miss");
}

static bool take_source(struct recording *recording, const char *name)
{
	const struct source_entry *entry = source_table;

	while (entry->name && strcmp(name, entry->name) != 0)
		entry++;
	recording->named_source = entry->name ? entry : NULL;
	return entry->name || !strcmp(name, "auto");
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
	case 'd':
		return value_parse_duration(value, &plan->duration_ns) ?
			       NULL :
			       "a time such as 30, 500ms or 2h";
	case 'e':
		return take_event(recording, value) ?
			       NULL :
			       "accesses, loads or stores";
	case 'f':
		return take_function(request, value) ? NULL :
						       "a function's name";
	case 'm':
		return take_mode(recording, value) ? NULL :
						     "timed, counted or full";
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
	case 'R':
		request->roi = true;
		recording->needs_burst = "--roi";
		return true;
	case 'a':
	case 'C':
		recording->missing =
			"source for --all or --cgroup; start a session for each process with --pid";
		return true;
	case 'b':
		recording->missing =
			"source that keeps to a --budget; lower the overhead with --ratio";
		return true;
	case 'O':
		recording->missing = "--objects; leave it out";
		return true;
	default:
		return option == 'n';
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
	if (!recording->has_mode)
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

static const char *check_operands(const struct recording *recording,
				  int nr_operands)
{
	const struct source_request *request = &recording->plan.request;

	if (request->launched)
		return nr_operands ? NULL : "give a command to run, after --";
	if (nr_operands)
		return "start takes --pid PID and no command ('msctl record' runs one)";
	return request->pid || recording->missing ? NULL :
						    "give a process with --pid";
}

static bool take_named_source(struct recording *recording)
{
	const struct source_entry *entry = recording->named_source;
	struct source_reason why;

	recording->plan.source = entry->source;
	if (source_is_usable(entry, &why))
		return true;
	message("cannot use source %s: %s; 'msctl doctor' lists those that work",
		entry->name, why.text);
	return false;
}

static bool take_first_source(struct recording *recording)
{
	struct source_reason why = { "this build has none" }, absence;

	for (const struct source_entry *entry = source_table; entry->name;
	     entry++) {
		if (recording->needs_burst && strcmp(entry->name, "burst") != 0)
			continue;
		if (!source_is_usable(entry, entry->source ? &why : &absence))
			continue;
		recording->plan.source = entry->source;
		snprintf(recording->choice, sizeof(recording->choice),
			 "source %s (%s%s)", entry->name,
			 recording->needs_burst ? "implied by " :
						  "the first that works here",
			 recording->needs_burst ? recording->needs_burst : "");
		return true;
	}
	message("no source works here: %s; see 'msctl doctor'", why.text);
	return false;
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
		.seed = mix64(now_ns() ^ (uint64_t)getpid() << 32),
		.loads = true,
		.stores = true,
	};
	status = parse(recording, command, argc, argv);
	if (status != RECORDING_READY)
		return status;
	mistake = check_operands(recording, argc - optind);
	if (!mistake && !recording->missing)
		mistake = settle_mode(recording);
	if (mistake)
		return usage_error(argv[0], "%s", mistake);
	if (recording->missing) {
		message("this version has no %s", recording->missing);
		return command->failure;
	}
	if (recording->named_source ? take_named_source(recording) :
				      take_first_source(recording))
		return RECORDING_READY;
	return command->failure;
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
