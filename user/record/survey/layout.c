// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/survey/layout.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/order.h"

#define OUR_MAPPINGS "/memfd:memsamp"
/* The mappings that were last read may be older than a thread. */
#define STACK_TRIES 4
#define MAIN_STACK_MAX (UINT64_C(1) << 30)
#define DESCRIPTOR_SIZE_MAX 8192

static bool read_maps(struct proc_layout *layout)
{
	struct proc_mapping mapping;
	char *cursor;

	layout->count = 0;
	if (!proc_read_text(layout->maps, &layout->text))
		return false;
	for (cursor = layout->text.text;
	     proc_next_mapping(&cursor, &mapping);) {
		layout->mappings = xgrow(layout->mappings, &layout->capacity,
					 layout->count + 1, sizeof(mapping));
		layout->mappings[layout->count++] = mapping;
	}
	return true;
}

static bool open_through(struct proc_layout *layout, pid_t tid)
{
	layout->maps = proc_open(tid, "maps", O_RDONLY);
	if (layout->maps < 0)
		return false;
	if (!read_maps(layout)) {
		close(layout->maps);
		layout->maps = -1;
		return false;
	}
	layout->pagemap = proc_open(tid, "pagemap", O_RDONLY);
	return true;
}

bool proc_layout_open(struct proc_layout *layout, pid_t tid)
{
	layout->pagemap = -1;
	return open_through(layout, layout->pid) || open_through(layout, tid);
}

void proc_layout_close(struct proc_layout *layout)
{
	if (layout->maps >= 0)
		close(layout->maps);
	if (layout->pagemap >= 0)
		close(layout->pagemap);
	free(layout->text.text);
	free(layout->mappings);
	free(layout->stacks);
	map_clear(&layout->told);
	map_clear(&layout->threads);
}

bool mapping_holds_data(const struct proc_mapping *mapping)
{
	uint32_t access = mapping->protection & ~MST_PROT_SHARED;

	return (access & MST_PROT_WRITE || access == MST_PROT_READ) &&
	       strncmp(mapping->path, OUR_MAPPINGS, strlen(OUR_MAPPINGS)) != 0;
}

const struct proc_mapping *proc_layout_find(const struct proc_layout *layout,
					    uint64_t address)
{
	size_t at = FIRST_WHERE(i, layout->count,
				layout->mappings[i].end > address);

	if (at == layout->count || layout->mappings[at].start > address)
		return NULL;
	return &layout->mappings[at];
}

static struct mst_event event_of(const struct proc_layout *layout,
				 enum mst_event_type type, pid_t tid)
{
	return (struct mst_event){ .type = type,
				   .space = layout->space,
				   .pid = layout->pid,
				   .tid = tid,
				   .time_ns = now_ns() };
}

static void tell_mappings(struct proc_layout *layout)
{
	struct mst_event event =
		event_of(layout, MST_EVENT_MAPPING, layout->pid);
	struct map told = { 0 };

	for (size_t i = 0; i < layout->count; i++) {
		const struct proc_mapping *found = &layout->mappings[i];
		uint64_t hash = mix64(mix64(found->start) + found->end) ^
				mix64(found->inode << 4 | found->protection);

		map_put(&told, hash, true);
		if (map_get(&layout->told, hash) || !mapping_holds_data(found))
			continue;
		event.mapping =
			(struct mst_mapping){ found->start, found->end,
					      found->offset, found->protection,
					      found->path };
		sink_add_event(layout->sink, &event);
	}
	map_clear(&layout->told);
	layout->told = told;
}

/* Ends those that are unmapped, and forgets those that @top is in. */
static void drop_stacks(struct proc_layout *layout, uint64_t top)
{
	for (size_t i = layout->nr_stacks; i--;) {
		struct mst_allocation *stack = &layout->stacks[i].allocation;

		if (!proc_layout_find(layout,
				      stack->start + stack->bytes - 1)) {
			stack->freed_ns = now_ns();
			sink_add_event(layout->sink, &layout->stacks[i]);
		}
		if (stack->freed_ns || top - stack->start < stack->bytes)
			layout->stacks[i] = layout->stacks[--layout->nr_stacks];
	}
}

bool proc_layout_refresh(struct proc_layout *layout)
{
	if (!read_maps(layout))
		return false;
	if (layout->tells_mappings)
		tell_mappings(layout);
	drop_stacks(layout, 0);
	return true;
}

static void add_stack(struct proc_layout *layout, pid_t tid, uint64_t start,
		      uint64_t end)
{
	struct mst_event event = event_of(layout, MST_EVENT_ALLOCATION, tid);

	event.allocation = (struct mst_allocation){
		.storage = MST_STORAGE_STACK,
		.start = start,
		.bytes = end - start,
		.site = MST_NO_ID,
		.caller = MST_NO_ID,
		.name = "stack",
	};
	sink_add_event(layout->sink, &event);
	drop_stacks(layout, end - 1);
	layout->stacks = xgrow(layout->stacks, &layout->stacks_capacity,
			       layout->nr_stacks + 1, sizeof(event));
	layout->stacks[layout->nr_stacks++] = event;
	map_put(&layout->threads, tid, STACK_TRIES);
}

/* With the room that it may grow into. */
static void find_main_stack(struct proc_layout *layout)
{
	struct rlimit limit = { 0 };

	prlimit(layout->pid, RLIMIT_STACK, NULL, &limit);
	for (size_t i = 1; i < layout->count; i++) {
		const struct proc_mapping *stack = &layout->mappings[i];
		uint64_t room = MIN(stack->end - stack[-1].end,
				    MIN(limit.rlim_cur, MAIN_STACK_MAX));

		if (!strcmp(stack->path, "[stack]"))
			add_stack(layout, layout->pid,
				  MIN(stack->start, stack->end - room),
				  stack->end);
	}
}

/*
 * The C library keeps a thread's descriptor at the top of its stack, and has
 * told the kernel of a list in there. That can be asked while the thread runs.
 */
static void find_thread_stack(struct proc_layout *layout, pid_t tid)
{
	const struct proc_mapping *stack;
	uint64_t list = 0;
	bool has_guard;
	size_t size;

	if (syscall(SYS_get_robust_list, tid, &list, &size))
		return;
	stack = proc_layout_find(layout, list);
	if (!stack || stack->inode || stack == layout->mappings)
		return;
	has_guard = stack[-1].end == stack->start && !stack[-1].protection;
	if (has_guard || stack->end - list <= DESCRIPTOR_SIZE_MAX)
		add_stack(layout, tid, stack->start,
			  roundup(list + 1, getpagesize()));
}

/* A new thread can wait long for its first turn, which must use up no try. */
static bool has_no_list_yet(pid_t tid)
{
	uint64_t list = 0;
	size_t size;

	return !syscall(SYS_get_robust_list, tid, &list, &size) && !list;
}

bool proc_layout_lacks_stack(const struct proc_layout *layout, pid_t tid)
{
	return map_get(&layout->threads, tid) < STACK_TRIES &&
	       (tid == layout->pid || !has_no_list_yet(tid));
}

void proc_layout_find_stack(struct proc_layout *layout, pid_t tid)
{
	if (!proc_layout_lacks_stack(layout, tid))
		return;
	map_put(&layout->threads, tid, map_get(&layout->threads, tid) + 1);
	if (tid == layout->pid)
		find_main_stack(layout);
	else
		find_thread_stack(layout, tid);
}

void proc_layout_find_stacks(struct proc_layout *layout)
{
	struct proc_ids living = { 0 };
	struct map threads = { 0 };

	proc_list_threads(layout->pid, &living);
	for (size_t i = 0; i < living.count; i++) {
		pid_t tid = living.ids[i];

		proc_layout_find_stack(layout, tid);
		map_put(&threads, tid, map_get(&layout->threads, tid));
	}
	free(living.ids);
	map_clear(&layout->threads);
	layout->threads = threads;
}
