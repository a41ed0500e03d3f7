/* SPDX-License-Identifier: GPL-2.0 */
/* What a watcher of the target's allocator tells the sink. */
#ifndef OBJECTS_HEAP_OP_H
#define OBJECTS_HEAP_OP_H

#include <stddef.h>
#include <stdint.h>

#define CALL_STACK_MAX 12

enum heap_op_type {
	HEAP_ALLOCATE, /* it replaces the blocks that it overlaps */
	HEAP_FREE, /* an unknown address is ignored */
	HEAP_MAP,
	HEAP_UNMAP,
	HEAP_FORK, /* a space's first: it has the blocks of space @address */
	HEAP_LOSS, /* some operations are missing here */
	/* A new program. @address is in our library, and @bytes its arena; or 0. */
	HEAP_START,
	HEAP_DROP_STACK, /* no later operation has @stack */
};

/* A realloc is a free and an allocation. */
struct heap_op {
	uint64_t address;
	uint64_t bytes;
	uint64_t time_ns;
	uint32_t tid;
	/*
	 * How many accesses its thread's open window had by then. From the
	 * preloaded library, it is the place of the record in the arena.
	 */
	uint32_t position;
	uint32_t stack; /* from sink_add_stack(), to allocate or map */
	enum heap_op_type type;
	uint32_t owner; /* the pid, if the space is given as MST_NO_ID */
};

/* Return addresses from the allocator's outwards, then zeros. */
struct call_stack {
	uint64_t returns[CALL_STACK_MAX];
};

static inline uint64_t hash_returns(const uint64_t *returns, size_t depth)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < depth; i++)
		hash = (hash ^ hash >> 29 ^ returns[i]) *
		       UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}

#endif
