// SPDX-License-Identifier: GPL-2.0
/* Sparse data: sweeps over two fields of SIZE records of five cache lines. */
#include "../../bench/kernels/kernel.h"

struct record {
	double position;
	double speed;
	char unused[304];
};

int main(int argc, char **argv)
{
	long n = number(argc, argv, 1);
	struct record *records = zeroed(n, sizeof(*records));

	for (long i = 0; i < n; i++)
		records[i].speed = uniform();
	for (long pass = number(argc, argv, 2); pass > 0; pass--)
		for (long i = 0; i < n; i++)
			records[i].position += records[i].speed;
	printf("%g\n", records[n / 2].position);
	free(records);
	return 0;
}
