// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "util/map.h"

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->entries = xcalloc_table(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*map_probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	struct map_entry *entry;

	if (2 * map->count >= map->capacity)
		grow(map);
	entry = map_probe(map, key);
	map->count += !entry->value;
	*entry = (struct map_entry){ key, value };
}

void map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, hole;

	if (!map_get(map, key))
		return;
	hole = map_probe(map, key) - map->entries;
	/* No entry may be left with a hole between it and its home. */
	for (size_t i = (hole + 1) & mask; map->entries[i].value;
	     i = (i + 1) & mask) {
		size_t home = map_home(map, map->entries[i].key);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole] = (struct map_entry){ 0 };
	map->count--;
}

void map_clear(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

void map_free_values(struct map *map)
{
	for (size_t i = 0; i < map->capacity; i++)
		free((void *)map->entries[i].value);
	map_clear(map);
}
