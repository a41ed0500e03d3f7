// SPDX-License-Identifier: GPL-2.0
/* Fourier transforms of a cube of side SIZE, a power of two, like NPB's FT. */
#include <complex.h>
#include <math.h>

#include "../../bench/kernels/kernel.h"

/* Stockham's transform of @from; returns which of the two holds the result. */
static double complex *transform(long n, const double complex *roots,
				 double complex *from, double complex *to)
{
	for (long width = 1; width < n; width *= 2) {
		double complex *swap = from;

		for (long i = 0; i < n / 2; i++) {
			long base = i & -width;
			double complex a = from[i], b = from[i + n / 2];

			to[i + base] = a + b;
			to[i + base + width] = (a - b) * roots[base];
		}
		from = to;
		to = swap;
	}
	return from;
}

/* Transforms every line whose elements lie @stride apart. */
static void transform_axis(long n, long stride, double complex *cube,
			   const double complex *roots, double complex *scratch)
{
	for (long line = 0; line < n * n; line++) {
		double complex *first =
			cube + line / stride * stride * n + line % stride;
		const double complex *result;

		for (long i = 0; i < n; i++)
			scratch[i] = first[i * stride];
		result = transform(n, roots, scratch, scratch + n);
		for (long i = 0; i < n; i++)
			first[i * stride] = result[i];
	}
}

int main(int argc, char **argv)
{
	long n = number(argc, argv, 1), cells = n * n * n;
	double complex *state = zeroed(cells, sizeof(*state));
	double complex *cube = zeroed(cells, sizeof(*cube));
	double complex *roots = zeroed(3 * n, sizeof(*roots));
	double *decay = zeroed(cells, sizeof(*decay));

	for (long i = 0; i < n; i++)
		roots[i] = cexp(-2 * M_PI * I * i / n);
	for (long i = 0; i < cells; i++) {
		state[i] = uniform();
		decay[i] = 1 - uniform() / 100;
	}
	for (long pass = number(argc, argv, 2); pass > 0; pass--) {
		for (long i = 0; i < cells; i++)
			cube[i] = state[i] *= decay[i];
		for (long stride = 1; stride < cells; stride *= n)
			transform_axis(n, stride, cube, roots, roots + n);
	}
	printf("%g\n", creal(cube[0]));
	free(state);
	free(cube);
	free(roots);
	free(decay);
	return 0;
}
