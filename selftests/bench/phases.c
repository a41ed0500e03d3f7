// SPDX-License-Identifier: GPL-2.0
/*
 * phases loop|calls DELAY ROUNDS
 *
 * Alternates a fast and a slow phase that make equally many accesses, and
 * prints how many times longer the slow one took.  DELAY is the arithmetic
 * between the slow phase's accesses.
 */
#include <string.h>
#include <time.h>

#include "kernels/kernel.h"

#define ACCESSES 1500000
#define WORDS 2048
#define ACCESSES_A_CALL 3 /* call, load and return */

#define separate __attribute__((noinline))

static volatile uint64_t words[WORDS];

static separate uint64_t fast_loop(void)
{
	uint64_t sum = 0;

	for (unsigned long i = 0; i < ACCESSES; i++)
		sum += words[i % WORDS];
	return sum;
}

static separate uint64_t fast_leaf(unsigned long i)
{
	return words[i % WORDS];
}

static separate uint64_t fast_calls(void)
{
	uint64_t sum = 0;

	for (unsigned long i = 0; i < ACCESSES / ACCESSES_A_CALL; i++)
		sum += fast_leaf(i);
	return sum;
}

static separate uint64_t slow_loop(long delay)
{
	uint64_t state = 1;

	for (long i = 0; i < ACCESSES; i++) {
		state += words[state % WORDS];
		for (long j = 0; j < delay; j++)
			state = state * state + 1;
	}
	return state;
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	long delay = number(argc, argv, 2);
	long rounds = number(argc, argv, 3);
	uint64_t (*fast)(void) =
		strcmp(argv[1], "calls") ? fast_loop : fast_calls;
	double fast_seconds = 0, slow_seconds = 0;

	for (int i = 0; i < WORDS; i++)
		words[i] = random32();
	while (rounds--) {
		double start = cpu_seconds(), middle;

		fast();
		middle = cpu_seconds();
		slow_loop(delay);
		fast_seconds += middle - start;
		slow_seconds += cpu_seconds() - middle;
	}
	printf("%.1f\n", slow_seconds / fast_seconds);
	return 0;
}
