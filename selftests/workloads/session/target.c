// SPDX-License-Identifier: GPL-2.0
/*
 * target HOLD: makes the file HOLD with its pid in it, works until that is
 * removed, then prints how many times it was sent SIGINT and SIGUSR1. Each of
 * those adds an empty line to HOLD.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CELLS 65536

static volatile unsigned int cells[CELLS];
static volatile sig_atomic_t interrupts, others;
static const char *hold_path = "";

static void count(int number)
{
	int saved = errno, fd = open(hold_path, O_WRONLY | O_APPEND);

	if (fd >= 0 && (write(fd, "\n", 1) != 1 || close(fd)))
		_exit(1);
	errno = saved;
	interrupts += number == SIGINT;
	others += number != SIGINT;
}

static __attribute__((noinline)) void work(void)
{
	static unsigned int next;

	for (int i = 0; i < CELLS; i++) {
		next = next * 1664525 + 1013904223;
		cells[next >> 16]++;
	}
}

int main(int argc, char **argv)
{
	FILE *hold;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGINT, count);
	signal(SIGUSR1, count);
	hold = argc > 1 ? fopen(argv[1], "w") : NULL;
	if (hold) {
		hold_path = argv[1];
		fprintf(hold, "%d\n", getpid());
		fclose(hold);
	}
	do
		work();
	while (hold && !access(argv[1], F_OK));
	printf("done %d %d\n", interrupts, others);
	return 0;
}
