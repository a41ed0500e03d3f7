/* SPDX-License-Identifier: GPL-2.0 */
/* An open-addressed map from 64-bit keys to values that are not zero. */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key;
	uint64_t value;
};

/* All zero is an empty map. */
struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

/* Spreads the bits of @key: also serves as a seeded random number. */
static inline uint64_t mix64(uint64_t key)
{
	key = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	key = (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return key ^ key >> 32;
}

/* Four keys in a row, as of neighbouring blocks, lie close together. */
static inline size_t map_home(const struct map *map, uint64_t key)
{
	return (mix64(key / 4) + key % 4) & (map->capacity - 1);
}

/* Starts to load what a look-up of @key will need. */
static inline void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->capacity)
		__builtin_prefetch(&map->entries[map_home(map, key)]);
}

/* The entry of @key, or where it would go. The map must have a capacity. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
	size_t i = map_home(map, key);

	while (map->entries[i].value && map->entries[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->entries[i];
}

/* Returns 0 for a key that is absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? map_probe(map, key)->value : 0;
}

void map_put(struct map *map, uint64_t key, uint64_t value);
void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);
/* The same for a map whose values are pointers from malloc(). */
void map_free_values(struct map *map);

/* Numbers keys from 0, in the order in which they first come. The map has 1 more. */
static inline size_t map_number(struct map *map, uint64_t key)
{
	uint64_t found = map_get(map, key);

	if (found)
		return found - 1;
	map_put(map, key, map->count + 1);
	return map->count - 1;
}

#endif
