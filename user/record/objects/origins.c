// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/objects/arena.h"
#include "record/objects/origins.h"
#include "util/alloc.h"

/* A call instruction, with the calls that were inlined around it. */
struct call_place {
	struct symbol_file *file; /* or NULL */
	uint64_t offset;
	uint64_t ip;
	bool is_users;
	uint32_t first_frame; /* the innermost that is the user's */
	uint32_t nr_frames;
	uint32_t sites[2]; /* of that frame and the next, plus 1; or 0 */
};

/* Code that allocates on behalf of its caller. */
static const char *const runtime_libraries[] = {
	"libc.so",     "libc-",	      "ld-",	      "ld64.so",
	"libpthread",  "libstdc++",   "libc++",	      "libgcc_s",
	"libgfortran", "libgomp",     "libomp",	      "libjemalloc",
	"libtcmalloc", "libmimalloc", "libtbbmalloc", "memfd:memsamp",
};

static const char *const runtime_functions[] = {
	"operator new", "std::",    "__gnu_cxx::", "alloc::",
	"<alloc::",	"core::",   "__rust_",	   "__rdl_",
	"_gfortran",	"xmalloc",  "xcalloc",	   "xrealloc",
	"xstrdup",	"__strdup", "__libc_",	   "_IO_",
};

static bool begins_with_any(const char *text, const char *const *prefixes,
			    size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		if (!strncmp(text, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void judge(struct call_place *place)
{
	struct mst_frame frames[SYMBOL_MAX_FRAMES];

	place->is_users = !place->file;
	if (!place->file ||
	    begins_with_any(basename(symbol_path(place->file)),
			    runtime_libraries, ARRAY_SIZE(runtime_libraries)))
		return;
	place->nr_frames = symbol_resolve(place->file, place->offset, frames);
	for (uint32_t i = 0; i < place->nr_frames && !place->is_users; i++)
		if (!begins_with_any(frames[i].function, runtime_functions,
				     ARRAY_SIZE(runtime_functions))) {
			place->is_users = true;
			place->first_frame = i;
		}
}

bool is_library_frame(struct symbol_file *file, uint64_t offset)
{
	struct call_place place = { file, .offset = offset };

	judge(&place);
	return !place.is_users;
}

/* Valid until the next call. */
static struct call_place *place_of(struct origin_names *names,
				   struct code_images *images, uint64_t back)
{
	struct call_place place = { .ip = back - 1 };
	const struct code_image *image =
		images_find_code(images, &names->files, place.ip);
	uint64_t key, found;

	if (image) {
		place.file = image->file;
		place.offset =
			place.ip - image->code.start + image->code.offset;
	}
	key = mix64((uintptr_t)place.file) + (image ? place.offset : place.ip);
	found = map_get(&names->place_ids, key);
	if (!found) {
		judge(&place);
		found = ++names->nr_places;
		names->places = xgrow(names->places, &names->places_capacity,
				      found, sizeof(place));
		names->places[found - 1] = place;
		map_put(&names->place_ids, key, found);
	}
	return &names->places[found - 1];
}

static uint32_t site_of(struct origin_names *names, struct call_place *place,
			uint32_t level)
{
	if (!place->sites[level])
		place->sites[level] =
			1 + scribe_add_call(names->files.scribe, place->file,
					    place->offset, place->ip,
					    place->first_frame + level);
	return place->sites[level] - 1;
}

/* The index of the innermost call in the user's code, or else 0. */
static size_t find_user_call(struct origin_names *names,
			     struct code_images *images,
			     const uint64_t *returns)
{
	for (size_t i = 0; i < CALL_STACK_MAX && returns[i]; i++) {
		const struct call_place *place =
			place_of(names, images, returns[i]);

		if (!place->is_users)
			continue;
		if (names->user_calls && place->file)
			__atomic_store_n(
				&names->user_calls[user_call_slot(returns[i])],
				returns[i], __ATOMIC_RELAXED);
		return i;
	}
	return 0;
}

void origins_name(struct origin_names *names, struct code_images *images,
		  struct origin *origin)
{
	struct call_place *place;
	const uint64_t *returns = origin->stack.returns;
	size_t at;

	if (origin->is_named)
		return;
	origin->is_named = true;
	origin->site = origin->caller = MST_NO_ID;
	if (!*returns)
		return;
	at = find_user_call(names, images, returns);
	place = place_of(names, images, returns[at]);
	origin->site = site_of(names, place, 0);
	if (place->is_users && place->first_frame + 1 < place->nr_frames)
		origin->caller = site_of(names, place, 1);
	else if (++at < CALL_STACK_MAX && returns[at])
		origin->caller =
			site_of(names, place_of(names, images, returns[at]), 0);
}

void origins_add_stack(struct origin_names *names, uint32_t id,
		       const struct call_stack *stack)
{
	struct call_stack *copy = xcalloc(1, sizeof(*copy));

	*copy = *stack;
	map_put(&names->stacks, id, (uintptr_t)copy);
}

void origins_drop_stack(struct origin_names *names, uint32_t id)
{
	free((void *)map_get(&names->stacks, id));
	map_remove(&names->stacks, id);
}

struct call_stack origins_get_stack(const struct origin_names *names,
				    uint32_t id)
{
	const struct call_stack *stack = (void *)map_get(&names->stacks, id);

	return stack ? *stack : (struct call_stack){ 0 };
}

void origins_free(struct origin_names *names)
{
	image_files_free(&names->files);
	map_clear(&names->place_ids);
	free(names->places);
	map_free_values(&names->stacks);
}
