// SPDX-License-Identifier: GPL-2.0
/*
 * measure OUTPUT COMMAND...
 *
 * Writes the CPU seconds and the largest resident size, in KiB, of COMMAND and
 * all its descendants, including those that detach themselves as a collector
 * does.
 */
#include <err.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	int status, result = 1;
	struct rusage usage;
	pid_t child, pid;
	FILE *out;

	if (argc < 3)
		errx(2, "usage: measure OUTPUT COMMAND...");
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		err(1, "become a subreaper");
	child = fork();
	if (!child) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	while ((pid = wait(&status)) > 0)
		if (pid == child && WIFEXITED(status))
			result = WEXITSTATUS(status);

	out = fopen(argv[1], "w");
	if (!out || getrusage(RUSAGE_CHILDREN, &usage))
		err(1, "%s", argv[1]);
	fprintf(out, "%.6f %ld\n",
		seconds(usage.ru_utime) + seconds(usage.ru_stime),
		usage.ru_maxrss);
	return fclose(out) ? 1 : result;
}
