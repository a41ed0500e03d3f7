/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The preloaded library is sampled like any code. Its accesses are not the
 * program's, but they show where in a window each operation lies.
 */
#ifndef OBJECTS_OWN_H
#define OBJECTS_OWN_H

#include "record/objects/owners.h"

struct own_record {
	uint32_t place; /* in the arena */
	uint32_t position; /* in the window that is left */
};

struct own_accesses {
	struct own_record *records;
	size_t count, capacity;
	size_t next;
};

/* Takes them out of a queued @window, with their share of its weight. */
void own_remove(struct own_accesses *own, struct mst_window *window,
		const struct scribe *scribe, const struct named_space *space);
/* Ask in order. Where the window does not show @op, its time decides. */
uint32_t own_position(struct own_accesses *own, const struct mst_window *window,
		      const struct heap_op *op);

#endif
