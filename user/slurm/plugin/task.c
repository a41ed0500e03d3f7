// SPDX-License-Identifier: GPL-2.0
/*
 * memsamp-task: runs a Slurm task under `msctl record`, or by itself if that
 * cannot be done. It needs no library but libc, so that it always starts.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "slurm/plugin/handover.h"

#define OPTIONS_MAX 64
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* Takes it out of the environment. The text stays where it is. */
static char *take(const char *name)
{
	char *value = getenv(name);

	unsetenv(name);
	return value;
}

/*
 * Slurm would have looked in PATH and then, unlike execvp(), in the working
 * folder. The result lasts until the next call.
 */
static char *locate(char *command)
{
	const char *folder = *command == '.' ? NULL : getenv("PATH");
	static char path[PATH_MAX];
	struct stat status;

	if (*command == '/')
		return command;
	while (folder && *(folder += strspn(folder, ":"))) {
		int length = (int)strcspn(folder, ":");

		snprintf(path, sizeof(path), "%.*s/%s", length, folder,
			 command);
		if (!stat(path, &status) && !S_ISDIR(status.st_mode))
			return path;
		folder += length;
	}
	if (strchr(command, '/'))
		return command;
	snprintf(path, sizeof(path), "./%s", command);
	return path;
}

/* Returns the end of @words, or NULL. */
static char **add_options(char **words, char *options)
{
	for (int count = 0; options; count++) {
		const char *option = strsep(&options, ",");

		/* With --help, msctl would not run the task. */
		if (count == OPTIONS_MAX || *option == 'h' ||
		    (*option && asprintf(words++, "--%s", option) < 0))
			return NULL;
	}
	return words;
}

/* Finds a missing library or a bad option, which msctl explains on stderr. */
static bool accepts(char **words)
{
	posix_spawn_file_actions_t actions;
	int status = -1, error;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
					 O_WRONLY, 0);
	error = posix_spawnp(&pid, *words, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		fprintf(stderr, "memsamp: cannot run %s: %s\n", *words,
			strerror(error));
	return !error && waitpid(pid, &status, 0) == pid && status == 0;
}

static void record(char *msctl, char *options, int argc, char **argv)
{
	char **words = calloc(OPTIONS_MAX + argc + 5, sizeof(*words)), **end;

	if (!words)
		return;
	words[0] = msctl;
	words[1] = "record";
	words[2] = "--or-run";
	end = add_options(words + 3, options);
	if (end) {
		*end = "--help";
		if (accepts(words)) {
			*end++ = "--";
			memcpy(end, argv, argc * sizeof(*argv));
			execvp(msctl, words);
		}
	}
	free(words);
}

int main(int argc, char **argv)
{
	char *msctl = take(HANDOVER_MSCTL), *options = take(HANDOVER_OPTIONS);
	char *command = take(HANDOVER_COMMAND);
	int error;

	if (command) {
		*argv = command;
	} else {
		argv++;
		argc--;
	}
	if (!*argv || !msctl || !options) {
		fputs("memsamp-task is started by 'srun --memsamp', not by hand\n",
		      stderr);
		return EXIT_CANNOT_RUN;
	}
	*argv = locate(*argv);
	record(msctl, options, argc, argv);
	fputs("memsamp: the task runs without being recorded\n", stderr);
	execvp(*argv, argv);
	error = errno;
	fprintf(stderr, "memsamp: cannot run %s: %s\n", *argv, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
