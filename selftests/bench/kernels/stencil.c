// SPDX-License-Identifier: GPL-2.0
/* Heat diffusion by a seven-point stencil, on a cube of SIZE cells. */
#include <math.h>

#include "kernel.h"

static void stencil(long n, const double *from, double *to)
{
	for (long z = 1; z < n - 1; z++) {
		for (long y = 1; y < n - 1; y++) {
			for (long x = 1; x < n - 1; x++) {
				long i = (z * n + y) * n + x;

				to[i] = 0.4 * from[i] +
					0.1 * (from[i - 1] + from[i + 1] +
					       from[i - n] + from[i + n] +
					       from[i - n * n] +
					       from[i + n * n]);
			}
		}
	}
}

int main(int argc, char **argv)
{
	long n = lround(cbrt(number(argc, argv, 1)));
	double *even = zeroed(n * n * n, sizeof(*even));
	double *odd = zeroed(n * n * n, sizeof(*odd));

	for (long i = 0; i < n * n * n; i++)
		even[i] = odd[i] = uniform();
	for (long pass = number(argc, argv, 2); pass > 0; pass--) {
		stencil(n, even, odd);
		stencil(n, odd, even);
	}
	printf("%g\n", even[(n / 2) * (n * n + n + 1)]);
	free(even);
	free(odd);
	return 0;
}
