/* SPDX-License-Identifier: GPL-2.0 */
/* What a sampled instruction does to memory, which samples mostly do not say. */
#ifndef PERF_SHAPE_H
#define PERF_SHAPE_H

#include "record/perf/sideband.h"
#include "util/map.h"

/* All zero where the code cannot be read, or is not x86-64's. */
struct shape {
	uint16_t size; /* of its last access */
	bool loads;
	bool stores;
	bool is_constant; /* every address is, within its function */
};

/* @known saves reading an instruction twice. */
struct shape shape_at(struct map *known, const struct place *place);

#endif
