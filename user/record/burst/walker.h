/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Teaches the runtime to walk the stacks that call the allocator, one frame at
 * a time as it meets them. A walk ends at the second frame of the program's own.
 */
#ifndef BURST_WALKER_H
#define BURST_WALKER_H

#include "record/burst/cache.h"
#include "record/burst/image.h"
#include "record/objects/stack_set.h"

/* What the collector keeps of the cache's table of frames. */
struct walker {
	struct known_frame *known;
	size_t capacity;
	struct map numbers; /* from a parent to 1 + its index in known */
	struct stack_set stacks;
	uint32_t nr_stacks; /* above every id that was given out */
	bool are_unreliable; /* a walk has faulted: each ends at once */
};

/* The cache must have room. False if @parent is garbage. */
bool walker_learn(struct walker *walker, struct cache *cache,
		  struct image *image, uint32_t parent,
		  uint64_t return_address);
void walker_free(struct walker *walker);

#endif
