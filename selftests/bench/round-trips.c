// SPDX-License-Identifier: GPL-2.0
/*
 * round-trips futex|ptrace COUNT MICROSECONDS
 *
 * Prints the microseconds of CPU time that two processes need for one question
 * and its answer, when there is nothing to work out. Between questions the one
 * that asks is busy for MICROSECONDS, so that the other's CPU falls asleep.
 */
#include <err.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <elf.h>
#include <time.h>
#include <unistd.h>

struct shared {
	int is_asking;
	double asker_us;
};

static double cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void set(int *word, int value)
{
	__atomic_store_n(word, value, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL);
}

static void await(int *word, int value)
{
	while (__atomic_load_n(word, __ATOMIC_SEQ_CST) != value)
		syscall(SYS_futex, word, FUTEX_WAIT, !value, NULL);
}

static void ask(struct shared *shared, bool by_stop, double busy_us)
{
	double start = cpu_us(), now;

	while ((now = cpu_us()) < start + busy_us)
		;
	if (by_stop) {
		kill(getpid(), SIGURG);
	} else {
		set(&shared->is_asking, 1);
		await(&shared->is_asking, 0);
	}
	shared->asker_us += cpu_us() - now;
}

static void answer(struct shared *shared, bool by_stop, pid_t asker)
{
	long words[64];
	struct iovec regs = { words, sizeof(words) };

	if (!by_stop) {
		await(&shared->is_asking, 1);
		set(&shared->is_asking, 0);
	} else if (waitpid(asker, NULL, 0) < 0 ||
		   ptrace(PTRACE_GETREGSET, asker, NT_PRSTATUS, &regs) ||
		   ptrace(PTRACE_SETREGSET, asker, NT_PRSTATUS, &regs) ||
		   ptrace(PTRACE_CONT, asker, NULL, NULL)) {
		err(1, "ptrace");
	}
}

int main(int argc, char **argv)
{
	struct shared *shared =
		mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	double start_us, answerer_us;
	bool by_stop;
	pid_t asker;

	if (count <= 0)
		errx(2, "usage: round-trips futex|ptrace COUNT MICROSECONDS");
	by_stop = !strcmp(argv[1], "ptrace");
	asker = shared == MAP_FAILED ? -1 : fork();
	if (asker < 0)
		err(1, "start a process");
	if (!asker) {
		if (by_stop && ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			err(1, "ptrace");
		while (count--)
			ask(shared, by_stop, strtod(argv[3], NULL));
		return 0;
	}
	start_us = cpu_us();
	for (long i = 0; i < count; i++)
		answer(shared, by_stop, asker);
	answerer_us = cpu_us() - start_us;
	wait(NULL);
	printf("%.1f\n", (answerer_us + shared->asker_us) / (double)count);
	return 0;
}
