/* SPDX-License-Identifier: GPL-2.0 */
/* Which variable, stack, mapping or allocation site an access belongs to. */
#ifndef ANALYSIS_OBJECTS_H
#define ANALYSIS_OBJECTS_H

#include <stddef.h>

#include <memsamp/trace.h>

/* Objects count from 0, which holds the addresses that nothing names. */
#define OBJECT_UNKNOWN 0

struct object {
	const char *name;
	enum mst_storage storage;
};

struct objects *objects_new(const struct mst_reader *trace);
void objects_add_event(struct objects *objects, const struct mst_event *event);
/* The object of each access of @window, until the next call. */
const uint32_t *objects_locate(struct objects *objects,
			       const struct mst_window *window);
size_t objects_count(const struct objects *objects);
const struct object *objects_get(const struct objects *objects, uint32_t id);
/* @objects may be NULL. */
void objects_free(struct objects *objects);

#endif
