/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call stacks that one watcher has told the sink of. Each program has its
 * code at other addresses, so a set must be dropped now and then.
 */
#ifndef OBJECTS_STACK_SET_H
#define OBJECTS_STACK_SET_H

#include "record/sink.h"
#include "util/map.h"

/* All zero is empty. */
struct stack_set {
	struct map ids; /* a stack's hash to 1 + the sink's id */
};

uint32_t stack_set_add(struct stack_set *set, struct sink *sink,
		       const uint64_t *returns, size_t depth);

/* Equal stacks get the same id. */
static inline uint32_t stack_set_id(struct stack_set *set, struct sink *sink,
				    const uint64_t *returns, size_t depth)
{
	uint64_t found = map_get(&set->ids, hash_returns(returns, depth));

	return found ? found - 1 : stack_set_add(set, sink, returns, depth);
}

/*
 * Empties it, once the sink has every operation with its ids. @space and @pid
 * are as those had them.
 */
void stack_set_drop(struct stack_set *set, struct sink *sink, uint32_t space,
		    uint32_t pid);

#endif
