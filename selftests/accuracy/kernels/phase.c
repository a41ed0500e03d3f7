// SPDX-License-Identifier: GPL-2.0
/*
 * A short phase: most of the data, SIZE cache lines, is touched once in under
 * 1% of the run. The rest of the run chases pointers in a smaller ring.
 */
#include "../../bench/kernels/kernel.h"

#define NR_NODES 30000

struct node {
	struct node *next;
	long visits;
	long payload[6];
};

/* Sattolo's shuffle leaves one cycle. */
static void link_ring(struct node *ring)
{
	for (long i = 0; i < NR_NODES; i++)
		ring[i].next = &ring[i];
	for (long i = NR_NODES - 1; i > 0; i--) {
		struct node *other = &ring[random32() % i];
		struct node *next = ring[i].next;

		ring[i].next = other->next;
		other->next = next;
	}
}

int main(int argc, char **argv)
{
	long lines = number(argc, argv, 1);
	volatile struct node *once = zeroed(lines, sizeof(*once));
	struct node *ring = zeroed(NR_NODES, sizeof(*ring)), *node = ring;

	for (long i = 0; i < lines; i++)
		once[i].visits = i;
	link_ring(ring);
	for (long i = number(argc, argv, 2) * NR_NODES; i > 0; i--) {
		node->visits++;
		node = node->next;
	}
	printf("%ld\n", node->visits + once[lines / 2].visits);
	free((void *)once);
	free(ring);
	return 0;
}
