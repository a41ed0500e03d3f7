/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The variables that have fields, and where they start. Objects run ahead of the
 * views, so each stage has its own of these, as they were at its sample.
 */
#ifndef ANALYSIS_PLACEMENTS_H
#define ANALYSIS_PLACEMENTS_H

#include <memsamp/model.h>

#include "util/map.h"

struct placement {
	uint32_t object;
	uint32_t host;
	uint32_t space;
	uint64_t start;
	const struct mst_field *fields; /* lasts as long as the objects */
};

/* All zero is empty. */
struct placements {
	struct map fields; /* by object */
	struct map starts;
};

void placements_add(struct placements *placements,
		    const struct placement *placement);
/* NULL for an object that has none. */
const struct mst_field *placements_fields(const struct placements *placements,
					  uint32_t object);
/* In the address space of @window. */
uint64_t placements_start(const struct placements *placements, uint32_t object,
			  const struct mst_window *window);
void placements_free(struct placements *placements);

#endif
