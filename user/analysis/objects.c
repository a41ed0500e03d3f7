// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/tracts.h"
#include "analysis/roster.h"
#include "util/alloc.h"

#define SITE_MEMOS 4096
#define PAGE_MEMOS 1024
#define MEMO_PAGE_SHIFT 12

/* An answer, which stands while its epoch lasts. */
struct memo {
	uint64_t start;
	uint64_t size;
	uint64_t epoch;
	uint32_t object;
};

/* A change, which may wait for its place in the next window. */
struct arrival {
	struct land *land;
	enum layer layer;
	bool is_allocated;
	uint32_t first_access;
	struct tract tract;
};

struct objects {
	struct roster roster;
	struct map lands; /* by host and space */

	struct arrival *arrivals;
	size_t nr_arrivals;
	size_t capacity;
	uint32_t arrivals_tid;

	/* An epoch is one state of one land, over these times. */
	uint64_t epoch;
	struct land *land;
	uint64_t land_key;
	uint64_t from_ns;
	uint64_t until_ns;
	struct memo by_site[SITE_MEMOS];
	struct memo by_page[PAGE_MEMOS];
};

static uint64_t space_key(uint32_t host, uint32_t space)
{
	return (uint64_t)host << 32 | space;
}

static void new_epoch(struct objects *objects)
{
	objects->epoch++;
	objects->from_ns = 0;
	objects->until_ns = UINT64_MAX;
}

struct objects *objects_new(const struct mst_reader *trace)
{
	struct objects *objects = xcalloc(1, sizeof(*objects));

	roster_init(&objects->roster, trace);
	return objects;
}

static struct land *enter_space(struct objects *objects, uint32_t host,
				uint32_t space)
{
	uint64_t key = space_key(host, space);

	if (objects->land && key == objects->land_key)
		return objects->land;
	objects->land_key = key;
	objects->land = (struct land *)map_get(&objects->lands, key);
	if (!objects->land) {
		objects->land = xcalloc(1, sizeof(struct land));
		map_put(&objects->lands, key, (uintptr_t)objects->land);
	}
	new_epoch(objects);
	return objects->land;
}

static void count_block(struct object *object, const struct tract *tract)
{
	object->nr_blocks++;
	object->block_bytes += tract->end - tract->start;
	object->first_ns = MIN(object->first_ns, tract->from_ns);
}

static void count_free(struct object *object, const struct tract *tract)
{
	object->nr_freed++;
	object->lifetimes_ns += (double)(tract->until_ns -
					 MIN(tract->from_ns, tract->until_ns));
	object->last_ns = MAX(object->last_ns, tract->until_ns);
}

/* A block that is told of again, with the time of its end, ends there. */
static void arrive(struct objects *objects, const struct arrival *arrival)
{
	const struct tract *tract = &arrival->tract;
	const struct tract *known =
		land_get(arrival->land, arrival->layer, tract->start);
	struct object *object = &objects->roster.all[tract->object];
	bool is_known = known && known->object == tract->object &&
			known->start == tract->start &&
			known->from_ns == tract->from_ns;
	bool ends = tract->until_ns != UINT64_MAX;

	if (arrival->is_allocated && !is_known)
		count_block(object, tract);
	if (arrival->is_allocated && ends &&
	    (!is_known || known->until_ns == UINT64_MAX))
		count_free(object, tract);
	if (is_known && ends)
		land_clear(arrival->land, arrival->layer, tract);
	else
		land_put(arrival->land, arrival->layer, tract);
	new_epoch(objects);
}

void objects_skip(struct objects *objects)
{
	for (size_t i = 0; i < objects->nr_arrivals; i++)
		arrive(objects, &objects->arrivals[i]);
	objects->nr_arrivals = 0;
}

static void add_mapping(struct objects *objects, const struct mst_event *event)
{
	const struct mst_mapping *mapping = &event->mapping;
	uint32_t id = roster_mapping(&objects->roster, event);
	struct object *object = &objects->roster.all[id];
	struct arrival arrival = {
		.land = enter_space(objects, event->host, event->space),
		.layer = LAYER_MAPPINGS,
		.tract = { mapping->start, mapping->end, 0, UINT64_MAX, id },
	};
	uint64_t size = mapping->end - mapping->start;

	/* A file is mapped in parts. Other offsets mean nothing. */
	if (*mapping->path == '/')
		size += mapping->offset;
	if (mapping->start < mapping->end)
		object->span = MAX(object->span, size);
	arrive(objects, &arrival);
}

static bool is_allocated(const struct mst_allocation *block)
{
	return block->storage == MST_STORAGE_HEAP ||
	       (block->storage == MST_STORAGE_MMAP && block->site != MST_NO_ID);
}

/* Returns the object. */
static uint32_t add_allocation(struct objects *objects,
			       const struct mst_event *event)
{
	const struct mst_allocation *block = &event->allocation;
	uint32_t id = roster_allocation(&objects->roster, event);
	struct object *object = &objects->roster.all[id];
	bool is_area = block->storage == MST_STORAGE_STACK ||
		       block->storage == MST_STORAGE_MMAP;
	struct arrival arrival = {
		.land = enter_space(objects, event->host, event->space),
		.layer = is_area ? LAYER_AREAS : LAYER_BLOCKS,
		.is_allocated = is_allocated(block),
		.first_access = block->first_access,
		.tract = { block->start,
			   block->start + MIN(block->bytes, ~block->start),
			   event->time_ns, block->freed_ns ?: UINT64_MAX, id },
	};

	if (!arrival.is_allocated)
		object->span = MAX(object->span, block->bytes);
	if (!block->first_access) {
		arrive(objects, &arrival);
		return id;
	}
	if (event->tid != objects->arrivals_tid)
		objects_skip(objects);
	objects->arrivals_tid = event->tid;
	objects->arrivals = xgrow(objects->arrivals, &objects->capacity,
				  objects->nr_arrivals + 1, sizeof(arrival));
	objects->arrivals[objects->nr_arrivals++] = arrival;
	return id;
}

static void add_totals(struct objects *objects,
		       const struct mst_allocation_totals *totals)
{
	uint32_t id =
		roster_site(&objects->roster, totals->site, totals->caller);

	objects->roster.all[id].nr_allocations += totals->count;
	objects->roster.all[id].allocated_bytes += totals->bytes;
}

bool objects_add_event(struct objects *objects, const struct mst_event *event,
		       struct placement *placement)
{
	uint32_t id;

	if (event->type == MST_EVENT_MAPPING)
		add_mapping(objects, event);
	if (event->type == MST_EVENT_ALLOCATION_TOTALS)
		add_totals(objects, &event->allocation_totals);
	if (event->type != MST_EVENT_ALLOCATION)
		return false;
	id = add_allocation(objects, event);
	*placement = (struct placement){ id, event->host, event->space,
					 event->allocation.start,
					 objects->roster.all[id].fields };
	return placement->fields;
}

static bool memo_holds(const struct memo *memo, uint64_t address,
		       uint64_t epoch)
{
	return address - memo->start < memo->size && memo->epoch == epoch;
}

/* The second memo serves the sites that move between objects. */
static const struct memo *look_up(struct objects *objects, uint64_t address,
				  uint64_t ns)
{
	struct memo *memo =
		&objects->by_page[(address >> MEMO_PAGE_SHIFT) % PAGE_MEMOS];
	struct finding finding;
	struct tract *where = &finding.where;

	if (memo_holds(memo, address, objects->epoch))
		return memo;
	finding = land_find(objects->land, address, ns);
	if (!finding.is_found) {
		*where = tract_clip(*where, address, GRANULE_SIZE);
		where->object = roster_granule(&objects->roster, address);
	}
	objects->from_ns = MAX(objects->from_ns, where->from_ns);
	objects->until_ns = MIN(objects->until_ns, where->until_ns);
	*memo = (struct memo){ where->start, where->end - where->start,
			       objects->epoch, where->object };
	return memo;
}

static void locate_part(struct objects *objects,
			const struct mst_window *window, uint32_t from,
			uint32_t to, uint32_t *located)
{
	const uint64_t *addr = window->addr;
	const uint32_t *site = window->site;
	uint64_t epoch = objects->epoch;

	for (uint32_t i = from; i < to; i++) {
		struct memo *memo = &objects->by_site[site[i] % SITE_MEMOS];

		if (!memo_holds(memo, addr[i], epoch))
			*memo = *look_up(objects, addr[i], window->start_ns);
		located[i] = memo->object;
	}
}

void objects_locate(struct objects *objects, const struct mst_window *window,
		    uint32_t *located)
{
	uint32_t done = 0;

	enter_space(objects, window->host, window->space);
	if (window->tid != objects->arrivals_tid)
		objects_skip(objects);
	if (window->start_ns < objects->from_ns ||
	    window->start_ns > objects->until_ns)
		new_epoch(objects);
	for (size_t i = 0; i < objects->nr_arrivals; i++) {
		const struct arrival *arrival = &objects->arrivals[i];
		uint32_t first = MIN(arrival->first_access, window->count);

		locate_part(objects, window, done, first, located);
		done = MAX(done, first);
		arrive(objects, arrival);
	}
	objects->nr_arrivals = 0;
	locate_part(objects, window, done, window->count, located);
}

size_t objects_count(const struct objects *objects)
{
	return objects->roster.count;
}

const struct object *objects_get(const struct objects *objects, uint32_t id)
{
	return &objects->roster.all[id];
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	for (size_t i = 0; i < objects->lands.capacity; i++)
		if (objects->lands.entries[i].value)
			land_free((void *)objects->lands.entries[i].value);
	map_free_values(&objects->lands);
	roster_free(&objects->roster);
	free(objects->arrivals);
	free(objects);
}

const char *object_kind(const struct object *object)
{
	static const char *const kinds[] = {
		[MST_STORAGE_HEAP] = "heap",
		[MST_STORAGE_STATIC] = "static",
		[MST_STORAGE_STACK] = "stack",
		[MST_STORAGE_MMAP] = "mmap",
	};

	if (object->is_nameless || object->storage >= ARRAY_SIZE(kinds))
		return NULL;
	return kinds[object->storage];
}

/* Totals come first, as a block that a child inherits is seen twice. */
uint64_t object_bytes(const struct object *object)
{
	return object->allocated_bytes ?: object->block_bytes ?: object->span;
}

bool object_is_called(const struct object *object, const char *text)
{
	const char *const names[] = {
		object->name,	      object->names[0],	  object->names[1],
		object->names[2],     object->names[3],	  object->function,
		object->site,	      object->exact_site, object->caller,
		object->exact_caller,
	};
	size_t length = strlen(text);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && !strcmp(names[i], text))
			return true;
	/* A shell would take the brackets of "[heap]" for a pattern. */
	return *object->name == '[' &&
	       !strncmp(object->name + 1, text, length) &&
	       !strcmp(object->name + 1 + length, "]");
}
