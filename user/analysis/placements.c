// SPDX-License-Identifier: GPL-2.0
#include "analysis/placements.h"

static uint64_t start_key(uint32_t object, uint32_t host, uint32_t space)
{
	return mix64((uint64_t)host << 32 | space) + object;
}

void placements_add(struct placements *placements,
		    const struct placement *placement)
{
	map_put(&placements->fields, placement->object,
		(uintptr_t)placement->fields);
	map_put(&placements->starts,
		start_key(placement->object, placement->host, placement->space),
		~placement->start);
}

const struct mst_field *placements_fields(const struct placements *placements,
					  uint32_t object)
{
	return (const struct mst_field *)map_get(&placements->fields, object);
}

uint64_t placements_start(const struct placements *placements, uint32_t object,
			  const struct mst_window *window)
{
	return ~map_get(&placements->starts,
			start_key(object, window->host, window->space));
}

void placements_free(struct placements *placements)
{
	map_clear(&placements->fields);
	map_clear(&placements->starts);
}
