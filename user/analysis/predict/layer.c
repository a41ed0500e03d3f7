// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/predict/layer.h"
#include "util/alloc.h"
#include "util/order.h"

#define BACKLOG_MIN 1024

void layer_paint(struct layer *layer, uint64_t start, uint64_t end,
		 double value)
{
	if (start >= end || !(value > 0))
		return;
	if (layer->count >= 2 * layer->nr_flat + BACKLOG_MIN)
		layer_flatten(layer);
	layer->patches = xgrow(layer->patches, &layer->capacity,
			       layer->count + 1, sizeof(*layer->patches));
	layer->patches[layer->count++] = (struct patch){ start, end, value, 0 };
}

static void append(struct layer *flat, struct patch patch)
{
	struct patch *last = &flat->patches[flat->count ? flat->count - 1 : 0];

	if (flat->count && last->end == patch.start &&
	    last->value == patch.value) {
		last->end = patch.end;
		return;
	}
	patch.before = 0;
	if (flat->count)
		patch.before = last->before +
			       last->value * (double)(last->end - last->start);
	flat->patches[flat->count++] = patch;
}

/* Moves the next stretch over which neither flat layer changes to @both. */
static void merge_step(struct layer *both, struct patch *left,
		       struct patch *right)
{
	struct patch *first = left->start <= right->start ? left : right;
	struct patch *other = first == left ? right : left;
	struct patch next = *first;

	if (other->start > first->start) {
		next.end = other->start < next.end ? other->start : next.end;
	} else {
		next.end = other->end < next.end ? other->end : next.end;
		next.value =
			other->value > next.value ? other->value : next.value;
		other->start = next.end;
	}
	first->start = next.end;
	append(both, next);
}

/* Frees both. */
static struct layer merge(struct layer left, struct layer right)
{
	struct layer both = { .capacity = 2 * (left.count + right.count) };
	size_t i = 0, j = 0;

	both.patches = xcalloc(both.capacity, sizeof(*both.patches));
	while (i < left.count && j < right.count) {
		merge_step(&both, &left.patches[i], &right.patches[j]);
		i += left.patches[i].start == left.patches[i].end;
		j += right.patches[j].start == right.patches[j].end;
	}
	while (i < left.count)
		append(&both, left.patches[i++]);
	while (j < right.count)
		append(&both, right.patches[j++]);
	free(left.patches);
	free(right.patches);
	return both;
}

static struct layer flat_copy(const struct patch *patches, size_t count)
{
	struct layer one = { .capacity = 1 };

	if (count > 1)
		return merge(flat_copy(patches, count / 2),
			     flat_copy(patches + count / 2, count - count / 2));
	one.patches = xcalloc(1, sizeof(*patches));
	append(&one, *patches);
	return one;
}

void layer_flatten(struct layer *layer)
{
	struct patch *old = layer->patches;

	if (layer->count == layer->nr_flat)
		return;
	*layer = flat_copy(old, layer->count);
	layer->nr_flat = layer->count;
	free(old);
}

static double sum_below(const struct layer *layer, uint64_t block)
{
	size_t low =
		FIRST_WHERE(i, layer->count, layer->patches[i].start >= block);
	const struct patch *patch;

	if (!low)
		return 0;
	patch = &layer->patches[low - 1];
	block = block < patch->end ? block : patch->end;
	return patch->before + patch->value * (double)(block - patch->start);
}

double layer_sum(const struct layer *layer, uint64_t start, uint64_t end)
{
	return sum_below(layer, end) - sum_below(layer, start);
}
