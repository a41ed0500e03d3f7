// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "msctl/commands.h"
#include "msctl/outcome.h"
#include "msctl/recording.h"
#include "record/registry.h"

#define COMMAND_SIZE 4096

static const struct recording_command start_command = {
	.failure = EXIT_FAILURE,
	.usage =
		"Usage: msctl start --pid PID [OPTION...]\n"
		"Begin to sample a running process, print the session's id, and return. The\n"
		"session ends by 'msctl stop', by --duration or with the process. The default\n"
		"mode is timed.\n\n"
		"  -p, --pid PID      the process, with its threads and its future children\n",
	.examples =
		"  msctl start --pid 1234 --ratio 1/10000; sleep 60; msctl stop; msctl report\n"
		"  msctl start --pid $(pidof server) --duration 5m -o server.%p.mst\n",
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

/* Also drops the notes that have been shown, so that they do not pile up. */
static bool check_not_recorded(pid_t pid, struct source_reason *why)
{
	struct registry_list list;
	bool is_free = true;

	registry_read(&list);
	for (size_t i = 0; i < list.count; i++) {
		const struct registry_entry *entry = &list.entries[i];
		int id = entry->state.id;

		if (entry->is_live && entry->state.pid == pid)
			is_free = source_refuse(
				why,
				"session %d is already recording pid %d; end it with 'msctl stop %d'",
				id, pid, id);
		else if (entry->was_told && entry->owner == geteuid())
			registry_forget(entry->folder, id);
	}
	registry_list_free(&list);
	return is_free;
}

static bool begin(struct session *session, const struct session_plan *plan,
		  struct source_reason *why)
{
	int folder = registry_open(why);

	return folder >= 0 && check_not_recorded(plan->request.pid, why) &&
	       session_open(session, plan, folder, why) &&
	       session_begin(session, why);
}

int cmd_start(int argc, char **argv)
{
	struct recording recording;
	char command[COMMAND_SIZE];
	struct source_reason why;
	struct session session;
	int status = recording_prepare(&recording, &start_command, argc, argv);

	if (status != RECORDING_READY)
		return status;
	reserve_standard_descriptors();
	settle_signal_actions();
	read_command_line(recording.plan.request.pid, command);
	recording.plan.command = command;
	if (!begin(&session, &recording.plan, &why)) {
		message("%s", why.text);
		return EXIT_FAILURE;
	}
	if (session.state.end != END_NONE) {
		tell_session_end(&session.state);
		return EXIT_FAILURE;
	}
	session_detach(&session);
	tell_warnings(&session.state, "", 0);
	message("recording pid %d to %s%s%s", session.state.pid,
		short_path(session.state.file), *recording.choice ? "; " : "",
		recording.choice);
	printf("%d\n", session.state.id);
	return EXIT_SUCCESS;
}
