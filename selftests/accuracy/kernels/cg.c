// SPDX-License-Identifier: GPL-2.0
/* Conjugate gradients on a random sparse matrix of SIZE rows, like NPB's CG. */
#include "../../bench/kernels/kernel.h"

#define PER_ROW 24

static void multiply(long n, const int *column, const double *value,
		     const double *x, double *y)
{
	for (long row = 0; row < n; row++) {
		double sum = 2 * PER_ROW * x[row];

		for (long i = row * PER_ROW; i < (row + 1) * PER_ROW; i++)
			sum += value[i] * x[column[i]];
		y[row] = sum;
	}
}

static double dot(long n, const double *x, const double *y)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += x[i] * y[i];
	return sum;
}

static void combine(long n, double *to, const double *x, double factor,
		    const double *y)
{
	for (long i = 0; i < n; i++)
		to[i] = x[i] + factor * y[i];
}

int main(int argc, char **argv)
{
	long n = number(argc, argv, 1);
	int *column = zeroed(n * PER_ROW, sizeof(*column));
	double *value = zeroed(n * PER_ROW, sizeof(*value));
	double *x = zeroed(4 * n, sizeof(*x));
	double *r = x + n, *p = r + n, *q = p + n;
	double rho;

	for (long i = 0; i < n * PER_ROW; i++) {
		column[i] = random32() % n;
		value[i] = uniform();
	}
	for (long i = 0; i < n; i++)
		p[i] = r[i] = uniform();
	rho = dot(n, r, r);
	for (long pass = number(argc, argv, 2); pass > 0; pass--) {
		double alpha, before = rho;

		multiply(n, column, value, p, q);
		alpha = rho / dot(n, p, q);
		combine(n, x, x, alpha, p);
		combine(n, r, r, -alpha, q);
		rho = dot(n, r, r);
		combine(n, p, r, rho / before, p);
	}
	printf("%g\n", dot(n, x, x));
	free(column);
	free(value);
	free(x);
	return 0;
}
