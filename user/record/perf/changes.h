/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to processes, from several rings, that wait for their turn in time. */
#ifndef PERF_CHANGES_H
#define PERF_CHANGES_H

#include "decode/spaces.h"

enum change_type {
	CHANGE_MAP,
	CHANGE_COMM,
	CHANGE_FORK,
	CHANGE_EXIT,
	CHANGE_GONE, /* a process has been reaped */
	CHANGE_REPAIR, /* records are missing: ask /proc */
};

struct change {
	uint64_t time_ns;
	uint64_t serial; /* keeps the order of equal times */
	enum change_type type;
	uint32_t pid;
	uint32_t tid;
	bool is_exec;
	union {
		struct mapping mapping;
		uint32_t parent_pid;
		char name[16];
	};
};

/* All zero is an empty queue. Its holder frees @items. */
struct changes {
	struct change *items;
	size_t first;
	size_t count; /* those taken included */
	size_t capacity;
	uint64_t serial;
};

/* Returns the change, for the rest to be filled in. */
struct change *changes_add(struct changes *changes, enum change_type type,
			   uint64_t time_ns, uint32_t pid);
/* Call after adding, and before taking. */
void changes_sort(struct changes *changes);
/* The oldest, unless that is later than @time_ns: then NULL. */
const struct change *changes_take(struct changes *changes, uint64_t time_ns);
bool changes_hold_exec(const struct changes *changes, uint32_t pid);

#endif
