/* SPDX-License-Identifier: GPL-2.0 */
/* From a call stack to the place in the user's code that allocates. */
#ifndef OBJECTS_ORIGINS_H
#define OBJECTS_ORIGINS_H

#include "record/objects/images.h"
#include "util/map.h"

struct origin {
	bool is_named;
	uint32_t site, caller; /* the file's ids */
	uint64_t count, bytes; /* since the last totals */
	struct call_stack stack;
};

struct origin_names {
	struct image_files files;
	struct map stacks; /* the sink's id to a struct call_stack */
	struct call_place *places;
	size_t nr_places, places_capacity;
	struct map place_ids;
	uint64_t *user_calls; /* as in the arena, or NULL */
};

/* Whether the call at @offset is passed over for its caller. Any thread may ask. */
bool is_library_frame(struct symbol_file *file, uint64_t offset);

void origins_add_stack(struct origin_names *names, uint32_t id,
		       const struct call_stack *stack);
void origins_drop_stack(struct origin_names *names, uint32_t id);
/* An unknown id has an empty one. */
struct call_stack origins_get_stack(const struct origin_names *names,
				    uint32_t id);
/* Writes its sites. Code that @images does not have is known by its address. */
void origins_name(struct origin_names *names, struct code_images *images,
		  struct origin *origin);
void origins_free(struct origin_names *names);

#endif
