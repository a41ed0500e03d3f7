// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: kernels NAME COUNT ROUNDS [TRUTH]
 * Runs the function NAME over COUNT indices, ROUNDS times. TRUTH gets the lists
 * "first" and "second" as JSON.
 */
#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define KERNEL static __attribute__((noipa)) double
#define ARGUMENTS                                                              \
	double *a, double *b, const int *first, const int *second, long n
#define THREADS 4
#define STRIDE 1024
#define STRIDED_MAX 4096

double library_gather(const double *data, const int *index, long count);

KERNEL gather(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[first[i]];
	return sum;
}

KERNEL scatter(ARGUMENTS)
{
	for (long i = 0; i < n; i++)
		a[first[i]] = (double)i;
	return 0;
}

KERNEL histogram(ARGUMENTS)
{
	for (long i = 0; i < n; i++)
		((int *)a)[first[i]]++;
	return 0;
}

KERNEL copy(ARGUMENTS)
{
	for (long i = 0; i < n; i++)
		b[second[i]] = a[first[i]];
	return 0;
}

/* The same accesses as copy's, but the store does not use the load. */
KERNEL unrelated(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < n; i++) {
		sum += a[first[i]];
		b[second[i]] = 1;
	}
	return sum;
}

KERNEL two_level(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[second[first[i]]];
	return sum;
}

KERNEL two_level_store(ARGUMENTS)
{
	for (long i = 0; i < n; i++)
		a[second[first[i]]] = 1;
	return 0;
}

KERNEL one_index(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += a[first[i]] * b[first[i]];
	return sum;
}

KERNEL chase(ARGUMENTS)
{
	int at = 0;

	/* b holds one cycle through all its entries. */
	for (long i = 0; i < n; i++)
		at = ((int *)b)[at];
	return at;
}

KERNEL strided(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < STRIDED_MAX; i++)
		sum += a[i * STRIDE];
	return sum;
}

KERNEL two_arrays(ARGUMENTS)
{
	double local[512] = { 0 }, *both[] = { a, local }, sum = 0;

	for (long i = 0; i < n; i++)
		sum += both[second[i] & 1][first[i] % 512];
	return sum;
}

static inline __attribute__((always_inline)) double
secret_lookup(const double *data, int index)
{
	return 3 * data[index]; /* the inlined line */
}

KERNEL inlined(ARGUMENTS)
{
	double sum = 0;

	for (long i = 0; i < n; i++)
		sum += secret_lookup(a, first[i]); /* the calling line */
	return sum;
}

KERNEL library(ARGUMENTS)
{
	return library_gather(a, first, n);
}

__attribute__((target("avx2"))) KERNEL vector(ARGUMENTS)
{
	__m256d sum = _mm256_setzero_pd();

	for (long i = 0; i < n; i += 4) {
		__m128i four = _mm_loadu_si128((const __m128i *)(first + i));

		sum += _mm256_i32gather_pd(a, four, 8); /* the vector line */
	}
	return sum[0] + sum[1] + sum[2] + sum[3];
}

struct part {
	double *a;
	const int *first;
	long n;
	long rounds;
};

static void *run_part(void *argument)
{
	const struct part *part = argument;

	for (long i = 0; i < part->rounds; i++)
		gather(part->a, NULL, part->first, NULL, part->n);
	return NULL;
}

static void run_threads(double *a, const int *first, long n, long rounds)
{
	struct part parts[THREADS];
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		parts[i] = (struct part){ a, first + n / THREADS * i,
					  n / THREADS, rounds };
		pthread_create(&threads[i], NULL, run_part, &parts[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

#define ENTRY(name)                                                            \
	{                                                                      \
#name, name                                                    \
	}

static const struct {
	const char *name;
	double (*run)(ARGUMENTS);
} kernels[] = {
	ENTRY(gather),		ENTRY(scatter),
	ENTRY(histogram),	ENTRY(copy),
	ENTRY(unrelated),	ENTRY(two_level),
	ENTRY(two_level_store), ENTRY(one_index),
	ENTRY(chase),		ENTRY(strided),
	ENTRY(two_arrays),	ENTRY(inlined),
	ENTRY(library),		ENTRY(vector),
};

static int *random_indices(long n, unsigned long seed)
{
	int *index = calloc(n, sizeof(*index));

	for (long i = 0; i < n; i++) {
		seed = seed * 6364136223846793005 + 1442695040888963407;
		index[i] = (int)((seed >> 33) % n);
	}
	return index;
}

static void print_list(FILE *out, const char *before, const int *index, long n)
{
	for (long i = 0; i < n; i++)
		fprintf(out, "%s%d", i ? "," : before, index[i]);
}

/* By Sattolo's shuffle. */
static void make_cycle(int *next, const int *random, long n)
{
	for (long i = 0; i < n; i++)
		next[i] = (int)i;
	for (long i = n - 1; i > 0; i--) {
		int other = random[i] % (int)i, kept = next[i];

		next[i] = next[other];
		next[other] = kept;
	}
}

int main(int argc, char **argv)
{
	long n = argc > 3 ? atol(argv[2]) : 0, rounds = n ? atol(argv[3]) : 0;
	int *first = random_indices(n, 1), *second = random_indices(n, 2);
	double *a = calloc(n + STRIDE * STRIDED_MAX, sizeof(*a));
	double *b = calloc(n, sizeof(*b));
	FILE *truth = argc > 4 ? fopen(argv[4], "w") : NULL;

	if (!n)
		return 2;
	if (truth) {
		print_list(truth, "{\"first\":[", first, n);
		print_list(truth, "],\"second\":[", second, n);
		fputs("]}\n", truth);
		fclose(truth);
	}
	if (!strcmp(argv[1], "chase"))
		make_cycle((int *)b, first, n);
	if (!strcmp(argv[1], "threads"))
		run_threads(a, first, n, rounds);
	for (size_t k = 0; k < sizeof(kernels) / sizeof(*kernels); k++)
		for (long i = strcmp(argv[1], kernels[k].name) ? 0 : rounds; i;
		     i--)
			kernels[k].run(a, b, first, second, n);
	return 0;
}
