// SPDX-License-Identifier: GPL-2.0
#include "record/objects/own.h"
#include "record/objects/arena.h"
#include "util/alloc.h"

/* An operation makes fewer accesses to the arena than this. */
#define SEARCH_MAX 64

static void move_access(struct mst_window *window, uint32_t to, uint32_t from)
{
	const uint32_t *columns[] = { window->site, window->size,
				      window->latency, window->level,
				      window->outcome };

	((uint64_t *)window->addr)[to] = window->addr[from];
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (columns[i])
			((uint32_t *)columns[i])[to] = columns[i][from];
}

static void note_record(struct own_accesses *own, uint64_t place,
			uint32_t position)
{
	if (place < offsetof(struct arena, chunks) ||
	    place >= sizeof(struct arena))
		return;
	own->records = xgrow(own->records, &own->capacity, own->count + 1,
			     sizeof(*own->records));
	own->records[own->count++] = (struct own_record){ place, position };
}

static bool is_own(const struct scribe *scribe,
		   const struct code_images *images, uint32_t site)
{
	return site < scribe->nr_sites &&
	       scribe->sites[site].ip - images->own_start < images->own_size;
}

void own_remove(struct own_accesses *own, struct mst_window *window,
		const struct scribe *scribe, const struct named_space *space)
{
	const struct code_images *images = &space->images;
	uint32_t kept = 0;

	own->count = own->next = 0;
	if (!images->own_size)
		return;
	/* Most windows have none, and nothing to move. */
	while (kept < window->count &&
	       !is_own(scribe, images, window->site[kept]))
		kept++;
	for (uint32_t i = kept; i < window->count; i++) {
		if (!is_own(scribe, images, window->site[i]))
			move_access(window, kept++, i);
		else if (space->owner)
			note_record(own, window->addr[i] - space->owner->arena,
				    kept);
	}
	if (kept < window->count)
		window->weight *= (double)kept / window->count;
	window->count = kept;
}

uint32_t own_position(struct own_accesses *own, const struct mst_window *window,
		      const struct heap_op *op)
{
	if (op->time_ns > window->end_ns)
		return window->count;
	for (size_t i = own->next; i < own->count && i < own->next + SEARCH_MAX;
	     i++)
		if (own->records[i].place == op->position) {
			own->next = i + 1;
			return own->records[i].position;
		}
	if (own->count)
		return own->next ? window->count : 0;
	if (op->time_ns <= window->start_ns)
		return 0;
	return (uint32_t)((double)(op->time_ns - window->start_ns) /
			  (double)(window->end_ns - window->start_ns) *
			  window->count);
}
