// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decode/spaces.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/order.h"

#define NR_BUCKETS 16384

struct spaces {
	struct address_space *processes[NR_BUCKETS];
	struct mapped_file *files[NR_BUCKETS];
	uint32_t last_id;
	size_t nr_mappings;
	bool overflowed;
};

struct spaces *spaces_new(void)
{
	return xcalloc(1, sizeof(struct spaces));
}

bool spaces_overflowed(const struct spaces *spaces)
{
	return spaces->overflowed;
}

static bool is_full(struct address_space *space)
{
	struct spaces *spaces = space->spaces;
	bool full = space->nr_mappings >= SPACE_MAPPINGS_MAX ||
		    spaces->nr_mappings >= SPACES_MAPPINGS_MAX;

	spaces->overflowed |= full;
	return full;
}

static void free_space(struct address_space *space)
{
	for (size_t i = 0; i < space->nr_mappings; i++)
		space->mappings[i].file->nr_mappings--;
	space->spaces->nr_mappings -= space->nr_mappings;
	free(space->room);
	free(space->threads);
	free(space);
}

void spaces_free(struct spaces *spaces)
{
	if (!spaces)
		return;
	for (size_t i = 0; i < NR_BUCKETS; i++)
		while (spaces->processes[i]) {
			struct address_space *space = spaces->processes[i];

			spaces->processes[i] = space->next;
			free_space(space);
		}
	for (size_t i = 0; i < NR_BUCKETS; i++)
		while (spaces->files[i]) {
			struct mapped_file *file = spaces->files[i];

			spaces->files[i] = file->next;
			free((char *)file->identity.path);
			free(file);
		}
	free(spaces);
}

/* Processes */

static struct address_space **link_to(struct spaces *spaces, uint32_t pid)
{
	struct address_space **link = &spaces->processes[pid % NR_BUCKETS];

	while (*link && (*link)->pid != pid)
		link = &(*link)->next;
	return link;
}

struct address_space *spaces_find(struct spaces *spaces, uint32_t pid)
{
	return *link_to(spaces, pid);
}

struct address_space *spaces_get(struct spaces *spaces, uint32_t pid)
{
	struct address_space **link = link_to(spaces, pid);

	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->id = ++spaces->last_id;
		(*link)->pid = pid;
		(*link)->spaces = spaces;
	}
	return *link;
}

struct address_space *spaces_next(struct spaces *spaces,
				  const struct address_space *previous)
{
	size_t bucket = previous ? previous->pid % NR_BUCKETS + 1 : 0;

	if (previous && previous->next)
		return previous->next;
	for (; bucket < NR_BUCKETS; bucket++)
		if (spaces->processes[bucket])
			return spaces->processes[bucket];
	return NULL;
}

void spaces_remove(struct spaces *spaces, uint32_t pid)
{
	struct address_space **link = link_to(spaces, pid);
	struct address_space *space = *link;

	if (!space)
		return;
	*link = space->next;
	free_space(space);
}

static size_t thread_index(const struct address_space *space, uint32_t tid)
{
	size_t i = 0;

	while (i < space->nr_threads && space->threads[i] != tid)
		i++;
	return i;
}

static void add_thread(struct address_space *space, uint32_t tid)
{
	if (thread_index(space, tid) < space->nr_threads)
		return;
	space->threads = xgrow(space->threads, &space->threads_capacity,
			       space->nr_threads + 1, sizeof(*space->threads));
	space->threads[space->nr_threads++] = tid;
	space->has_exited = false;
}

struct address_space *spaces_fork(struct spaces *spaces, uint32_t pid,
				  uint32_t tid, uint32_t parent_pid)
{
	const struct address_space *parent = spaces_find(spaces, parent_pid);
	struct address_space *space;

	if (pid == parent_pid) {
		space = spaces_get(spaces, pid);
		/* With no word of the main thread, it is taken to be alive. */
		if (!space->nr_threads)
			add_thread(space, pid);
		add_thread(space, tid);
		return space;
	}
	spaces_remove(spaces, pid);
	space = spaces_get(spaces, pid);
	space->parent_pid = parent_pid;
	add_thread(space, tid);
	if (!parent)
		return space;
	memcpy(space->name, parent->name, sizeof(space->name));
	for (size_t i = 0; i < parent->nr_mappings && !is_full(space); i++)
		space_map(space, &parent->mappings[i]);
	return space;
}

struct address_space *spaces_comm(struct spaces *spaces, uint32_t pid,
				  uint32_t tid, const char *name, bool is_exec)
{
	struct address_space *space = spaces_find(spaces, pid);
	uint32_t parent_pid = space ? space->parent_pid : 0;

	if (is_exec)
		spaces_remove(spaces, pid);
	space = spaces_get(spaces, pid);
	space->parent_pid = parent_pid;
	add_thread(space, tid);
	if (tid == pid || !space->name[0])
		snprintf(space->name, sizeof(space->name), "%s", name);
	return space;
}

void space_end_thread(struct address_space *space, uint32_t tid)
{
	size_t i = thread_index(space, tid);

	if (i < space->nr_threads)
		space->threads[i] = space->threads[--space->nr_threads];
	else if (tid != space->pid)
		return;
	space->has_exited = !space->nr_threads;
}

void spaces_exit(struct spaces *spaces, uint32_t pid, uint32_t tid)
{
	struct address_space *space = spaces_find(spaces, pid);

	if (!space)
		return;
	space_end_thread(space, tid);
	if (space->has_exited)
		spaces_remove(spaces, pid);
}

/* Files */

static size_t bucket_of(const struct file_identity *identity)
{
	uint64_t hash = identity->inode;

	for (const char *c = identity->path; *c; c++)
		hash = hash * 131 + (unsigned char)*c;
	return mix64(hash) % NR_BUCKETS;
}

static bool is_same_file(const struct file_identity *a,
			 const struct file_identity *b)
{
	return a->device == b->device && a->inode == b->inode &&
	       a->build_id_size == b->build_id_size &&
	       !memcmp(a->build_id, b->build_id, a->build_id_size) &&
	       !strcmp(a->path, b->path);
}

struct mapped_file *spaces_file(struct spaces *spaces,
				const struct file_identity *identity)
{
	struct file_identity wanted = *identity;
	struct mapped_file **link;

	if (!wanted.path || !strcmp(wanted.path, "//anon"))
		wanted.path = "";
	if (wanted.build_id_size > FILE_BUILD_ID_MAX)
		wanted.build_id_size = 0;
	link = &spaces->files[bucket_of(&wanted)];
	while (*link && !is_same_file(&(*link)->identity, &wanted))
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->identity = wanted;
		(*link)->identity.path = xstrdup(wanted.path);
		(*link)->module = MST_NO_ID;
	}
	return *link;
}

/* Mappings */

static size_t first_ending_after(const struct address_space *space,
				 uint64_t address)
{
	return FIRST_WHERE(i, space->nr_mappings,
			   space->mappings[i].end > address);
}

/* Makes sure of room for two more mappings at either end. */
static void make_room(struct address_space *space)
{
	size_t count = space->nr_mappings, margin = count / 4 + 8;
	size_t before = space->room ? space->mappings - space->room : 0;
	struct mapping *room;

	if (before >= 2 && space->room_size - before - count >= 2)
		return;
	space->room_size = count + 2 * margin;
	room = xreallocarray(NULL, space->room_size, sizeof(*room));
	if (count)
		memcpy(room + margin, space->mappings, count * sizeof(*room));
	free(space->room);
	space->room = room;
	space->mappings = room + margin;
}

/*
 * Puts @count mappings in the place of those from @first up to @last. The
 * shorter side moves, since the kernel hands out addresses downwards.
 */
static void replace_mappings(struct address_space *space, size_t first,
			     size_t last, const struct mapping *with,
			     size_t count)
{
	ptrdiff_t growth = (ptrdiff_t)(first + count - last);
	size_t nr_after = space->nr_mappings - last;

	for (size_t i = first; i < last; i++)
		space->mappings[i].file->nr_mappings--;
	for (size_t i = 0; i < count; i++)
		with[i].file->nr_mappings++;
	make_room(space);
	if (first < nr_after)
		space->mappings =
			memmove(space->mappings - growth, space->mappings,
				first * sizeof(*with));
	else
		memmove(&space->mappings[first + count], &space->mappings[last],
			nr_after * sizeof(*with));
	memcpy(&space->mappings[first], with, count * sizeof(*with));
	space->nr_mappings += growth;
	space->spaces->nr_mappings += growth;
}

void space_map(struct address_space *space, const struct mapping *mapping)
{
	size_t first = first_ending_after(space, mapping->start);
	size_t last = first, count = 0;
	struct mapping pieces[3];

	if (mapping->end <= mapping->start)
		return;
	while (last < space->nr_mappings &&
	       space->mappings[last].start < mapping->end)
		last++;
	/* A full space forgets what lay there, which would now be wrong. */
	if (is_full(space)) {
		replace_mappings(space, first, last, pieces, 0);
		return;
	}
	if (first < last && space->mappings[first].start < mapping->start) {
		pieces[count] = space->mappings[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < last && space->mappings[last - 1].end > mapping->end) {
		struct mapping *rest = &pieces[count++];

		*rest = space->mappings[last - 1];
		rest->offset = mapping_file_offset(rest, mapping->end);
		rest->start = mapping->end;
	}
	replace_mappings(space, first, last, pieces, count);
}

static bool holds(const struct address_space *space, size_t index,
		  uint64_t address)
{
	return index < space->nr_mappings &&
	       space->mappings[index].start <= address &&
	       address < space->mappings[index].end;
}

const struct mapping *space_find(struct address_space *space, uint64_t address)
{
	if (!holds(space, space->last_found, address)) {
		size_t index = first_ending_after(space, address);

		if (!holds(space, index, address))
			return NULL;
		space->last_found = index;
	}
	return &space->mappings[space->last_found];
}

/* Events */

static struct mst_event event_of(const struct address_space *space,
				 enum mst_event_type type, uint64_t time_ns)
{
	return (struct mst_event){
		.type = type,
		.space = space->id,
		.pid = space->pid,
		.tid = space->pid,
		.time_ns = time_ns,
	};
}

struct mst_event space_process_event(const struct address_space *space,
				     uint64_t time_ns)
{
	struct mst_event event = event_of(space, MST_EVENT_PROCESS, time_ns);

	event.process = (struct mst_process){
		.command = space->name,
		.parent_pid = space->parent_pid,
		.rank = MST_NO_ID,
	};
	return event;
}

struct mst_event space_mapping_event(const struct address_space *space,
				     const struct mapping *mapping,
				     uint64_t time_ns)
{
	struct mst_event event = event_of(space, MST_EVENT_MAPPING, time_ns);

	event.mapping = (struct mst_mapping){
		.start = mapping->start,
		.end = mapping->end,
		.offset = mapping->offset,
		.protection = mapping->protection,
		.path = mapping->file->identity.path,
	};
	return event;
}
