/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Maps the shared region into an address space: the header, a slot for each
 * thread, and then the tables and the code, which the target cannot write.
 */
#ifndef BURST_REGION_H
#define BURST_REGION_H

#include "record/burst/inject.h"

/* Sets up the space's region and cache. Returns 0 or a negative errno. */
int region_create(struct injection *injection, bool frugal);
/* No thread may be inside it. */
void region_unmap(struct injection *injection);
/* The collector's side; gives the memory back even if it stays mapped. */
void region_destroy(struct space *space);

bool region_take_slot(struct thread *thread);
void region_return_slot(struct thread *thread);
/* Whether the thread's GS base is unused, or a slot that it no longer needs. */
bool region_may_set_gs(const struct thread *thread);

static inline bool region_overlaps(const struct region *region, uint64_t start,
				   uint64_t size)
{
	return region->header && (start - region->address < region->size ||
				  region->address - start < size);
}

#endif
