// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/launch.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static int check_program(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) ? errno : 0;
}

int launch_find(const char *command, char path[PATH_MAX])
{
	const char *folder = getenv("PATH");
	int result = ENOENT;

	if (strchr(command, '/')) {
		snprintf(path, PATH_MAX, "%s", command);
		return check_program(command);
	}
	for (folder = folder ? folder : DEFAULT_PATH;; folder++) {
		int length = strcspn(folder, ":");
		int error;

		snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1,
			 length ? folder : ".", command);
		error = check_program(path);
		if (!error)
			return 0;
		/* A folder that we may not search hides nothing. */
		if (error == EACCES && !access(path, F_OK))
			result = error;
		folder += length;
		if (!*folder)
			return result;
	}
}

static bool say(int gate, int value)
{
	return send(gate, &value, sizeof(value), MSG_NOSIGNAL) > 0;
}

static bool hear(int gate, int *value)
{
	return TEMP_FAILURE_RETRY(read(gate, value, sizeof(*value))) > 0;
}

/* If the front goes away first, the command is not run. */
static void wait_and_exec(int gate, const char *path, char **argv,
			  char **environment)
{
	int word;

	if (!hear(gate, &word))
		return;
	prctl(PR_SET_PTRACER, (unsigned long)word);
	if (!say(gate, 0) || !hear(gate, &word))
		return;
	/* Unlike execv(), it hands a script without "#!" to the shell. */
	execvpe(path, argv, environment);
	say(gate, errno);
}

bool launch_fork(struct launch *launch, const char *path, char **argv,
		 char **environment)
{
	int gate[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate))
		return false;
	launch->pid = fork();
	if (!launch->pid) {
		close(gate[0]);
		wait_and_exec(gate[1], path, argv, environment);
		_exit(EXIT_FAILURE);
	}
	launch->gate = gate[0];
	close(gate[1]);
	return launch->pid > 0;
}

void launch_allow(struct launch *launch, pid_t tracer)
{
	int done;

	launch->has_tracer = true;
	if (say(launch->gate, tracer))
		hear(launch->gate, &done);
}

int launch_release(struct launch *launch)
{
	int error = 0;

	if (!launch->has_tracer)
		launch_allow(launch, 0);
	if (say(launch->gate, 0))
		hear(launch->gate, &error);
	close(launch->gate);
	return error;
}

void launch_cancel(struct launch *launch)
{
	kill(launch->pid, SIGKILL);
	waitpid(launch->pid, NULL, 0);
}
