// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a stage for each letter of its argument, of 600,000 accesses:
 * s sweeps, g gathers, w loops over 500 words, and m does all three in turns.
 */
#include <stddef.h>
#include <stdint.h>

#define ACCESSES 600000
#define WORDS 500
#define CELLS (1 << 17)

static volatile uint64_t words[WORDS], cells[CELLS];

static __attribute__((noinline)) void sweep(size_t count)
{
	for (size_t i = 0; i < count; i++)
		cells[i % CELLS] = i;
}

static __attribute__((noinline)) void gather(size_t count)
{
	uint64_t state = 1;

	while (count--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		(void)cells[(state >> 33) % CELLS];
	}
}

static __attribute__((noinline)) void loop(size_t count)
{
	for (size_t i = 0; i < count; i++)
		(void)words[i % WORDS];
}

int main(int argc, char **argv)
{
	for (const char *stage = argc > 1 ? argv[1] : ""; *stage; stage++) {
		int turns = *stage == 'm' ? 300 : 1;

		for (int i = 0; i < turns; i++) {
			if (*stage == 's' || *stage == 'm')
				sweep(ACCESSES / turns);
			if (*stage == 'g' || *stage == 'm')
				gather(ACCESSES / turns);
			if (*stage == 'w' || *stage == 'm')
				loop(ACCESSES / turns);
		}
	}
	return 0;
}
