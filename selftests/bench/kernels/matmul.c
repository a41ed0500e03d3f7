// SPDX-License-Identifier: GPL-2.0
/* The product of two dense matrices of SIZE elements each. */
#include <math.h>

#include "kernel.h"

static void matmul(long n, const double *a, const double *b, double *c)
{
	for (long i = 0; i < n; i++)
		for (long k = 0; k < n; k++)
			for (long j = 0; j < n; j++)
				c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int argc, char **argv)
{
	long n = (long)sqrt(number(argc, argv, 1));
	double *a = zeroed(n * n, sizeof(*a));
	double *b = zeroed(n * n, sizeof(*b));
	double *c = zeroed(n * n, sizeof(*c));

	for (long i = 0; i < n * n; i++) {
		a[i] = uniform();
		b[i] = uniform();
	}
	for (long pass = number(argc, argv, 2); pass > 0; pass--)
		matmul(n, a, b, c);
	printf("%g\n", c[n * n / 2]);
	free(a);
	free(b);
	free(c);
	return 0;
}
