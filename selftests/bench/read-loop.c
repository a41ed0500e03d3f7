// SPDX-License-Identifier: GPL-2.0
/*
 * read-loop BYTES
 *
 * Prints the MB/s of the best of ten plain passes over an array in huge pages.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define HUGE_PAGE (2 << 20)
#define PASSES 10

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	size_t bytes = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
	uint64_t *array = aligned_alloc(HUGE_PAGE, bytes);
	size_t count = bytes / sizeof(*array);
	double best = 1e9;

	if (!count || !array)
		errx(2, "usage: read-loop BYTES");
	madvise(array, bytes, MADV_HUGEPAGE);
	for (size_t i = 0; i < count; i++)
		array[i] = i;
	for (int pass = 0; pass < PASSES; pass++) {
		double start = now(), seconds;
		uint64_t sum = 0;

		for (size_t i = 0; i < count; i++)
			sum += array[i];
		if (sum != count * (count - 1) / 2)
			errx(1, "wrong sum");
		seconds = now() - start;
		best = seconds < best ? seconds : best;
	}
	printf("%.0f\n", bytes / best / 1e6);
	return 0;
}
