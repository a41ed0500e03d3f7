// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "util/map.h"

static struct map_entry *probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t i = mix64(key) & mask;

	while (map->entries[i].value && map->entries[i].key != key)
		i = (i + 1) & mask;
	return &map->entries[i];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].value)
			*probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? probe(map, key)->value : 0;
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	struct map_entry *entry;

	if (2 * map->count >= map->capacity)
		grow(map);
	entry = probe(map, key);
	map->count += !entry->value;
	*entry = (struct map_entry){ key, value };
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
