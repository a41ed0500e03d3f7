/* SPDX-License-Identifier: GPL-2.0 */
/* Kernels are run as "NAME SIZE PASSES" and print a checksum. */
#ifndef KERNEL_H
#define KERNEL_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline long number(int argc, char **argv, int index)
{
	long value = index < argc ? atol(argv[index]) : 0;

	if (value <= 0)
		errx(2, "argument %d must be a positive number", index);
	return value;
}

static inline void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

/* A fixed sequence, so that every run has the same input. */
static inline uint32_t random32(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 32;
}

static inline double uniform(void)
{
	return random32() / 4294967296.0;
}

/* Below @limit, and mostly small: a few items are very popular. */
static inline long skewed(long limit)
{
	double u = uniform();

	return (long)(u * u * u * limit);
}

#endif
