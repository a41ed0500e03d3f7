// SPDX-License-Identifier: GPL-2.0
/*
 * faults NAME faulty|mended [ROUNDS]: a textbook fault of locality, or its twin,
 * which does the same work without it. Each round is about a million accesses.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL static __attribute__((noinline))
#define MILLION (1 << 20)
#define LINE 64
#define PAGE 4096
#define LINE_WORDS (LINE / sizeof(long))

static int rounds = 4;

/* Written to, as reads of fresh memory all go to one page of zeros. */
static void *allocate(size_t bytes)
{
	char *memory = aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE);

	if (!memory)
		exit(EXIT_FAILURE);
	for (size_t i = 0; i < bytes; i += PAGE)
		((volatile char *)memory)[i] = 0;
	return memory;
}

static inline uint32_t draw(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return *state >> 33;
}

/* A permutation of the numbers below 2 to the @bits. */
static inline uint32_t scramble(uint32_t i, int bits)
{
	uint32_t mask = (1u << bits) - 1;

	i = i * 0x9e3779b1 & mask;
	i ^= i >> bits / 2;
	return i * 0x85ebca6b & mask;
}

KERNEL long columns(bool mended)
{
	const size_t side = 1024;
	const volatile long *matrix = allocate(side * side * sizeof(long));
	size_t outer = mended ? side : 1, inner = mended ? 1 : side;
	long sum = 0;

	for (int round = 0; round < rounds; round++)
		for (size_t i = 0; i < side; i++)
			for (size_t j = 0; j < side; j++)
				sum += matrix[i * outer + j * inner];
	return sum;
}

struct node {
	struct node *next;
	long value;
};

KERNEL long list(bool mended)
{
	const int bits = 19;
	struct node *nodes = allocate(sizeof(*nodes) << bits), *head = NULL;
	long sum = 0;

	for (uint32_t i = 1u << bits; i--;) {
		struct node *node = &nodes[mended ? i : scramble(i, bits)];

		*node = (struct node){ head, i };
		head = node;
	}
	for (int round = 0; round < rounds; round++)
		for (const struct node *node = head; node; node = node->next)
			sum += node->value;
	return sum;
}

struct particle {
	long mass;
	long rest[15];
};

KERNEL long field(bool mended)
{
	const size_t count = MILLION / 4;
	const volatile struct particle *particles =
		allocate(count * sizeof(*particles));
	const volatile long *masses = allocate(count * sizeof(long));
	long sum = 0;

	for (int round = 0; round < 4 * rounds; round++)
		for (size_t i = 0; i < count; i++)
			sum += mended ? masses[i] : particles[i].mass;
	return sum;
}

struct account {
	long balance;
	char notes[592];
};

/* The same fault, with steps as long as the rows of a matrix. */
KERNEL long accounts(bool mended)
{
	const size_t count = MILLION / 32;
	const volatile struct account *all = allocate(count * sizeof(*all));
	const volatile long *balances = allocate(count * sizeof(long));
	long sum = 0;

	for (int round = 0; round < 32 * rounds; round++)
		for (size_t i = 0; i < count; i++)
			sum += mended ? balances[i] : all[i].balance;
	return sum;
}

/* The twin finishes with one part of the table before it goes to the next. */
KERNEL long table(bool mended)
{
	const size_t words = 4 * MILLION, part = mended ? 16384 : words;
	const size_t visits = (size_t)rounds * MILLION / (words / part);
	const volatile long *data = allocate(words * sizeof(long));
	uint64_t state = 1;
	long sum = 0;

	for (size_t start = 0; start < words; start += part)
		for (size_t i = 0; i < visits; i++)
			sum += data[start + (draw(&state) & (part - 1))];
	return sum;
}

/* 1.25 MiB, for a second level of 1 MiB. */
KERNEL long passes(bool mended)
{
	const size_t words = 160 << 10, part = mended ? words / 10 : words;
	const volatile long *data = allocate(words * sizeof(long));
	long sum = 0;

	for (size_t start = 0; start < words; start += part)
		for (int pass = 0; pass < 12 * rounds; pass++)
			for (size_t i = 0; i < part; i++)
				sum += data[start + i];
	return sum;
}

KERNEL long gather(bool mended)
{
	const int bits = 20;
	const volatile long *data = allocate(2 * sizeof(long) << bits);
	uint32_t *indices = allocate(sizeof(*indices) << bits);
	long sum = 0;

	for (uint32_t i = 0; i < 1u << bits; i++)
		indices[i] = mended ? i : scramble(i, bits);
	for (int round = 0; round < rounds; round += 2)
		for (size_t i = 0; i < 1u << bits; i++)
			sum += data[indices[i]];
	return sum;
}

/* One line of each page, and not the same, so that the sets fill evenly. */
KERNEL long pages(bool mended)
{
	const size_t count = 8192, apart = mended ? LINE : PAGE + LINE;
	const volatile char *data = allocate(count * apart);
	uint64_t state = 1;
	long sum = 0;

	for (long i = 0; i < (long)rounds * MILLION; i++)
		sum += data[(draw(&state) & (count - 1)) * apart];
	return sum;
}

KERNEL long rows(bool mended)
{
	const size_t count = 40, length = 4096;
	const size_t apart = mended ? length + LINE_WORDS : length;
	const volatile long *data = allocate(count * apart * sizeof(long));
	long sum = 0;

	for (int round = 0; round < 6 * rounds; round++)
		for (size_t i = 0; i < length; i++)
			for (size_t row = 0; row < count; row++)
				sum += data[row * apart + i];
	return sum;
}

static pthread_barrier_t start;

/* Threads that take turns on one CPU would lose nothing by sharing a line. */
static void keep_to_one_cpu(bool first)
{
	cpu_set_t allowed, one;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int i = 0; i < CPU_SETSIZE; i++) {
		int cpu = first ? i : CPU_SETSIZE - 1 - i;

		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		return;
	}
}

KERNEL void *count(void *counter)
{
	keep_to_one_cpu(pthread_barrier_wait(&start) == 0);
	for (long left = (long)rounds * MILLION / 4; left; left--)
		__atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
	return NULL;
}

KERNEL long counters(bool mended)
{
	static _Alignas(2 * LINE) long counts[4 * LINE_WORDS];
	pthread_t other;

	pthread_barrier_init(&start, NULL, 2);
	if (pthread_create(&other, NULL, count,
			   &counts[mended ? 2 * LINE_WORDS : 1]))
		exit(EXIT_FAILURE);
	count(counts);
	pthread_join(other, NULL);
	return counts[0];
}

/* No fault: a triad over several arrays, or random reads of a small one. */
KERNEL long sound(bool is_small)
{
	volatile long *a = allocate(MILLION * sizeof(long));
	const volatile long *b = allocate(MILLION * sizeof(long));
	const volatile long *c = allocate(MILLION * sizeof(long));
	uint64_t state = 1;

	for (int round = 0; round < rounds; round += 2)
		for (size_t i = 0; i < MILLION; i++)
			if (is_small)
				a[draw(&state) % 16384]++;
			else
				a[i] = b[i] + 3 * c[i];
	return a[0];
}

static long several(bool mended)
{
	return columns(mended) + field(mended) + list(mended) + rows(mended);
}

/* As few look-ups as a shuffle of the table would take, beside a heavier fault. */
static long unequal(bool mended)
{
	long sum = table(mended);

	rounds *= 3;
	return sum + columns(mended);
}

static const struct {
	const char *name;
	long (*run)(bool mended);
} kernels[] = {
	{ "columns", columns },	  { "list", list },
	{ "field", field },	  { "table", table },
	{ "passes", passes },	  { "gather", gather },
	{ "pages", pages },	  { "rows", rows },
	{ "counters", counters }, { "sound", sound },
	{ "several", several },	  { "accounts", accounts },
	{ "unequal", unequal },
};

int main(int argc, char **argv)
{
	if (argc > 3)
		rounds = (int)strtol(argv[3], NULL, 10);
	for (size_t i = 0; argc > 2 && i < sizeof(kernels) / sizeof(*kernels);
	     i++) {
		if (strcmp(argv[1], kernels[i].name) != 0)
			continue;
		printf("%ld\n", kernels[i].run(strcmp(argv[2], "mended") == 0));
		return EXIT_SUCCESS;
	}
	fputs("usage: faults NAME faulty|mended [ROUNDS]\n", stderr);
	return EXIT_FAILURE;
}
