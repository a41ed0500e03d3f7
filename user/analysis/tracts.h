/* SPDX-License-Identifier: GPL-2.0 */
/* Which object each address of one address space belongs to. */
#ifndef ANALYSIS_TRACTS_H
#define ANALYSIS_TRACTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where they overlap, an earlier layer hides a later one. */
enum layer {
	LAYER_BLOCKS, /* heap blocks and variables */
	LAYER_AREAS, /* stacks, and what the program mapped */
	LAYER_MAPPINGS,
	NR_LAYERS,
};

struct tract {
	uint64_t start;
	uint64_t end;
	uint64_t from_ns;
	uint64_t until_ns;
	uint32_t object;
};

/* In order of address, and apart. */
struct tracts {
	struct tract *all;
	size_t count;
	size_t capacity;
};

/* The tracts of an address space. All zero is empty. */
struct land {
	struct tracts layers[NR_LAYERS];
	/* Blocks may be millions, so the smaller ones are filed by address. */
	struct tracts districts; /* whose objects are indices in the next */
	struct district *contents;
	size_t capacity;
};

/* What holds for all of some addresses, over some time. */
struct finding {
	struct tract where; /* until_ns is inclusive */
	bool is_found;
};

/* The part of @tract in the aligned @size bytes around @address. */
struct tract tract_clip(struct tract tract, uint64_t address, uint64_t size);

/* Replaces what @layer had at these addresses. */
void land_put(struct land *land, enum layer layer, const struct tract *tract);
void land_clear(struct land *land, enum layer layer, const struct tract *range);
/* The tract of @layer that holds @address, ended or not; or NULL. */
const struct tract *land_get(const struct land *land, enum layer layer,
			     uint64_t address);
/* Passes over tracts that ended before @ns. */
struct finding land_find(const struct land *land, uint64_t address,
			 uint64_t ns);
void land_free(struct land *land);

#endif
