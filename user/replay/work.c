// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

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

/* Repeats a list to @length entries, each copy @step from the one before. */
static bool unroll(const uint64_t **list, uint64_t old_length, uint64_t length,
		   int64_t step, struct pattern *store, uint64_t memory,
		   struct failure *failure)
{
	int64_t span, reach;
	uint64_t shift;

	if (__builtin_mul_overflow(llabs(step), howmany(length, old_length),
				   &span) ||
	    __builtin_add_overflow(span, largest_index(*list, old_length),
				   &reach))
		return refuse(
			failure,
			"an index overflows as the pattern is extended; lower the size or the delta");
	if (!pattern_reserve(store, length, memory, failure))
		return false;
	shift = step < 0 ? span + step : 0;
	for (uint64_t j = 0; j < length; j++)
		store->index[j] = (*list)[j % old_length] + shift +
				  step * (j / old_length);
	*list = store->index;
	return true;
}

/* Makes one repetition of several. A kernel with a table has no other pattern. */
static bool extend(struct work *work, struct side *side, uint64_t length,
		   struct pattern store[2], uint64_t memory,
		   struct failure *failure)
{
	uint64_t copies = howmany(length, work->length),
		 old_table = side->table_length;
	int own = side == &work->to;
	int64_t table;

	if (!side->index)
		return true;
	if (__builtin_mul_overflow(old_table, copies, &table))
		table = INT64_MAX;
	if (side->table && !unroll(&side->table, old_table, table, side->delta,
				   &store[!own], memory, failure))
		return false;
	if (!unroll(&side->index, work->length, length,
		    side->table ? (int64_t)old_table : side->delta, &store[own],
		    memory, failure))
		return false;
	side->table_length = table;
	side->delta *= (int64_t)copies;
	return true;
}

bool work_resize(struct work *work, uint64_t length, struct pattern store[2],
		 uint64_t memory, struct failure *failure)
{
	if (length > work->length &&
	    (!extend(work, &work->from, length, store, memory, failure) ||
	     !extend(work, &work->to, length, store, memory, failure)))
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
