// SPDX-License-Identifier: GPL-2.0
/*
 * grid ORDER SWEEPS: sums an 8 MiB grid by "rows" or by "columns", and sweeps a
 * 4 MiB list so many times. With -DREBUILT it has one more
 * allocation and one more function.
 */
#include <stdlib.h>

#define SIDE 1024
#define LINES 65536
#define STEP 8

static double sum_grid(const volatile double *grid, long across, long down)
{
	double sum = 0;

	for (long i = 0; i < SIDE; i++)
		for (long j = 0; j < SIDE; j++)
			sum += grid[i * down + j * across];
	return sum;
}

static double sweep(const volatile double *list)
{
	double sum = 0;

	for (long i = 0; i < LINES; i++)
		sum += list[i * STEP];
	return sum;
}

#ifdef REBUILT
static void fill(volatile char *extra)
{
	for (long i = 0; i < 3 * LINES; i++)
		extra[i] = 1;
}
#endif

int main(int argc, char **argv)
{
	long across = argc == 3 && *argv[1] == 'c' ? SIDE : 1;
	long sweeps = argc == 3 ? strtol(argv[2], NULL, 10) : 1;
#ifdef REBUILT
	char *extra = malloc(3 * LINES);
#endif
	double *grid = calloc(SIDE * SIDE, sizeof(*grid));
	double *list = calloc(LINES * STEP, sizeof(*list));
	double sum = 0;

#ifdef REBUILT
	fill(extra);
	free(extra);
#endif
	sum += sum_grid(grid, across, SIDE / across);
	while (sweeps--)
		sum += sweep(list);
	free(grid);
	free(list);
	return sum != 0;
}
