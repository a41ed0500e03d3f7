// SPDX-License-Identifier: GPL-2.0
/*
 * The main() of a workload.  From the environment:
 *
 * WORKLOAD_HOLD  a file to create after the first round.  Rounds go on until
 *                it is removed, so a test can attach without racing.
 * WORKLOAD_MS    the CPU time to use after that; 40 by default.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define EXIT_SKIP 77
#define MIN_ROUNDS 2
#define CHURN_WORDS 512

static char **arguments;

bool has_option(const char *word)
{
	for (char **arg = arguments; *arg; arg++)
		if (!strcmp(*arg, word))
			return true;
	return false;
}

const char *argument(void)
{
	require(arguments[0]);
	return arguments[0];
}

__attribute__((noinline)) uint64_t churn(unsigned int steps)
{
	uint64_t table[CHURN_WORDS] = { 0 };
	uint64_t state = 1;

	for (unsigned int i = 0; i < steps; i++) {
		state = state * 6364136223846793005 + table[state >> 55] + 1;
		/* A division keeps the full trace of a run short. */
		state += state / (i + 3);
		table[i % CHURN_WORDS] = state;
	}
	return state;
}

void start_timer(void (*handler)(int), long period_us)
{
	struct itimerval timer = { { 0, period_us }, { 0, period_us } };

	if (handler)
		require(signal(SIGALRM, handler) != SIG_ERR);
	require(!setitimer(ITIMER_REAL, &timer, NULL));
}

void reap(pid_t child)
{
	int status;

	require(child > 0);
	require(waitpid(child, &status, 0) == child);
	require(status == 0);
}

double seconds(clockid_t clock)
{
	struct timespec now;

	require(!clock_gettime(clock, &now));
	return now.tv_sec + now.tv_nsec / 1e9;
}

void skip(const char *reason)
{
	fprintf(stderr, "%s\n", reason);
	_exit(EXIT_SKIP);
}

void failed(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s (errno %d)\n", file, line,
		condition, errno);
	_exit(1);
}

static double to_ms(struct timeval time)
{
	return time.tv_sec * 1e3 + time.tv_usec / 1e3;
}

/*
 * No sampler can see time in the kernel, so that counts for little.  It must
 * count, since only the sum is exact: user time alone can stand still.
 */
static double used_ms(int who)
{
	struct rusage usage;

	require(!getrusage(who, &usage));
	return to_ms(usage.ru_utime) + to_ms(usage.ru_stime) / 10;
}

static double family_ms(void)
{
	return used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN);
}

int main(int argc, char **argv)
{
	const char *hold = getenv("WORKLOAD_HOLD");
	const char *ms = getenv("WORKLOAD_MS");
	uint64_t result;
	double until;

	arguments = argv + (argc > 0);
	result = workload_round(true);
	if (hold) {
		require(!close(creat(hold, 0644)));
		while (!access(hold, F_OK))
			require(workload_round(false) == result);
	}
	until = family_ms() + (ms ? atof(ms) : 40);
	for (int i = 0; i < MIN_ROUNDS || family_ms() < until; i++)
		require(workload_round(false) == result);
	printf("%016" PRIx64 "\n", result);
	return 0;
}
