// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/objects.h"
#include "util/alloc.h"

struct objects {
	struct object unknown;
	uint32_t located[MST_WINDOW_MAX];
};

struct objects *objects_new(const struct mst_reader *trace)
{
	struct objects *objects = xcalloc(1, sizeof(*objects));

	(void)trace;
	objects->unknown.name = "[unknown]";
	return objects;
}

void objects_add_event(struct objects *objects, const struct mst_event *event)
{
	(void)objects, (void)event;
}

const uint32_t *objects_locate(struct objects *objects,
			       const struct mst_window *window)
{
	(void)window;
	return objects->located;
}

size_t objects_count(const struct objects *objects)
{
	return objects != NULL;
}

const struct object *objects_get(const struct objects *objects, uint32_t id)
{
	return &objects->unknown + id;
}

void objects_free(struct objects *objects)
{
	free(objects);
}
