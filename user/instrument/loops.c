// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "instrument/loops.h"
#include "util/alloc.h"
#include "util/order.h"

/* Bounds the work on tangled code, where loops nest as deep as they are many. */
#define MEAN_DEPTH_MAX 32

static uint32_t *new_indices(uint32_t count)
{
	return memset(xcalloc(count, sizeof(uint32_t)), 0xff,
		      count * sizeof(uint32_t));
}

/* Depth first, filling the order from its end. */
static void rank_from(struct loops *loops, uint32_t root, uint32_t *next_edge,
		      uint32_t *unranked)
{
	const struct body *body = loops->body;
	uint32_t *stack = loops->members, depth = 0;

	stack[depth++] = root;
	loops->rank[root] = 0;
	while (depth) {
		uint32_t block = stack[depth - 1];
		const struct edge *edge;

		if (next_edge[block] == NO_INDEX) {
			loops->rank[block] = --*unranked;
			loops->order[*unranked] = block;
			depth--;
			continue;
		}
		edge = &body->edges[next_edge[block]];
		next_edge[block] = edge->next_outgoing;
		if (loops->rank[edge->to] == NO_INDEX) {
			loops->rank[edge->to] = 0;
			stack[depth++] = edge->to;
		}
	}
}

void loops_init(struct loops *loops, const struct body *body)
{
	uint32_t count = body->nr_blocks, *next_edge = new_indices(count);

	*loops = (struct loops){
		.body = body,
		.order = new_indices(count),
		.rank = new_indices(count),
		.innermost = new_indices(count),
		.members = new_indices(count),
		.position = new_indices(count),
		.unvisited = count,
		.budget = (size_t)count * MEAN_DEPTH_MAX,
	};
	for (uint32_t i = 0; i < body->nr_blocks; i++)
		next_edge[i] = body->blocks[i].outgoing;
	for (uint32_t i = 0; i < body->nr_blocks; i++)
		if (loops->rank[i] == NO_INDEX)
			rank_from(loops, i, next_edge, &count);
	free(next_edge);
}

void loops_free(struct loops *loops)
{
	free(loops->order);
	free(loops->rank);
	free(loops->innermost);
	free(loops->members);
	free(loops->position);
}

static void add_member(struct loops *loops, uint32_t block)
{
	if (loops->position[block] != NO_INDEX)
		return;
	loops->position[block] = 0;
	loops->members[loops->nr_members++] = block;
}

/* Whatever comes after @header and leads back to it. False if nothing does. */
static bool gather(struct loops *loops, uint32_t header)
{
	const struct body *body = loops->body;
	bool is_loop = false;

	while (loops->nr_members)
		loops->position[loops->members[--loops->nr_members]] = NO_INDEX;
	add_member(loops, header);
	for (uint32_t i = 0; i < loops->nr_members; i++)
		for (uint32_t edge = body->blocks[loops->members[i]].incoming;
		     edge != NO_INDEX; edge = body->edges[edge].next_incoming) {
			uint32_t from = body->edges[edge].from;

			if (loops->rank[from] >= loops->rank[header]) {
				add_member(loops, from);
				is_loop = true;
			}
		}
	return is_loop;
}

static int compare_ranks(const void *left, const void *right, void *ranks)
{
	uint32_t a = ((uint32_t *)ranks)[*(const uint32_t *)left];
	uint32_t b = ((uint32_t *)ranks)[*(const uint32_t *)right];

	return COMPARE(a, b);
}

bool loops_next(struct loops *loops)
{
	do {
		if (!loops->unvisited)
			return false;
	} while (!gather(loops, loops->order[--loops->unvisited]));
	if (loops->nr_members > loops->budget)
		return false;
	loops->budget -= loops->nr_members;
	qsort_r(loops->members, loops->nr_members, sizeof(*loops->members),
		compare_ranks, loops->rank);
	for (uint32_t i = 0; i < loops->nr_members; i++) {
		uint32_t block = loops->members[i];

		loops->position[block] = i;
		if (loops->innermost[block] == NO_INDEX)
			loops->innermost[block] = loops->members[0];
	}
	return true;
}
