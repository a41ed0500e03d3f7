/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Joins a run's code to the rest of the cache. A jump or call to code that is
 * not there yet leads to a stub that asks for it, and is patched later.
 */
#ifndef BURST_LINK_H
#define BURST_LINK_H

#include "record/burst/emit.h"
#include "record/burst/scan.h"

struct jump {
	uint64_t target;
	uint32_t site;
	bool is_call;
	bool wants_check;
};

struct table_entry {
	uint64_t pc;
	uint32_t offset;
};

/* What is left to do once a run has been emitted. */
struct linker {
	struct emitter *e;
	struct run *run;
	size_t nr_jumps, nr_table_entries;
	struct jump jumps[2 * RUN_STEPS_MAX];
	struct table_entry table_entries[RUN_STEPS_MAX + 1];
};

static inline bool entry_serves(const struct entry *entry, bool wants_check)
{
	return entry && entry->body && (entry->checked || !wants_check);
}

void link_begin(struct linker *linker, struct emitter *e, struct run *run);
void link_jump(struct linker *linker, unsigned int condition, uint64_t target,
	       bool wants_check);
/* To the target's prologue: see transfer.h. */
void link_call(struct linker *linker, uint64_t target);
/* Lets indirect transfers reach the code that follows. */
void link_table_entry(struct linker *linker, uint64_t pc);
/* Lets the calls that wait for @pc reach the code that follows. */
void link_prologue(struct linker *linker, uint64_t pc);
/* Only now may other threads find the new code. */
void link_publish(struct linker *linker);

#endif
