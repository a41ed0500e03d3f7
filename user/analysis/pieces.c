// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/distance.h"
#include "analysis/pieces.h"

static int by_thread(const void *a, const void *b)
{
	const struct sample *left = *(struct sample *const *)a;
	const struct sample *right = *(struct sample *const *)b;

	if (left->thread != right->thread)
		return left->thread < right->thread ? -1 : 1;
	return (left > right) - (left < right);
}

static void measure(struct lru_stack *stack, struct sample **from,
		    struct sample **end, struct pile *pile)
{
	lru_stack_clear(stack);
	for (; from < end; from++) {
		struct sample *sample = *from;
		uint32_t *distance =
			pile_take(pile, sample->count * sizeof(*distance));

		lru_stack_touch(stack, sample->addr, sample->count, distance);
		sample->distance = distance;
	}
}

static struct piece *describe(struct lru_stack *stack, struct sample **from,
			      struct sample **end, struct pile *pile)
{
	struct piece *piece = pile_take(pile, sizeof(*piece));
	size_t count = lru_stack_count(stack);

	*piece = (struct piece){
		.last_sample = end[-1],
		.addr = pile_take(pile, count * sizeof(*piece->addr)),
		.rank = pile_take(pile, count * sizeof(*piece->rank)),
		.distance = pile_take(pile, count * sizeof(*piece->distance)),
		.place = pile_take(pile, count * sizeof(*piece->place)),
	};
	for (; from < end; from++) {
		const struct sample *sample = *from;
		uint32_t *distance = (uint32_t *)sample->distance;

		for (uint32_t i = next_cold(distance, 0, sample->count);
		     i < sample->count;
		     i = next_cold(distance, i + 1, sample->count)) {
			piece->addr[piece->count] = sample->addr[i];
			piece->place[piece->count++] = &distance[i];
		}
	}
	lru_stack_rank(stack, piece->addr, count, piece->rank);
	return piece;
}

struct piece *pieces_measure(struct sample **samples, size_t count,
			     unsigned int block_shift, struct pile *pile)
{
	static const uint32_t cold = DISTANCE_COLD;
	struct lru_stack *stack = lru_stack_new(block_shift);
	struct sample **last = samples + count, **end;
	struct piece *first = NULL, **link = &first;

	qsort(samples, count, sizeof(void *), by_thread);
	for (struct sample **from = samples; from < last; from = end) {
		bool is_latest, is_whole;

		end = from + 1;
		while (end < last && (*end)->stretch == (*from)->stretch)
			end++;
		is_latest = end == last || (*end)->thread != (*from)->thread;
		is_whole = !is_latest && !(*from)->window->continues;
		if (is_whole && end == from + 1 && (*from)->count == 1) {
			(*from)->distance = &cold;
			continue;
		}
		measure(stack, from, end, pile);
		if (is_whole)
			continue;
		*link = describe(stack, from, end, pile);
		(*link)->is_latest = is_latest;
		link = &(*link)->next;
	}
	lru_stack_free(stack);
	return first;
}
