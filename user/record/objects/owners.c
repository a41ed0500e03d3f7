// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "record/objects/owners.h"
#include "util/alloc.h"

static void *look_up(const struct map *map, uint32_t key)
{
	return (void *)map_get(map, key);
}

static void forget(struct map *map, uint32_t key, const void *value)
{
	if (look_up(map, key) == value)
		map_remove(map, key);
}

struct named_space *owners_space(struct owners *owners, uint32_t id,
				 uint32_t pid)
{
	struct named_space *space = look_up(&owners->space_by_id, id);

	if (space)
		return space;
	space = xcalloc(1, sizeof(*space));
	*space = (struct named_space){ owners->spaces, id, .pid = pid };
	owners->spaces = space;
	map_put(&owners->space_by_id, id, (uintptr_t)space);
	map_put(&owners->newest_by_pid, pid, (uintptr_t)space);
	return space;
}

struct heap_owner *owners_find(const struct owners *owners, uint32_t key)
{
	return look_up(&owners->heap_by_key, key);
}

void owners_match(struct owners *owners, struct named_space *space)
{
	struct heap_owner *owner =
		owners_find(owners, owners->by_pid ? space->pid : space->id);

	if (!owner || owner->space ||
	    (owner->anchor &&
	     owner->anchor - space->images.own_start >= space->images.own_size))
		return;
	if (space->owner) {
		space->owner->space = NULL;
		space->owner->heap.images = NULL;
	}
	space->owner = owner;
	owner->space = space;
	owner->heap.images = &space->images;
	owner->heap.space = space->id;
	owner->heap.pid = space->pid;
}

/* A process that was never sampled has its totals too. */
static void write_totals(struct owners *owners, struct pen *pen,
			 struct heap_owner *owner)
{
	struct named_space *space = look_up(
		owners->by_pid ? &owners->newest_by_pid : &owners->space_by_id,
		owner->key);

	if (space && !space->owner)
		owners_match(owners, space);
	heap_write_totals(&owner->heap, pen);
}

struct heap_owner *owners_begin(struct owners *owners, struct pen *pen,
				uint32_t key)
{
	struct heap_owner *owner = owners_find(owners, key);

	if (owner)
		write_totals(owners, pen, owner);
	owner = xcalloc(1, sizeof(*owner));
	*owner = (struct heap_owner){ owners->heaps, .key = key };
	owners->heaps = owner;
	map_put(&owners->heap_by_key, key, (uintptr_t)owner);
	return owner;
}

static void free_early(struct early_ops **link)
{
	struct early_ops *early = *link;

	*link = early->next;
	free(early->ops);
	free(early);
}

static void free_owner(struct owners *owners, struct heap_owner *owner)
{
	forget(&owners->heap_by_key, owner->key, owner);
	if (owner->space)
		owner->space->owner = NULL;
	while (owner->early)
		free_early(&owner->early);
	heap_free(&owner->heap);
	free(owner);
}

static void free_space(struct owners *owners, struct named_space *space)
{
	forget(&owners->space_by_id, space->id, space);
	forget(&owners->newest_by_pid, space->pid, space);
	if (space->owner) {
		space->owner->space = NULL;
		space->owner->heap.images = NULL;
		space->owner->is_stale = true;
	}
	images_free(&space->images);
	map_clear(&space->variables);
	free(space);
}

static bool has_exited(uint32_t pid)
{
	return pid && kill((pid_t)pid, 0) && errno == ESRCH;
}

static void sweep_threads(struct heap_owner *owner)
{
	for (struct early_ops **link = &owner->early, *early;
	     (early = *link);) {
		if (early->is_stale) {
			free_early(link);
			continue;
		}
		early->is_stale = has_exited(early->tid);
		link = &early->next;
	}
}

static void sweep_heaps(struct owners *owners, struct pen *pen, bool is_last)
{
	for (struct heap_owner **link = &owners->heaps, *owner;
	     (owner = *link);) {
		write_totals(owners, pen, owner);
		if (is_last || owner->is_stale) {
			*link = owner->next;
			free_owner(owners, owner);
			continue;
		}
		sweep_threads(owner);
		owner->is_stale = owners_find(owners, owner->key) != owner ||
				  (owners->by_pid && has_exited(owner->key));
		link = &owner->next;
	}
}

void owners_sweep(struct owners *owners, struct pen *pen, bool is_last)
{
	sweep_heaps(owners, pen, is_last);
	for (struct named_space **link = &owners->spaces, *space;
	     (space = *link);) {
		if (is_last || space->is_stale) {
			*link = space->next;
			free_space(owners, space);
			continue;
		}
		space->is_stale =
			look_up(&owners->newest_by_pid, space->pid) != space ||
			has_exited(space->pid);
		link = &space->next;
	}
	if (!is_last)
		return;
	map_clear(&owners->space_by_id);
	map_clear(&owners->newest_by_pid);
	map_clear(&owners->heap_by_key);
}
