/* SPDX-License-Identifier: GPL-2.0 */
/* Sums of accesses for each piece of an address space and each of its users. */
#ifndef ANALYSIS_REGIONS_TILES_H
#define ANALYSIS_REGIONS_TILES_H

#include <stddef.h>
#include <stdint.h>

/* A page is this many blocks, so that one word tells which were touched. */
#define PAGE_BLOCKS_SHIFT 6
#define PAGE_BLOCKS (1 << PAGE_BLOCKS_SHIFT)

struct usage {
	uint64_t seen;
	double weight;
	double reuse_weight; /* of the accesses that have a distance */
	double distances; /* weighted */
};

struct tile_key {
	uint64_t place;
	uint32_t space;
	uint32_t part; /* a function, or an interval of time */
	uint32_t object;
};

struct tile {
	struct tile_key key;
	uint64_t blocks;
	/* Accesses of one weight that are still to be added to the usage. */
	uint64_t count;
	uint64_t reuses;
	uint64_t distances;
	struct usage usage;
};

/* All zero is empty. */
struct tiles {
	struct tile *list;
	size_t count;
	size_t capacity;
	uint32_t *slots; /* an index into the list, plus one */
	size_t nr_slots;
};

/* Its index in the list, where it is added if it is new. */
uint32_t tiles_find(struct tiles *tiles, const struct tile_key *key);
/* By space and place. Nothing can be found afterwards. */
void tiles_sort(struct tiles *tiles);
void tiles_free(struct tiles *tiles);

void usage_add(struct usage *sum, const struct usage *usage);

#endif
