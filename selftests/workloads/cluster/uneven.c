// SPDX-License-Identifier: GPL-2.0
/* A rank without MPI: it sweeps an array, or with an argument probes it. */
#include <stdint.h>
#include <stdlib.h>

#define CELLS (1 << 15)
#define STEPS (1L << 19)

static volatile struct {
	long steps;
	long sum;
} totals;

static __attribute__((noinline)) void sweep(volatile long *cells)
{
	for (long i = 0; i < STEPS; i++)
		cells[i % CELLS]++;
}

static __attribute__((noinline)) void probe(volatile long *cells)
{
	for (uint64_t i = 0, state = 1; i < STEPS; i++) {
		state = state * 6364136223846793005 + 1;
		cells[(state >> 32) % CELLS]++;
	}
}

int main(int argc, char **argv)
{
	long *cells = calloc(CELLS, sizeof(*cells));

	if (!cells)
		return 1;
	if (argc > 1 && *argv[1])
		probe(cells);
	else
		sweep(cells);
	for (long i = 0; i < CELLS; i++) {
		totals.steps++;
		totals.sum += cells[i];
	}
	free(cells);
	return totals.sum != STEPS;
}
