/* SPDX-License-Identifier: GPL-2.0 */
/* Goes through a window, and writes each object that the trace lacks. */
#ifndef OBJECTS_TOUCH_H
#define OBJECTS_TOUCH_H

#include "record/objects/owners.h"

#define TOUCH_CACHE_SIZE 4096

/* Addresses that need nothing written, for as long as the epoch lasts. */
struct known_range {
	uint64_t low, size;
	uint64_t epoch;
};

struct touches {
	struct named_space *space;
	const struct mst_window *window;
	uint64_t heap_epoch; /* it is odd, */
	uint64_t layout_epoch; /* and this is even */
	uint64_t ceiling;
	struct known_range by_site[TOUCH_CACHE_SIZE];
};

static inline void touches_forget_heap(struct touches *touches)
{
	touches->heap_epoch += 2;
}

static inline void touches_forget_all(struct touches *touches)
{
	touches->heap_epoch = (touches->heap_epoch | 1) + 2;
	touches->layout_epoch += 2;
}

void touches_begin(struct touches *touches, struct named_space *space,
		   const struct mst_window *window, struct pen *pen);
/* From the pen's position up to @end, where it leaves the pen. */
void touches_advance(struct touches *touches, struct pen *pen, uint32_t end);

#endif
