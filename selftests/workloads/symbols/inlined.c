// SPDX-License-Identifier: GPL-2.0
/* Inlined calls two deep, a cold part, a clone, and a hidden neighbour. */
#include <stdio.h>
#include <stdlib.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define APART __attribute__((noinline))

volatile long cells[1000];

ALWAYS_INLINE long fetch(int index)
{
	return cells[index % 1000]; /* the load */
}

ALWAYS_INLINE long fetch_pair(int index)
{
	long first = fetch(index);

	return first * fetch(index + 7);
}

APART long exported(int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++)
		sum += fetch_pair(i);
	if (sum < 0) {
		fprintf(stderr, "negative: %ld\n", sum);
		abort();
	}
	return sum;
}

static APART long hidden(int count, int step)
{
	long sum = 0;

	for (int i = 0; i < count; i += step)
		sum += fetch(i);
	return sum;
}

int main(int argc, char **argv)
{
	(void)argv;
	printf("%ld\n", exported(argc * 100000) + hidden(argc * 100000, 3));
	return 0;
}
