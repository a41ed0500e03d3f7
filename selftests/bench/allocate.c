// SPDX-License-Identifier: GPL-2.0
/*
 * allocate COUNT STEPS
 *
 * Replaces a random one of 4,096 blocks COUNT times, with STEPS of hashing into
 * the new block after each. Prints its own CPU time to stderr.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LIVE 4096

static __attribute__((noinline)) uint64_t *make(size_t words)
{
	uint64_t *block = malloc(words * sizeof(*block));

	if (!block)
		abort();
	return block;
}

int main(int argc, char **argv)
{
	static uint64_t *blocks[LIVE];
	uint64_t state = 1;
	long count, steps;

	if (argc != 3)
		return 2;
	count = atol(argv[1]);
	steps = atol(argv[2]);
	for (long i = 0; i < count; i++) {
		uint64_t **slot = &blocks[state >> 52];

		free(*slot);
		*slot = make(4 + (state >> 40) % 28);
		for (long step = 0; step < steps; step++) {
			state = (state ^ state >> 29) * 6364136223846793005 + 1;
			((volatile uint64_t *)*slot)[step % 4] = state;
		}
	}
	printf("%lu\n", (unsigned long)state);
	fprintf(stderr, "own %f\n", (double)clock() / CLOCKS_PER_SEC);
	return 0;
}
