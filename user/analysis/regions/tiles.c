// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdlib.h>

#include "analysis/regions/tiles.h"
#include "util/alloc.h"
#include "util/map.h"

#define SLOTS_MIN 64

static bool same_key(const struct tile_key *a, const struct tile_key *b)
{
	return a->place == b->place && a->space == b->space &&
	       a->part == b->part && a->object == b->object;
}

static uint32_t *slot_of(const struct tiles *tiles, const struct tile_key *key)
{
	size_t i = mix64(key->place ^ (uint64_t)key->part << 44 ^
			 (uint64_t)key->object << 32 ^
			 key->space * UINT64_C(0x9e3779b97f4a7c15));

	for (;; i++) {
		uint32_t *slot = &tiles->slots[i & (tiles->nr_slots - 1)];

		if (!*slot || same_key(&tiles->list[*slot - 1].key, key))
			return slot;
	}
}

static void add_slots(struct tiles *tiles)
{
	free(tiles->slots);
	tiles->nr_slots = tiles->nr_slots ? 2 * tiles->nr_slots : SLOTS_MIN;
	tiles->slots = xcalloc_table(tiles->nr_slots, sizeof(*tiles->slots));
	for (size_t i = 0; i < tiles->count; i++)
		*slot_of(tiles, &tiles->list[i].key) = i + 1;
}

uint32_t tiles_find(struct tiles *tiles, const struct tile_key *key)
{
	uint32_t *slot;

	if (4 * tiles->count >= tiles->nr_slots)
		add_slots(tiles);
	slot = slot_of(tiles, key);
	if (!*slot) {
		tiles->list = xgrow(tiles->list, &tiles->capacity,
				    tiles->count + 1, sizeof(*tiles->list));
		tiles->list[tiles->count++] = (struct tile){ .key = *key };
		*slot = tiles->count;
	}
	return *slot - 1;
}

static int by_address(const void *a, const void *b)
{
	const struct tile_key *left = a, *right = b;

	if (left->space != right->space)
		return left->space < right->space ? -1 : 1;
	return (left->place > right->place) - (left->place < right->place);
}

void tiles_sort(struct tiles *tiles)
{
	if (tiles->count)
		qsort(tiles->list, tiles->count, sizeof(*tiles->list),
		      by_address);
}

void tiles_free(struct tiles *tiles)
{
	free(tiles->list);
	free(tiles->slots);
}

void usage_add(struct usage *sum, const struct usage *usage)
{
	sum->seen += usage->seen;
	sum->weight += usage->weight;
	sum->reuse_weight += usage->reuse_weight;
	sum->distances += usage->distances;
}
