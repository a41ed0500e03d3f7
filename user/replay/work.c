// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>

#include "replay/work.h"

static struct side direct_side(const struct config *config, enum role role)
{
	return (struct side){ .index = config->pattern[role].index,
			      .delta = config->delta[role] };
}

static struct side indirect_side(const struct config *config, enum role role)
{
	return (struct side){ .index = config->pattern[role].index,
			      .table = config->pattern[ROLE_MAIN].index,
			      .table_length = config->pattern[ROLE_MAIN].length,
			      .delta = config->delta[ROLE_MAIN] };
}

struct work work_of(const struct config *config)
{
	struct work work = {
		.kernel = config->kernel,
		.length = config->pattern[ROLE_GATHER].length	       ?:
				  config->pattern[ROLE_SCATTER].length ?:
				  config->pattern[ROLE_MAIN].length,
		.count = config->count,
		.wrap = config->wrap,
		.element_size = config->element_size,
		.seed = config->seed,
	};

	switch (config->kernel) {
	case KERNEL_GATHER:
		work.from = direct_side(config, ROLE_MAIN);
		break;
	case KERNEL_SCATTER:
		work.to = direct_side(config, ROLE_MAIN);
		break;
	case KERNEL_MULTIGATHER:
		work.from = indirect_side(config, ROLE_GATHER);
		break;
	case KERNEL_MULTISCATTER:
		work.to = indirect_side(config, ROLE_SCATTER);
		break;
	default:
		work.from = direct_side(config, ROLE_GATHER);
		work.to = direct_side(config, ROLE_SCATTER);
	}
	return work;
}

/* Unrolls repetitions into the pattern. Picks from a table only repeat. */
static bool extend(struct side *side, uint64_t old_length, uint64_t length,
		   struct pattern *store, uint64_t memory,
		   struct failure *failure)
{
	uint64_t copies = (length + old_length - 1) / old_length;
	int64_t delta = side->table ? 0 : side->delta, span, reach;
	uint64_t shift;

	if (!side->index)
		return true;
	if (__builtin_mul_overflow(llabs(delta), copies, &span) ||
	    __builtin_add_overflow(span, largest_index(side->index, old_length),
				   &reach))
		return refuse(
			failure,
			"at size %" PRIu64
			" an index overflows; lower the size or the delta",
			length);
	if (!pattern_reserve(store, length, memory, failure))
		return false;
	shift = delta < 0 ? span + delta : 0;
	for (uint64_t j = 0; j < length; j++)
		store->index[j] = side->index[j % old_length] + shift +
				  delta * (j / old_length);
	side->index = store->index;
	if (!side->table)
		side->delta = delta < 0 ? -span : span;
	return true;
}

bool work_resize(struct work *work, uint64_t length, struct pattern store[2],
		 uint64_t memory, struct failure *failure)
{
	if (length > work->length && (!extend(&work->from, work->length, length,
					      &store[0], memory, failure) ||
				      !extend(&work->to, work->length, length,
					      &store[1], memory, failure)))
		return false;
	work->length = length;
	return true;
}

void work_partition(struct work *work, int rank, int ranks)
{
	struct range part;

	if (work->length < (uint64_t)ranks) {
		work->count = range_part(work->count, rank, ranks).count;
		return;
	}
	part = range_part(work->length, rank, ranks);
	work->length = part.count;
	if (work->from.index)
		work->from.index += part.first;
	if (work->to.index)
		work->to.index += part.first;
}

uint64_t work_bytes(const struct work *work)
{
	uint64_t sides = work->kernel == KERNEL_GS ? 2 : 1;
	int64_t bytes;

	if (__builtin_mul_overflow(sides * work->element_size * work->length,
				   work->count, &bytes))
		return UINT64_MAX;
	return bytes;
}
