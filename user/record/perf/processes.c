// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/perf/processes.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A maps file, parsed in place. */
struct maps {
	struct proc_text text;
	struct proc_mapping *mappings;
	size_t count;
	size_t capacity;
};

struct range_list {
	struct address_range *ranges;
	size_t count;
	size_t capacity;
};

void processes_init(struct processes *processes,
		    const struct source_request *request, struct sink *sink)
{
	*processes = (struct processes){ .spaces = spaces_new(),
					 .time_ns = now_ns() };
	code_files_init(&processes->files, request, sink);
}

void processes_finish(struct processes *processes)
{
	if (spaces_overflowed(processes->spaces))
		sink_warn(processes->files.sink, SPACES_OVERFLOW);
	code_files_finish(&processes->files);
	spaces_free(processes->spaces);
}

static void tell(const struct processes *processes, struct mst_event event)
{
	sink_add_event(processes->files.sink, &event);
}

void processes_announce(struct processes *processes,
			struct address_space *space)
{
	uint64_t time_ns = processes->time_ns;

	if (space->announced)
		return;
	space->announced = true;
	tell(processes, space_process_event(space, time_ns));
	for (size_t i = 0; i < space->nr_mappings; i++)
		tell(processes,
		     space_mapping_event(space, &space->mappings[i], time_ns));
}

/* Most of a machine's processes are never sampled, and stay out of the trace. */
static void announce_if_target(struct processes *processes,
			       struct address_space *space)
{
	if (processes->files.request->target == TARGET_PROCESS)
		processes_announce(processes, space);
}

struct mapping processes_prepare(struct processes *processes, pid_t pid,
				 const struct proc_mapping *found,
				 uint64_t time_ns)
{
	struct file_identity identity = { found->path, found->device,
					  .inode = found->inode };
	struct mapping mapping = {
		.start = found->start,
		.end = found->end,
		.offset = found->inode ? found->offset : 0,
		.protection = found->protection,
	};

	/* The vDSO of a 32-bit process is not the one that we know. */
	if (found->end <= UINT32_MAX && !strcmp(found->path, "[vdso]"))
		identity.path = "[vdso32]";
	mapping.file = spaces_file(processes->spaces, &identity);
	code_files_open(&processes->files, pid, &mapping, time_ns);
	return mapping;
}

/* Unmapping goes unreported, so an allocator's next mmap often is no news. */
static bool is_known(struct address_space *space, const struct mapping *mapping)
{
	const struct mapping *old = space_find(space, mapping->start);

	return old && old->start == mapping->start &&
	       old->end == mapping->end && old->offset == mapping->offset &&
	       old->file == mapping->file &&
	       old->protection == mapping->protection;
}

void processes_map(struct processes *processes, uint32_t pid,
		   const struct mapping *mapping)
{
	struct address_space *space = spaces_get(processes->spaces, pid);

	if (is_known(space, mapping))
		return;
	space_map(space, mapping);
	processes->code_changes += !!(mapping->protection & MST_PROT_EXEC);
	if (space->announced)
		tell(processes,
		     space_mapping_event(space, mapping, processes->time_ns));
}

void processes_fork(struct processes *processes, uint32_t pid, uint32_t tid,
		    uint32_t parent_pid)
{
	processes->code_changes += pid != parent_pid;
	announce_if_target(processes, spaces_fork(processes->spaces, pid, tid,
						  parent_pid));
}

void processes_comm(struct processes *processes, uint32_t pid, uint32_t tid,
		    const char *name, bool is_exec)
{
	struct address_space *space = spaces_find(processes->spaces, pid);
	bool is_renamed = space && tid == pid && strcmp(space->name, name) != 0;

	space = spaces_comm(processes->spaces, pid, tid, name, is_exec);
	processes->code_changes += is_exec;
	if (space->announced && is_renamed)
		tell(processes, space_process_event(space, processes->time_ns));
	announce_if_target(processes, space);
}

void processes_exit(struct processes *processes, uint32_t pid, uint32_t tid)
{
	struct address_space *space = spaces_find(processes->spaces, pid);

	if (!space)
		return;
	space_end_thread(space, tid);
	processes->code_changes += space->has_exited;
}

static void read_maps(pid_t tid, struct maps *maps)
{
	int fd = proc_open(tid, "maps", O_RDONLY);
	struct proc_mapping mapping;
	char *cursor;

	if (fd < 0)
		return;
	proc_read_text(fd, &maps->text);
	close(fd);
	for (cursor = maps->text.text; proc_next_mapping(&cursor, &mapping);) {
		maps->mappings = xgrow(maps->mappings, &maps->capacity,
				       maps->count + 1, sizeof(mapping));
		maps->mappings[maps->count++] = mapping;
	}
}

/* The lowest file of code is the program, which only an exec moves. */
static bool runs_another_program(struct address_space *space,
				 const struct maps *maps)
{
	for (size_t i = 0; space->nr_mappings && i < maps->count; i++) {
		const struct proc_mapping *found = &maps->mappings[i];
		const struct mapping *old;

		if (!found->inode || !(found->protection & MST_PROT_EXEC))
			continue;
		old = space_find(space, found->start);
		return !old ||
		       (old->file->identity.inode != found->inode &&
			strcmp(old->file->identity.path, found->path) != 0);
	}
	return false;
}

static void load_threads(struct processes *processes, pid_t pid, pid_t living,
			 const struct proc_status *status, bool is_exec)
{
	struct proc_ids threads = { 0 };

	spaces_get(processes->spaces, pid)->parent_pid = status->parent;
	processes_comm(processes, pid, living, status->name, is_exec);
	proc_list_threads(pid, &threads);
	/* A main thread that has ended stays listed, and will not exit again. */
	for (size_t i = 0; i < threads.count; i++)
		if (threads.ids[i] != pid)
			spaces_fork(processes->spaces, pid, threads.ids[i],
				    pid);
	free(threads.ids);
}

bool processes_load(struct processes *processes, pid_t pid,
		    bool may_have_changed)
{
	struct address_space *space = spaces_find(processes->spaces, pid);
	struct proc_status status;
	pid_t tid = proc_living_thread(pid, &status);
	struct maps maps = { 0 };

	if (!tid)
		return false;
	read_maps(tid, &maps);
	load_threads(processes, pid, tid, &status,
		     may_have_changed && space &&
			     runs_another_program(space, &maps));
	for (size_t i = 0; i < maps.count; i++) {
		struct mapping mapping = processes_prepare(
			processes, tid, &maps.mappings[i], processes->time_ns);

		processes_map(processes, pid, &mapping);
	}
	free(maps.mappings);
	free(maps.text.text);
	return true;
}

static void add_ranges(struct range_list *list, const struct mapping *mapping,
		       const struct guarded_code *code)
{
	uint64_t first = mapping->offset;
	uint64_t last = mapping_file_offset(mapping, mapping->end);

	for (size_t i = 0; i < code->count; i++) {
		uint64_t start = MAX(code->ranges[i].start, first);
		uint64_t end = MIN(code->ranges[i].end, last);

		if (start >= end)
			continue;
		list->ranges = xgrow(list->ranges, &list->capacity,
				     list->count + 1, sizeof(*list->ranges));
		list->ranges[list->count++] = (struct address_range){
			mapping->start + start - first,
			mapping->start + end - first,
		};
	}
}

static void add_space_ranges(struct processes *processes,
			     struct range_list *list,
			     const struct address_space *space)
{
	for (size_t i = 0; i < space->nr_mappings; i++) {
		const struct mapping *mapping = &space->mappings[i];

		if (mapping->protection & MST_PROT_EXEC)
			add_ranges(
				list, mapping,
				code_guards(&processes->files, mapping->file));
	}
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return a->start < b->start ? -1 : a->start > b->start;
}

size_t processes_function_ranges(struct processes *processes, uint32_t pid,
				 struct address_range **ranges)
{
	struct address_space *space = NULL;
	struct range_list list = { 0 };
	size_t last = 0;

	while ((space = spaces_next(processes->spaces, space)))
		if (!space->has_exited && (!pid || space->pid == pid))
			add_space_ranges(processes, &list, space);
	*ranges = list.ranges;
	if (!list.count)
		return 0;
	qsort(list.ranges, list.count, sizeof(**ranges), compare_ranges);
	for (size_t i = 1; i < list.count; i++)
		if (list.ranges[i].start > list.ranges[last].end)
			list.ranges[++last] = list.ranges[i];
		else if (list.ranges[i].end > list.ranges[last].end)
			list.ranges[last].end = list.ranges[i].end;
	return last + 1;
}
