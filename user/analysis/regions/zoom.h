/* SPDX-License-Identifier: GPL-2.0 */
/* The location tree: hot ranges of addresses, and the hot ranges in those. */
#ifndef ANALYSIS_REGIONS_ZOOM_H
#define ANALYSIS_REGIONS_ZOOM_H

#include <stdbool.h>

#include "analysis/regions/tiles.h"

#define NO_PARENT SIZE_MAX

struct page {
	uint64_t place;
	uint32_t space;
	uint32_t object; /* the one with most of its accesses */
	uint64_t blocks;
	double weight;
	size_t first_tile;
};

/* The pages from first up to, but without, end. */
struct span {
	size_t first;
	size_t end;
	double weight;
};

struct region {
	struct span span;
	size_t parent;
	unsigned int depth;
	bool is_leaf;
};

struct atlas {
	const struct tiles *tiles;
	struct page *pages; /* by address, and one more that ends the tiles */
	size_t nr_pages;
	struct region *regions; /* each before its children, hotter first */
	size_t nr_regions;
	size_t capacity;
	double weight;
	double hot_weight; /* the least that makes a region */
};

/* What the tiles of a span add up to. */
struct contents {
	struct usage usage;
	uint64_t first_block;
	uint64_t last_block;
	uint64_t nr_blocks;
	/* The two with most of the accesses. */
	uint32_t object;
	uint32_t function;
	double object_weight;
	double function_weight;
};

/* @tiles are sorted, and must outlast the atlas. */
void atlas_make(struct atlas *atlas, const struct tiles *tiles,
		double hot_share);
struct contents atlas_contents(const struct atlas *atlas, struct span span);
void atlas_free(struct atlas *atlas);

#endif
