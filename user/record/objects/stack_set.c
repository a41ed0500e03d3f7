// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/objects/stack_set.h"
#include "util/alloc.h"

uint32_t stack_set_add(struct stack_set *set, struct sink *sink,
		       const uint64_t *returns, size_t depth)
{
	struct call_stack stack = { 0 };
	uint32_t id;

	memcpy(stack.returns, returns, depth * sizeof(*returns));
	id = sink_add_stack(sink, &stack);
	map_put(&set->ids, hash_returns(returns, depth), (uint64_t)id + 1);
	return id;
}

void stack_set_drop(struct stack_set *set, struct sink *sink, uint32_t space,
		    uint32_t pid)
{
	struct heap_op *ops;
	size_t count = 0;

	if (!set->ids.count)
		return;
	ops = xcalloc(set->ids.count, sizeof(*ops));
	for (size_t i = 0; i < set->ids.capacity; i++)
		if (set->ids.entries[i].value)
			ops[count++] = (struct heap_op){
				.type = HEAP_DROP_STACK,
				.stack = set->ids.entries[i].value - 1,
			};
	sink_add_heap(sink, space, pid, ops, count);
	free(ops);
	map_clear(&set->ids);
}
