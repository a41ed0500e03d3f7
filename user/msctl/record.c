// SPDX-License-Identifier: GPL-2.0
/* The front of `record` is the command's parent, and stands in for it. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/outcome.h"
#include "msctl/recording.h"
#include "record/launch.h"
#include "record/module/x86_pt.h"
#include "record/objects/preload.h"
#include "record/objects/watcher.h"
#include "record/registry.h"
#include "record/relay.h"
#include "util/alloc.h"
#include "util/clock.h"

#define EXIT_NOT_RECORDED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

#define COMMAND_SIZE 4096

static const struct recording_command record_command = {
	.launches = true,
	.usage =
		"Usage: msctl record [OPTION...] -- COMMAND [ARGUMENT...]\n"
		"Run a command and sample its loads and stores, in all its threads and children.\n"
		"Its input, output and exit status pass through; 125 means that recording could\n"
		"not start. The default mode is counted.\n\n"
		"  --or-run           if recording cannot start, run the command all the same\n",
	.examples =
		"  msctl record -- xz -k big.tar\n"
		"  msctl record --ratio 1/1000 --function solve --callees -- ./app\n"
		"  mpirun msctl record -o app.%r.mst -- ./app\n",
};

struct front {
	struct recording recording;
	struct launch launch;
	struct relay relay;
	struct session session;
	uint32_t warnings_told;
	int status; /* the command's, from waitpid() */
	uint64_t exit_ns; /* when it ended, or 0 */
};

static int cannot_run(const char *command, int error)
{
	bool is_missing = error == ENOENT || error == ENOTDIR;

	message("cannot run %s: %s; check %s", command,
		is_missing && !strchr(command, '/') ? "command not found" :
						      strerror(error),
		is_missing ? "its name, PATH and its interpreter" :
			     "that it is a program which you may execute");
	return is_missing ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int not_recorded(const struct source_reason *why)
{
	message("%s", why->text);
	return EXIT_NOT_RECORDED;
}

static void join_words(char **words, char text[COMMAND_SIZE])
{
	size_t length = 0;

	for (char **word = words; *word && length < COMMAND_SIZE; word++)
		length += snprintf(text + length, COMMAND_SIZE - length, "%s%s",
				   word == words ? "" : " ", *word);
}

/* So that the command's peers on a pipe notice when it closes its end. */
static void let_go_of_input_and_output(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return;
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	close(null);
}

static void tell_news(struct front *front)
{
	const struct session_state *state = &front->session.state;

	tell_warnings(state, "", front->warnings_told);
	front->warnings_told = state->figures.nr_warnings;
	if (state->end == END_SIZE)
		message("the recording has ended at --max-size, and the command is left to run");
	if (state->end != END_NONE)
		tell_outcome(state, "", front->recording.choice.text);
}

/* Returns false if the user will not wait for the file to be completed. */
static bool take_signal(struct front *front)
{
	pid_t child = front->exit_ns ? 0 : front->launch.pid;
	int number = relay_signal(&front->relay, child);

	if (child && waitpid(child, &front->status, WNOHANG) == child) {
		front->exit_ns = now_ns();
		session_stop(&front->session);
	}
	/* An earlier one was meant for the command. */
	return child || (number != SIGINT && number != SIGTERM) ||
	       now_ns() - front->exit_ns < NS_PER_S;
}

static void supervise(struct front *front)
{
	struct session *session = &front->session;

	tell_news(front);
	while (!front->exit_ns || session->channel >= 0) {
		struct pollfd watches[] = {
			{ .fd = session->channel, .events = POLLIN },
			{ .fd = front->relay.fd, .events = POLLIN },
		};

		poll(watches, ARRAY_SIZE(watches), -1);
		if (watches[0].revents) {
			session_hear(session);
			tell_news(front);
		}
		if (watches[1].revents && !take_signal(front)) {
			message("the collector is still completing %s",
				short_path(session->state.file));
			break;
		}
	}
}

/* Itself, or a child that it reports on as a shell does. */
static bool ended_by(int status, int number)
{
	return WIFEXITED(status) ?
		       WEXITSTATUS(status) == EXIT_SIGNAL_BASE + number :
		       WTERMSIG(status) == number;
}

static int pass_on_status(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	/* A core of ours would replace the command's. */
	prctl(PR_SET_DUMPABLE, 0UL);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	raise(WTERMSIG(status));
	return EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static bool begin(struct front *front, struct source_reason *why)
{
	struct session *session = &front->session;
	int folder = registry_open(why);

	if (folder < 0)
		message("warning: status and stop will not see this recording: %s",
			why->text);
	front->recording.plan.request.pid = front->launch.pid;
	if (!session_open(session, &front->recording.plan, folder, why))
		return false;
	let_go_of_input_and_output();
	if (!relay_open(&front->relay)) {
		source_refuse(why,
			      "cannot watch for signals: %s; see 'ulimit -a'",
			      strerror(errno));
		session_abandon(session);
		return false;
	}
	launch_allow(&front->launch, session->state.id);
	if (session_begin(session, why))
		return true;
	relay_close(&front->relay);
	return false;
}

/* Before anything was forked, or any signal or stream was changed. */
static int give_up(const struct recording *recording, char **words, int status)
{
	if (!recording->or_run || !recording->has_command)
		return status;
	execvp(words[0], words);
	return cannot_run(words[0], errno);
}

/* Afterwards: the child still has what the command must get. */
static int run_unrecorded(struct front *front, char **words)
{
	struct arena *arena = front->recording.plan.request.arena;
	bool relays = relay_open(&front->relay);
	int error;

	if (arena)
		arena->is_closed = true;
	let_go_of_input_and_output();
	front->session = (struct session){ .channel = -1 };
	error = launch_release(&front->launch);
	if (relays) {
		supervise(front);
		relay_close(&front->relay);
	} else {
		waitpid(front->launch.pid, &front->status, 0);
	}
	return error ? cannot_run(words[0], error) :
		       pass_on_status(front->status);
}

static int run(struct front *front, const char *path, char **words)
{
	struct session_plan *plan = &front->recording.plan;
	char **environment = environ;
	struct source_reason why;
	int error;

	reserve_standard_descriptors();
	if (watcher_is_needed(plan->source, &plan->request))
		plan->request.arena = preload_prepare(path, &environment);
	if (!launch_fork(&front->launch, path, words, environment)) {
		message("cannot start a process: %s; see 'ulimit -a'",
			strerror(errno));
		return give_up(&front->recording, words, EXIT_NOT_RECORDED);
	}
	settle_signal_actions();
	if (!begin(front, &why)) {
		message("%s", why.text);
		if (front->recording.or_run)
			return run_unrecorded(front, words);
		launch_cancel(&front->launch);
		return EXIT_NOT_RECORDED;
	}
	error = launch_release(&front->launch);
	if (error) {
		session_abandon(&front->session);
		launch_cancel(&front->launch);
	} else {
		supervise(front);
		if (ended_by(front->status, SIGILL) &&
		    pt_explain_sigill(words, &why))
			message("%s", why.text);
	}
	relay_close(&front->relay);
	return error ? cannot_run(words[0], error) :
		       pass_on_status(front->status);
}

int cmd_record(int argc, char **argv)
{
	char path[PATH_MAX], command[COMMAND_SIZE];
	struct front front = { 0 };
	struct source_reason why;
	int result;

	result = recording_prepare(&front.recording, &record_command, argc,
				   argv);
	if (result != RECORDING_READY)
		return give_up(&front.recording, argv + optind, result);
	result = launch_find(argv[optind], path);
	if (result)
		return cannot_run(argv[optind], result);
	if (!pt_program_can_run(path, &why))
		return give_up(&front.recording, argv + optind,
			       not_recorded(&why));
	front.recording.plan.request.program = path;
	if (!recording_choose(&front.recording, &(struct registry_list){ 0 }))
		return give_up(&front.recording, argv + optind,
			       EXIT_NOT_RECORDED);
	join_words(argv + optind, command);
	front.recording.plan.command = command;
	return run(&front, path, argv + optind);
}
