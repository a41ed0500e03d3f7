// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "msctl/addr2line.h"
#include "msctl/commands.h"

static FILE *memory_file(void)
{
	int fd = memfd_create("addr2line", MFD_CLOEXEC);

	return fd < 0 ? NULL : fdopen(fd, "w+");
}

/* Returns an errno. Whether it succeeded shows in its answers. */
static int run(const char *binary, FILE *questions, FILE *answers)
{
	char *argv[] = { "addr2line", "-e", (char *)binary, NULL };
	posix_spawn_file_actions_t actions;
	int error;
	pid_t pid;

	if (fseek(questions, 0, SEEK_SET))
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(questions),
					 STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(answers),
					 STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
					 O_WRONLY, 0);
	error = posix_spawnp(&pid, *argv, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		return error;
	waitpid(pid, NULL, 0);
	return fseek(answers, 0, SEEK_SET) ? errno : 0;
}

static bool read_lines(FILE *answers, size_t count, char **lines)
{
	for (size_t i = 0; i < count; i++) {
		size_t size = 0;

		if (getline(&lines[i], &size, answers) < 0)
			return false;
		lines[i][strcspn(lines[i], "\n")] = 0;
	}
	return true;
}

bool run_addr2line(const char *binary, const uint64_t *addresses, size_t count,
		   char **lines)
{
	FILE *questions = memory_file(), *answers = memory_file();
	bool ok = false;
	int error;

	for (size_t i = 0; questions && i < count; i++)
		fprintf(questions, "0x%" PRIx64 "\n", addresses[i]);
	error = questions && answers ? run(binary, questions, answers) :
		errno		     ?:
				       ENOMEM;
	if (error)
		message("cannot run addr2line: %s; install binutils, or leave out --binary",
			strerror(error));
	else if (!(ok = read_lines(answers, count, lines)))
		message("addr2line cannot read %s; give --binary the traced program",
			binary);
	if (questions)
		fclose(questions);
	if (answers)
		fclose(answers);
	return ok;
}
