/* SPDX-License-Identifier: GPL-2.0 */
/* Which variable, stack, mapping or allocation site an access belongs to. */
#ifndef ANALYSIS_OBJECTS_H
#define ANALYSIS_OBJECTS_H

#include <stddef.h>

#include <memsamp/trace.h>

#include "analysis/placements.h"

/* Objects count from 0, which holds the addresses that nothing names. */
#define OBJECT_UNKNOWN 0

#define OBJECT_NAMES 4

/* Names may still grow, and figures rise, until the trace ends. */
struct object {
	const char *name;
	enum mst_storage storage;
	bool is_nameless; /* just addresses, whose storage is not known */

	/* Each may be NULL. Places are "file:line", or "module+offset". */
	const char *site; /* where it is allocated or declared */
	const char *function; /* that allocates it */
	const char *caller; /* where that function was called */
	/* From the shortest, or NULL. It goes by the first that is its alone. */
	const char *names[OBJECT_NAMES];
	const char *long_name; /* one that does not depend on other objects */
	/* The site and the caller with their columns. */
	const char *exact_site;
	const char *exact_caller;

	/* A variable's layout. */
	uint32_t nr_fields;
	const struct mst_field *fields;

	/* Of the blocks that samples touched: */
	uint64_t nr_blocks;
	uint64_t block_bytes;
	uint64_t first_ns; /* when the first was allocated */
	uint64_t last_ns; /* when the last was freed */
	uint64_t nr_freed;
	double lifetimes_ns;

	/* Of all blocks, where the recorder counted them: */
	uint64_t nr_allocations;
	uint64_t allocated_bytes;

	uint64_t span; /* the size of a variable, a stack or a mapping */
};

struct objects *objects_new(const struct mst_reader *trace);
/* Returns true, and sets @placement, for a variable that has fields. */
bool objects_add_event(struct objects *objects, const struct mst_event *event,
		       struct placement *placement);
/* Fills @located with the object of each access of @window. */
void objects_locate(struct objects *objects, const struct mst_window *window,
		    uint32_t *located);
/* In place of that, for a window that is left out. */
void objects_skip(struct objects *objects);
size_t objects_count(const struct objects *objects);
/* Lasts until the next event or window. */
const struct object *objects_get(const struct objects *objects, uint32_t id);
/* @objects may be NULL. */
void objects_free(struct objects *objects);

/* "heap", "static", "stack" or "mmap"; NULL if it is not known. */
const char *object_kind(const struct object *object);
/* All its blocks together; 0 if that is not known. */
uint64_t object_bytes(const struct object *object);
/* Whether a user who gives @text means it. */
bool object_is_called(const struct object *object, const char *text);

#endif
