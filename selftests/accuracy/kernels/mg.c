// SPDX-License-Identifier: GPL-2.0
/* Multigrid V-cycles on a cube of side SIZE, a power of two, like NPB's MG. */
#include <string.h>

#include "../../bench/kernels/kernel.h"

#define COARSEST 4

#define for_each_cell(n)                                                       \
	for (long z = 1; z < (n); z++)                                         \
		for (long y = 1; y < (n); y++)                                 \
			for (long x = 1; x < (n); x++)

struct grid {
	long n;
	double *solution;
	double *source;
	double *residual;
	struct grid *coarser;
};

static long at(long n, long z, long y, long x)
{
	return (z * (n + 1) + y) * (n + 1) + x;
}

static long cells(long n)
{
	return at(n, n, n, n) + 1;
}

static struct grid *new_grid(long n)
{
	struct grid *grid = zeroed(1, sizeof(*grid));

	grid->n = n;
	grid->solution = zeroed(cells(n), sizeof(double));
	grid->source = zeroed(cells(n), sizeof(double));
	grid->residual = zeroed(cells(n), sizeof(double));
	grid->coarser = n > COARSEST ? new_grid(n / 2) : NULL;
	return grid;
}

static double around(const double *cell, long n)
{
	long row = n + 1, plane = row * row;

	return cell[-1] + cell[1] + cell[-row] + cell[row] + cell[-plane] +
	       cell[plane];
}

static void smooth(const struct grid *grid)
{
	long n = grid->n;

	for_each_cell(n)
	{
		long i = at(n, z, y, x);

		grid->solution[i] =
			(grid->source[i] + around(&grid->solution[i], n)) / 6;
	}
}

static void restrict_residual(const struct grid *grid)
{
	long n = grid->n;

	for_each_cell(n)
	{
		long i = at(n, z, y, x);

		grid->residual[i] = grid->source[i] - 6 * grid->solution[i] +
				    around(&grid->solution[i], n);
	}
	for_each_cell(n / 2)
	{
		double *fine = &grid->residual[at(n, 2 * z, 2 * y, 2 * x)];

		grid->coarser->source[at(n / 2, z, y, x)] =
			*fine + around(fine, n) / 6;
	}
}

static void cycle(const struct grid *grid)
{
	long n = grid->n;
	double *coarse;

	smooth(grid);
	if (!grid->coarser)
		return;
	coarse = grid->coarser->solution;
	restrict_residual(grid);
	memset(coarse, 0, cells(n / 2) * sizeof(*coarse));
	cycle(grid->coarser);
	for_each_cell(n) grid->solution[at(n, z, y, x)] +=
		coarse[at(n / 2, z / 2, y / 2, x / 2)];
	smooth(grid);
}

int main(int argc, char **argv)
{
	long n = number(argc, argv, 1);
	struct grid *grid = new_grid(n);

	for_each_cell(n) grid->source[at(n, z, y, x)] = uniform();
	for (long pass = number(argc, argv, 2); pass > 0; pass--)
		cycle(grid);
	printf("%g\n", grid->solution[cells(n) / 2]);
	return 0;
}
