/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address spaces and their heaps. A translator says which space an operation is
 * in. Native watchers know only the pid, and the two are matched here.
 */
#ifndef OBJECTS_OWNERS_H
#define OBJECTS_OWNERS_H

#include "record/objects/heap.h"

/* An operation that was applied before the window that it lies in had come. */
struct early_op {
	struct heap_op op;
	uint64_t serial;
	struct live_block block; /* that it made or ended */
};

/* Those of one thread. */
struct early_ops {
	struct early_ops *next;
	uint32_t tid;
	bool is_stale;
	uint64_t dropped_ns; /* the time of the last one that found no room */
	struct early_op *ops;
	size_t count, capacity;
};

struct heap_owner {
	struct heap_owner *next;
	uint32_t key; /* as in the operations */
	bool is_stale;
	uint64_t anchor, arena; /* from HEAP_START */
	struct named_space *space; /* or NULL */
	struct heap heap;
	struct early_ops *early;
};

struct named_space {
	struct named_space *next; /* an older one */
	uint32_t id;
	uint32_t pid;
	bool is_stale;
	struct code_images images;
	struct map variables; /* the starts of those that were written */
	struct heap_owner *owner; /* or NULL */
};

struct owners {
	bool by_pid;
	struct named_space *spaces;
	struct heap_owner *heaps;
	/* These give pointers. */
	struct map space_by_id;
	struct map newest_by_pid;
	struct map heap_by_key;
};

struct named_space *owners_space(struct owners *owners, uint32_t id,
				 uint32_t pid);
/* NULL if it has none. */
struct heap_owner *owners_find(const struct owners *owners, uint32_t key);
/* An empty heap takes the place of the key's last. */
struct heap_owner *owners_begin(struct owners *owners, struct pen *pen,
				uint32_t key);
/* Gives @space the heap that its process has now, if that fits. */
void owners_match(struct owners *owners, struct named_space *space);
/* Writes totals, and frees what had ended by the sweep before; or all. */
void owners_sweep(struct owners *owners, struct pen *pen, bool is_last);

#endif
