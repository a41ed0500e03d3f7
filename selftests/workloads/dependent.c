// SPDX-License-Identifier: GPL-2.0
/*
 * dependent [ROUNDS]
 *
 * Loops whose dependences and branches are known. Tests find a line by the word
 * in its comment.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define COUNT 4096
#define KERNEL __attribute__((noinline, noclone))

struct node {
	struct node *next;
	long value;
};

static long values[COUNT];
static int order[COUNT];
static struct node nodes[COUNT];
static volatile long rare;

KERNEL static long gather(const long *from, const int *indices, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		long index = indices[i]; /* INDEX */

		sum += from[index]; /* GATHER */
	}
	return sum;
}

KERNEL static long chase(const struct node *node)
{
	long sum = 0;

	while (node) {
		sum += node->value; /* VALUE */
		node = node->next; /* NEXT */
	}
	return sum;
}

KERNEL static long scramble(const long *from, long count)
{
	uint32_t state = 1;
	long sum = 0;

	while (count--) {
		state = state * 1664525 + 1013904223;
		sum += from[state >> 20]; /* COMPUTED */
	}
	return sum;
}

KERNEL static void choose(const int *indices, long count)
{
	for (long i = 0; i < count; i++)
		if (indices[i] % 4 == 0) /* BRANCH */
			rare = i; /* RARE */
}

#ifdef __AVX2__
KERNEL static long gather_lanes(const long *from, const int *indices,
				long count)
{
	__m256i sum = { 0 };

	for (long i = 0; i < count; i += 4) {
		__m128i four = _mm_loadu_si128((const void *)&indices[i]);

		sum += _mm256_i32gather_epi64((const void *)from, four, 8);
	}
	return sum[0];
}
#endif

static void shuffle(void)
{
	for (int i = 0; i < COUNT; i++) {
		int other = rand() % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	for (int i = 0; i + 1 < COUNT; i++)
		nodes[order[i]].next = &nodes[order[i + 1]];
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? atol(argv[1]) : 1, sum = 0;

	shuffle();
	while (rounds--) {
		sum += gather(values, order, COUNT);
#ifdef __AVX2__
		sum += gather_lanes(values, order, COUNT);
#endif
		sum += chase(&nodes[order[0]]);
		sum += scramble(values, COUNT);
		choose(order, COUNT);
		values[0]++;
	}
	printf("%ld\n", sum);
	return 0;
}
