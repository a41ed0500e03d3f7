// SPDX-License-Identifier: GPL-2.0
/* Structures in each kind of storage. Every field gets its own count of uses. */
#include <stdio.h>
#include <stdlib.h>

#define N 1000
#define APART __attribute__((noinline))

struct particle {
	double x;
	int id;
	struct {
		short cold;
		float mass;
	} inner;
	long never;
};

typedef struct link {
	long key;
	char padding[24];
	struct link *next;
} link_t;

/* Bytes follow it in its block, and must not pass for more headers. */
struct header {
	long length;
	long flags;
};

struct bag {
	long count;
	long items[];
};

struct particle table[N]; /* table */
volatile int n = N;

static APART void *allocate(size_t size)
{
	void *block = malloc(size); /* wrapped */

	if (!block)
		abort();
	return block;
}

APART void place(struct particle *particles, int count)
{
	for (int i = 0; i < count; i++) {
		particles[i].x = i;
		particles[i].inner.mass = 2;
	}
}

APART double weigh(const struct particle *particles, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += particles[i].inner.mass;
	return sum;
}

APART link_t *chain(int count)
{
	link_t *head = NULL;

	for (int i = 0; i < count; i++) {
		link_t *link = malloc(sizeof(*link)); /* links */

		link->key = i;
		link->next = head;
		head = link;
	}
	return head;
}

APART long walk(const link_t *link)
{
	long length = 0;

	for (; link; link = link->next)
		length++;
	return length;
}

APART void fill_payload(struct header *header, int count)
{
	volatile long *payload = (long *)(header + 1);

	header->length = count;
	for (int i = 0; i < count; i++)
		payload[i] = i;
}

APART void fill_bag(struct bag *bag, int count)
{
	bag->count = count;
	for (int i = 0; i < count; i++)
		bag->items[i] = i;
}

int main(void)
{
	struct particle *particles = malloc(n * sizeof(*particles)); /* array */
	struct header *header = allocate(16 + n * sizeof(long)); /* header */
	struct bag *bag = allocate(8 + n * sizeof(long)); /* bag */
	link_t *links = chain(n);
	double sum = 0;

	place(particles, n);
	place(table, n);
	for (int round = 0; round < 3; round++)
		sum += weigh(particles, n) + (double)walk(links + n - N);
	for (int i = 0, count = n; i < count; i++)
		particles[i].id = i;
	sum += weigh(table, n);
	fill_payload(header, n);
	fill_bag(bag, n);
	printf("%g\n", sum + (double)bag->items[n - 1]);
	free(particles);
	return 0;
}
