// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "record/objects/stack_set.h"
#include "record/objects/x86_dwarf.h"
#include "record/objects/x86_snapshot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define NR_BUCKETS 1024
#define WAYS 8

/* It holds for any copy with these return addresses in these places. */
struct known_stack {
	struct call_stack stack;
	uint16_t places[CALL_STACK_MAX];
	uint32_t depth;
	uint32_t id;
};

struct snapshots {
	pid_t pid;
	struct sink *sink;
	Dwfl *files; /* or NULL */
	uint64_t report_ns; /* the files are not listed again before this */
	const struct probe_event *event;
	struct stack_set stacks;
	struct known_stack found;
	unsigned int turn;
	struct known_stack known[NR_BUCKETS][WAYS];
};

static pid_t no_next_thread(Dwfl *files, void *context, void **thread)
{
	(void)files, (void)context, (void)thread;
	return 0;
}

static bool get_thread(Dwfl *files, pid_t tid, void *context, void **thread)
{
	(void)files, (void)tid;
	*thread = context;
	return true;
}

static bool read_word(Dwfl *files, Dwarf_Addr address, Dwarf_Word *word,
		      void *context)
{
	const struct probe_event *event = ((struct snapshots *)context)->event;
	uint64_t place = (address - event->sp) / sizeof(*word);

	(void)files;
	if (place < PROBE_STACK_WORDS)
		*word = event->stack[place];
	return place < PROBE_STACK_WORDS;
}

/* As they are in the caller, just before the call. */
static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct probe_event *event = ((struct snapshots *)context)->event;
	const Dwarf_Word bp_and_sp[] = { event->bp, event->sp + 8 };

	dwfl_thread_state_register_pc(thread, event->stack[0] - 1);
	return dwfl_thread_state_registers(thread, DWARF_RBP, 2, bp_and_sp);
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name,
			 Dwarf_Addr base, const char *file, const char *link,
			 GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)crc, (void)found;
	return -1;
}

static void list_files(struct snapshots *self)
{
	static const Dwfl_Callbacks finders = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debug_file,
	};
	static const Dwfl_Thread_Callbacks readers = {
		.next_thread = no_next_thread,
		.get_thread = get_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};

	self->report_ns = now_ns() + NS_PER_S;
	dwfl_end(self->files);
	self->files = dwfl_begin(&finders);
	if (!self->files)
		return;
	dwfl_linux_proc_report(self->files, self->pid);
	dwfl_report_end(self->files, NULL, NULL);
	dwfl_attach_state(self->files, NULL, self->pid, &readers, self);
}

struct snapshots *snapshots_new(pid_t pid, struct sink *sink)
{
	struct snapshots *self = xcalloc(1, sizeof(*self));

	self->pid = pid;
	self->sink = sink;
	list_files(self);
	return self;
}

void snapshots_free(struct snapshots *self)
{
	if (!self)
		return;
	dwfl_end(self->files);
	/* Not dropped: operations that have them may still be on their way. */
	map_clear(&self->stacks.ids);
	free(self);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	struct snapshots *self = context;
	struct known_stack *found = &self->found;
	Dwarf_Word sp, place;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL) ||
	    dwfl_frame_reg(frame, DWARF_RSP, &sp))
		return DWARF_CB_ABORT;
	place = (sp - self->event->sp) / 8 - 1;
	if (!place)
		return found->depth == 1 ? DWARF_CB_OK : DWARF_CB_ABORT;
	if (place >= PROBE_STACK_WORDS || self->event->stack[place] != pc)
		return DWARF_CB_ABORT;
	found->places[found->depth] = place;
	found->stack.returns[found->depth++] = pc;
	return found->depth < CALL_STACK_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool holds_for(const struct known_stack *known,
		      const struct probe_event *event)
{
	for (uint32_t i = 0; i < known->depth; i++)
		if (event->stack[known->places[i]] != known->stack.returns[i])
			return false;
	return known->depth;
}

uint32_t snapshots_unwind(struct snapshots *self,
			  const struct probe_event *event)
{
	struct known_stack *ways =
		self->known[mix64(event->stack[0] + event->sp) % NR_BUCKETS];

	for (int i = 0; i < WAYS; i++)
		if (holds_for(&ways[i], event))
			return ways[i].id;
	if (now_ns() >= self->report_ns &&
	    !dwfl_addrmodule(self->files, event->stack[0]))
		list_files(self);
	self->event = event;
	self->found = (struct known_stack){ .stack.returns[0] = event->stack[0],
					    .depth = 1 };
	if (self->files)
		dwfl_getthread_frames(self->files, self->pid, take_frame, self);
	self->found.id =
		stack_set_id(&self->stacks, self->sink,
			     self->found.stack.returns, self->found.depth);
	ways[self->turn++ % WAYS] = self->found;
	return self->found.id;
}
