// SPDX-License-Identifier: GPL-2.0
/* Ranks SIZE bell-shaped keys by buckets and counting, like NPB's IS. */
#include <string.h>

#include "../../bench/kernels/kernel.h"

#define KEY_BITS 18
#define BUCKET_BITS 9
#define NR_KEYS (1 << KEY_BITS)
#define NR_BUCKETS (1 << BUCKET_BITS)

static void distribute(long n, const int *keys, int *by_bucket)
{
	int next[NR_BUCKETS + 1] = { 0 };

	for (long i = 0; i < n; i++)
		next[(keys[i] >> (KEY_BITS - BUCKET_BITS)) + 1]++;
	for (int i = 0; i < NR_BUCKETS; i++)
		next[i + 1] += next[i];
	for (long i = 0; i < n; i++)
		by_bucket[next[keys[i] >> (KEY_BITS - BUCKET_BITS)]++] =
			keys[i];
}

static void rank(long n, const int *keys, int *ranks)
{
	memset(ranks, 0, NR_KEYS * sizeof(*ranks));
	for (long i = 0; i < n; i++)
		ranks[keys[i]]++;
	for (int i = 1; i < NR_KEYS; i++)
		ranks[i] += ranks[i - 1];
}

int main(int argc, char **argv)
{
	long n = number(argc, argv, 1), sum = 0;
	int *keys = zeroed(n, sizeof(*keys));
	int *by_bucket = zeroed(n, sizeof(*by_bucket));
	int *ranks = zeroed(NR_KEYS, sizeof(*ranks));

	for (long i = 0; i < n; i++)
		keys[i] = (uniform() + uniform() + uniform() + uniform()) *
			  NR_KEYS / 4;
	for (long pass = number(argc, argv, 2); pass > 0; pass--) {
		keys[pass % n] = pass % NR_KEYS;
		distribute(n, keys, by_bucket);
		rank(n, by_bucket, ranks);
		sum += ranks[keys[n / 2]];
	}
	printf("%ld\n", sum);
	free(keys);
	free(by_bucket);
	free(ranks);
	return 0;
}
