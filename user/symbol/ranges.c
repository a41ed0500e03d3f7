// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbol/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct symbol_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return b->is_entry - a->is_entry;
}

void symbol_sort_ranges(struct symbol_range *ranges, size_t count)
{
	qsort(ranges, count, sizeof(*ranges), compare_ranges);
}
