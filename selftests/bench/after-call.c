// SPDX-License-Identifier: GPL-2.0
/*
 * after-call STEPS ROUNDS [SLEEP_US]
 *
 * Each round makes a system call, which sleeps if SLEEP_US is given. Then come
 * STEPS of a loop in one function, and three times as many in another.
 */
#include <unistd.h>

#include "kernels/kernel.h"

#define WORDS 512
#define MULTIPLIER 6364136223846793005

static volatile uint64_t words[WORDS];

/* Not one inline function, which the report would name instead. */
#define DEFINE_LOOP(name, increment)                                           \
	static __attribute__((noinline)) void name(long steps)                 \
	{                                                                      \
		uint64_t state = 1;                                            \
                                                                               \
		for (long i = 0; i < steps; i++) {                             \
			state = state * MULTIPLIER + words[state >> 55] +      \
				(increment);                                   \
			words[i % WORDS] = state;                              \
		}                                                              \
	}

/* They differ, or the compiler would make them one. */
DEFINE_LOOP(first_quarter, 1)
DEFINE_LOOP(the_rest, 3)

int main(int argc, char **argv)
{
	long steps = number(argc, argv, 1);
	long rounds = number(argc, argv, 2);
	long sleep_us = argc > 3 ? number(argc, argv, 3) : 0;

	while (rounds--) {
		if (sleep_us)
			usleep(sleep_us);
		else
			getppid();
		first_quarter(steps);
		the_rest(3 * steps);
	}
	return 0;
}
