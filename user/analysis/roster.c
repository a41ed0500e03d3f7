// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/places.h"
#include "analysis/roster.h"
#include "util/alloc.h"

#define GRANULE_REACH 4
#define GRANULES_MAX (1u << 16)
#define SEVERAL_OWNERS UINT64_MAX

/* One call in the chain that led to an allocation. */
struct call {
	const struct mst_site *site;
	struct mst_frame frame;
	uint32_t column;
};

/* The two innermost calls that are the program's own. */
struct chain {
	struct call calls[2];
	size_t count;
};

static void *own(struct roster *roster, void *memory)
{
	map_put(&roster->owned, roster->owned.count, (uintptr_t)memory);
	return memory;
}

__attribute__((format(printf, 2, 3))) static const char *
text_of(struct roster *roster, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return own(roster, text);
}

static const char *copy_of(struct roster *roster, const char *text)
{
	return text ? own(roster, xstrdup(text)) : NULL;
}

/* A new one has no name yet. */
static struct object *find(struct roster *roster, uint64_t key)
{
	uint64_t found = map_get(&roster->by_name, key);

	if (found)
		return &roster->all[found - 1];
	roster->all = xgrow(roster->all, &roster->capacity, roster->count + 1,
			    sizeof(*roster->all));
	roster->all[roster->count] = (struct object){ .first_ns = UINT64_MAX };
	map_put(&roster->by_name, key, ++roster->count);
	return &roster->all[roster->count - 1];
}

void roster_init(struct roster *roster, const struct mst_reader *trace)
{
	struct object *unknown;

	*roster = (struct roster){ .trace = trace };
	unknown = find(roster, 0);
	unknown->name = "[unknown]";
	unknown->is_nameless = true;
}

void roster_free(struct roster *roster)
{
	free(roster->all);
	map_clear(&roster->by_name);
	map_clear(&roster->by_sites);
	map_clear(&roster->by_granule);
	map_clear(&roster->namesakes);
	map_free_values(&roster->owned);
}

static struct object *find_anonymous(struct roster *roster, uint64_t start)
{
	struct object *object = find(roster, hash_text(start, "anonymous"));

	if (!object->name)
		object->name = text_of(roster, "[anon 0x%" PRIx64 "]", start);
	object->storage = MST_STORAGE_MMAP;
	return object;
}

static enum mst_storage storage_of(const char *path)
{
	if (!strcmp(path, "[heap]"))
		return MST_STORAGE_HEAP;
	return strstr(path, "[stack") == path ? MST_STORAGE_STACK :
						MST_STORAGE_MMAP;
}

uint32_t roster_mapping(struct roster *roster, const struct mst_event *event)
{
	const struct mst_mapping *mapping = &event->mapping;
	const char *path = mapping->path;
	struct object *object;

	if (!*path)
		return find_anonymous(roster, mapping->start) - roster->all;
	object = find(roster, hash_text(hash_text(0, "mapping"), path));
	if (!object->name) {
		object->name = *path == '[' ?
				       copy_of(roster, path) :
				       text_of(roster, "[%s]", basename(path));
		object->storage = storage_of(path);
	}
	/* The data of a program or a library are its variables and constants. */
	if (mapping->protection & MST_PROT_EXEC && *path != '[')
		object->storage = MST_STORAGE_STATIC;
	return object - roster->all;
}

/* The C++ library allocates for its user, from headers. */
static bool is_library_code(const struct mst_frame *frame)
{
	return frame->file && strstr(frame->file, "/include/c++/");
}

static void add_calls(struct chain *chain, const struct mst_site *site,
		      bool takes_library)
{
	for (uint32_t i = 0; site && i <= site->nr_callers; i++) {
		struct mst_frame frame = { site->function, site->file,
					   site->line };

		if (i)
			frame = site->callers[i - 1];
		if (chain->count < ARRAY_SIZE(chain->calls) &&
		    (takes_library || !is_library_code(&frame)))
			chain->calls[chain->count++] =
				(struct call){ site, frame,
					       i ? 0 : site->column };
	}
}

static const char *place_of(struct roster *roster, const struct call *call)
{
	const struct mst_module *module =
		mst_get_module(roster->trace, call->site->module);

	if (call->frame.file && call->frame.line)
		return text_of(roster, "%s:%" PRIu32,
			       basename(call->frame.file), call->frame.line);
	if (module)
		return text_of(roster, "%s+0x%" PRIx64, basename(module->path),
			       call->site->offset);
	return text_of(roster, "0x%" PRIx64, call->site->ip);
}

static const char *exact_place(struct roster *roster, const struct call *call)
{
	const char *place = place_of(roster, call);

	if (!call->column || !call->frame.file || !call->frame.line)
		return place;
	return text_of(roster, "%s:%" PRIu32, place, call->column);
}

static void choose_name(const struct roster *roster, struct object *object)
{
	for (size_t i = 0; i < OBJECT_NAMES && object->names[i]; i++) {
		object->name = object->names[i];
		if (map_get(&roster->namesakes, hash_text(0, object->name)) !=
		    SEVERAL_OWNERS)
			return;
	}
}

/* Objects that would have one name get longer ones. */
static void tell_apart(struct roster *roster, struct object *object)
{
	uint64_t id = object - roster->all + 1;

	for (size_t i = 0; i < OBJECT_NAMES && object->names[i]; i++) {
		uint64_t key = hash_text(0, object->names[i]);
		uint64_t owner = map_get(&roster->namesakes, key) ?: id;

		map_put(&roster->namesakes, key,
			owner == id ? id : SEVERAL_OWNERS);
		if (owner != id && owner != SEVERAL_OWNERS)
			choose_name(roster, &roster->all[owner - 1]);
	}
	choose_name(roster, object);
}

static const char *call_name(struct roster *roster, const char *function,
			     const char *site, const char *caller)
{
	const char *name =
		function ? text_of(roster, "%s (%s)", function, site) : site;

	return caller ? text_of(roster, "%s from %s", name, caller) : name;
}

static struct object *find_chain(struct roster *roster,
				 const struct chain *chain)
{
	const struct call *call = chain->calls;
	const char *function = call->frame.function;
	const char *site = exact_place(roster, call);
	const char *caller =
		chain->count > 1 ? exact_place(roster, call + 1) : NULL;
	struct object *object =
		find(roster, hash_text(hash_text(hash_text(0, site), caller),
				       function));

	if (object->name)
		return object;
	object->function = function;
	object->exact_site = site;
	object->exact_caller = caller;
	object->site = place_of(roster, call);
	object->caller = caller ? place_of(roster, call + 1) : NULL;
	object->names[0] = call_name(roster, function, object->site, NULL);
	object->names[1] = call_name(roster, function, site, NULL);
	object->names[2] =
		call_name(roster, function, object->site, object->caller);
	object->names[3] = call_name(roster, function, site, caller);
	object->long_name = object->names[3];
	tell_apart(roster, object);
	return object;
}

uint32_t roster_site(struct roster *roster, uint32_t site, uint32_t caller)
{
	uint64_t key = (uint64_t)site << 32 | caller;
	uint64_t found = map_get(&roster->by_sites, key);
	struct chain chain = { 0 };
	struct object *object;

	if (found)
		return found - 1;
	for (int pass = 0; pass < 2 && !chain.count; pass++) {
		add_calls(&chain, mst_get_site(roster->trace, site), pass);
		add_calls(&chain, mst_get_site(roster->trace, caller), pass);
	}
	if (chain.count) {
		object = find_chain(roster, &chain);
	} else {
		object = find(roster, hash_text(0, "no site"));
		object->name = "[heap blocks]";
	}
	map_put(&roster->by_sites, key, object - roster->all + 1);
	return object - roster->all;
}

static void copy_fields(struct roster *roster, struct object *object,
			const struct mst_allocation *variable)
{
	struct mst_field *fields;

	if (!variable->nr_fields)
		return;
	fields = own(roster, xcalloc(variable->nr_fields, sizeof(*fields)));
	for (uint32_t i = 0; i < variable->nr_fields; i++) {
		fields[i] = variable->fields[i];
		fields[i].name = copy_of(roster, fields[i].name);
	}
	if (!fields->name)
		fields->name = object->names[0];
	object->fields = fields;
	object->nr_fields = variable->nr_fields;
}

static struct object *find_named(struct roster *roster,
				 const struct mst_allocation *variable)
{
	uint64_t key = hash_text(mix64(variable->bytes) + variable->storage,
				 variable->name);
	struct object *object =
		find(roster, hash_text(key, variable->declared));

	if (object->name)
		return object;
	object->site = copy_of(roster, variable->declared);
	object->names[0] = copy_of(roster, variable->name);
	object->names[1] = object->long_name =
		object->site ?
			call_name(roster, variable->name, object->site, NULL) :
			object->names[0];
	object->names[2] = text_of(roster, "%s of %" PRIu64 " bytes",
				   object->long_name, variable->bytes);
	tell_apart(roster, object);
	copy_fields(roster, object, variable);
	return object;
}

static struct object *find_stack(struct roster *roster, uint32_t tid)
{
	struct object *object = find(roster, hash_text(tid, "stack"));

	if (!object->name)
		object->name = text_of(roster, "[stack %" PRIu32 "]", tid);
	object->names[0] = "stack";
	return object;
}

uint32_t roster_allocation(struct roster *roster, const struct mst_event *event)
{
	const struct mst_allocation *block = &event->allocation;
	struct object *object;

	if (block->storage == MST_STORAGE_STACK) {
		object = find_stack(roster, event->tid);
	} else if (block->site == MST_NO_ID && block->name) {
		object = find_named(roster, block);
	} else if (block->site == MST_NO_ID &&
		   block->storage != MST_STORAGE_HEAP) {
		object = find_anonymous(roster, block->start);
	} else {
		uint32_t id = roster_site(roster, block->site, block->caller);

		object = &roster->all[id];
	}
	object->storage = block->storage;
	return object - roster->all;
}

uint32_t roster_granule(struct roster *roster, uint64_t address)
{
	uint64_t granule = address / GRANULE_SIZE;
	uint64_t found = map_get(&roster->by_granule, granule);

	if (found)
		return found - 1;
	if (roster->by_granule.count >= GRANULES_MAX)
		return OBJECT_UNKNOWN;
	for (uint64_t away = 1; away <= GRANULE_REACH && !found; away++)
		found = map_get(&roster->by_granule, granule - away) ?:
				map_get(&roster->by_granule, granule + away);
	if (!found) {
		struct object *object =
			find(roster, hash_text(granule, "near"));

		object->name = text_of(roster, "[near 0x%" PRIx64 "]",
				       granule * GRANULE_SIZE);
		object->is_nameless = true;
		found = object - roster->all + 1;
	}
	map_put(&roster->by_granule, granule, found);
	return found - 1;
}
