// SPDX-License-Identifier: GPL-2.0
/* Breadth-first searches of a graph of SIZE vertices, a few of them hubs. */
#include <string.h>

#include "kernel.h"

#define MAX_DEGREE 24

struct graph {
	long vertices;
	long *start;
	int *neighbour;
};

static void generate(struct graph *graph)
{
	long edge = 0;

	graph->start = zeroed(graph->vertices + 1, sizeof(long));
	graph->neighbour = zeroed(graph->vertices * MAX_DEGREE, sizeof(int));
	for (long vertex = 0; vertex < graph->vertices; vertex++) {
		/* The multiplier scatters the hubs over the array. */
		for (long i = 2 + skewed(MAX_DEGREE - 1); i > 0; i--)
			graph->neighbour[edge++] = skewed(graph->vertices) *
						   2654435761 % graph->vertices;
		graph->start[vertex + 1] = edge;
	}
}

/* Returns the sum of the distances from @source. */
static long search(const struct graph *graph, int source, int *distance,
		   int *queue)
{
	long head = 0, tail = 0, sum = 0;

	memset(distance, -1, graph->vertices * sizeof(*distance));
	distance[source] = 0;
	queue[tail++] = source;
	while (head < tail) {
		int from = queue[head++];

		sum += distance[from];
		for (long i = graph->start[from]; i < graph->start[from + 1];
		     i++) {
			int to = graph->neighbour[i];

			if (distance[to] < 0) {
				distance[to] = distance[from] + 1;
				queue[tail++] = to;
			}
		}
	}
	return sum;
}

int main(int argc, char **argv)
{
	struct graph graph = { .vertices = number(argc, argv, 1) };
	int *distance = zeroed(graph.vertices, sizeof(*distance));
	int *queue = zeroed(graph.vertices, sizeof(*queue));
	long sum = 0;

	generate(&graph);
	for (long pass = number(argc, argv, 2); pass > 0; pass--)
		sum += search(&graph, random32() % graph.vertices, distance,
			      queue);
	printf("%ld\n", sum);
	free(graph.start);
	free(graph.neighbour);
	free(distance);
	free(queue);
	return 0;
}
