// SPDX-License-Identifier: GPL-2.0
/* A shared library.  Each FACTOR gives other code of the same size. */
#include <stdint.h>

#define NR_WORDS 256

static __thread uint64_t words[NR_WORDS];

uint64_t library_work(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < NR_WORDS; i++)
		words[i] = i;
	for (int i = 0; i < 100000; i++)
		sum = sum * FACTOR + words[(sum + i) % NR_WORDS];
	return sum;
}
