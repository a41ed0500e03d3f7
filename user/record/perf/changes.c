// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "record/perf/changes.h"
#include "util/alloc.h"

struct change *changes_add(struct changes *changes, enum change_type type,
			   uint64_t time_ns, uint32_t pid)
{
	changes->items = xgrow(changes->items, &changes->capacity,
			       changes->count + 1, sizeof(*changes->items));
	changes->items[changes->count] =
		(struct change){ time_ns, changes->serial++, type, .pid = pid };
	return &changes->items[changes->count++];
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : a->serial > b->serial;
}

void changes_sort(struct changes *changes)
{
	if (!changes->count)
		return;
	changes->count -= changes->first;
	memmove(changes->items, changes->items + changes->first,
		changes->count * sizeof(*changes->items));
	changes->first = 0;
	qsort(changes->items, changes->count, sizeof(*changes->items),
	      compare_changes);
}

const struct change *changes_take(struct changes *changes, uint64_t time_ns)
{
	if (changes->first == changes->count ||
	    changes->items[changes->first].time_ns > time_ns)
		return NULL;
	return &changes->items[changes->first++];
}

bool changes_hold_exec(const struct changes *changes, uint32_t pid)
{
	for (size_t i = changes->first; i < changes->count; i++)
		if (changes->items[i].pid == pid && changes->items[i].is_exec)
			return true;
	return false;
}
