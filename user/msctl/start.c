// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/outcome.h"
#include "msctl/recording.h"
#include "record/target.h"

#define COMMAND_SIZE 4096

/* What the request and the plan point to. */
struct target_names {
	char path[PATH_MAX]; /* of the program or the cgroup */
	char command[COMMAND_SIZE];
};

static const struct recording_command start_command = {
	.usage =
		"Usage: msctl start --pid PID | --cgroup PATH | --all [OPTION...]\n"
		"Begin to sample what is running, print the session's id, and return. The\n"
		"session ends by 'msctl stop', by --duration or with its target. The default\n"
		"mode is timed.\n\n"
		"  -p, --pid PID      the process, with its threads and its descendants\n"
		"  --cgroup PATH      the processes in a version 2 cgroup, and below it\n"
		"  --all              every process on this machine\n",
	.examples =
		"  msctl start --pid 1234 --ratio 1/10000; sleep 60; msctl stop; msctl report\n"
		"  msctl start --pid $(pidof server) --duration 5m -o server.%p.mst\n"
		"  sudo msctl start --cgroup /system.slice/postgresql.service\n",
};

static void read_command_line(pid_t pid, char text[COMMAND_SIZE])
{
	char path[32];
	ssize_t length = 0;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, COMMAND_SIZE - 1);
		close(fd);
	}
	while (length > 0 && !text[length - 1])
		length--;
	text[length > 0 ? length : 0] = '\0';
	while (length-- > 0)
		if (!text[length])
			text[length] = ' ';
}

static bool find_target(struct session_plan *plan, struct target_names *names,
			struct source_reason *why)
{
	struct source_request *request = &plan->request;
	struct proc_status status;
	pid_t tid;

	plan->command = names->command;
	switch (request->target) {
	case TARGET_PROCESS:
		tid = target_find_thread(request->pid, &status, why);
		snprintf(names->path, PATH_MAX, "/proc/%d/exe", tid);
		request->program = names->path;
		read_command_line(tid, names->command);
		return tid;
	case TARGET_CGROUP:
		if (!target_find_cgroup(request->cgroup, names->path, why))
			return false;
		request->cgroup = names->path;
		snprintf(names->command, COMMAND_SIZE, "cgroup %.4000s",
			 names->path);
		return true;
	default:
		snprintf(names->command, COMMAND_SIZE, "all processes");
		return true;
	}
}

/* Also drops the notes that have been shown, so that they do not pile up. */
static bool choose_source(struct recording *recording)
{
	struct registry_list list;
	bool chosen;

	registry_read(&list);
	chosen = recording_choose(recording, &list);
	for (size_t i = 0; i < list.count; i++) {
		const struct registry_entry *entry = &list.entries[i];

		if (entry->was_told && entry->owner == geteuid())
			registry_forget(entry->folder, entry->state.id);
	}
	registry_list_free(&list);
	return chosen;
}

static bool begin(struct session *session, const struct session_plan *plan,
		  struct source_reason *why)
{
	int folder = registry_open(why);

	return folder >= 0 && session_open(session, plan, folder, why) &&
	       session_begin(session, why);
}

static void tell_start(const struct session_state *state, const char *choice)
{
	char process[32];

	snprintf(process, sizeof(process), "pid %d", state->pid);
	tell_warnings(state, "", 0);
	message("recording %s to %s%s%s", state->pid ? process : state->command,
		short_path(state->file), *choice ? "; " : "", choice);
	printf("%d\n", state->id);
}

int cmd_start(int argc, char **argv)
{
	struct recording recording;
	struct target_names names;
	struct source_reason why;
	struct session session;
	int status = recording_prepare(&recording, &start_command, argc, argv);

	if (status != RECORDING_READY)
		return status;
	reserve_standard_descriptors();
	settle_signal_actions();
	if (!find_target(&recording.plan, &names, &why)) {
		message("%s", why.text);
		return EXIT_FAILURE;
	}
	if (!choose_source(&recording))
		return EXIT_FAILURE;
	if (!begin(&session, &recording.plan, &why)) {
		message("%s", why.text);
		return EXIT_FAILURE;
	}
	if (session.state.end != END_NONE) {
		tell_session_end(&session.state);
		return EXIT_FAILURE;
	}
	session_detach(&session);
	tell_start(&session.state, recording.choice.text);
	return EXIT_SUCCESS;
}
