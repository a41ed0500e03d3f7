/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Most blocks are small, and are freed before any sample touches them. They
 * wait in a table with one cradle for each 32 bytes of address, which is far
 * cheaper than the tree.
 */
#ifndef OBJECTS_NURSERY_H
#define OBJECTS_NURSERY_H

#include <stddef.h>

#include "record/objects/tree.h"

#define NR_CRADLES 16384
#define YOUNG_BYTES_MAX 4096

/* All zero is empty. */
struct nursery {
	size_t count;
	/* Since it was last empty: the bounds of all blocks, and the longest. */
	uint64_t low, high, longest;
	uint64_t taken[NR_CRADLES / 64];
	struct live_block cradles[NR_CRADLES];
};

/* Neighbours get neighbouring cradles, and each thread's arena others. */
static inline size_t cradle_index(uint64_t start)
{
	return ((start >> 5) + (start >> 26) * 0x9e5) % NR_CRADLES;
}

/* What is in the cradle for @start, which may start elsewhere; or NULL. */
static inline const struct live_block *nursery_at(const struct nursery *nursery,
						  uint64_t start)
{
	size_t index = cradle_index(start);

	return nursery->taken[index / 64] >> index % 64 & 1 ?
		       &nursery->cradles[index] :
		       NULL;
}

static inline void nursery_prefetch(const struct nursery *nursery,
				    uint64_t start)
{
	const struct live_block *cradle =
		&nursery->cradles[cradle_index(start)];

	__builtin_prefetch(&cradle->start, 1);
	__builtin_prefetch(&cradle->written_by, 1);
}

/* Its cradle must be empty. */
void nursery_put(struct nursery *nursery, const struct live_block *block);
/* The block stays readable until the next nursery_put(). */
void nursery_remove(struct nursery *nursery, const struct live_block *block);
/* The block that has @address, or NULL. */
const struct live_block *nursery_around(const struct nursery *nursery,
					uint64_t address);
/* The first in a cradle from *@index on, which it advances; or NULL. */
const struct live_block *nursery_next(const struct nursery *nursery,
				      size_t *index);

#endif
