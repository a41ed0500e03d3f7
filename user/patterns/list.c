// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "patterns/list.h"
#include "util/alloc.h"
#include "util/cpu.h"

#define MALLOC_SLACK 64

uint64_t *list_resize(uint64_t *list, size_t count)
{
	size_t bytes = count * sizeof(*list), before;

	if (bytes < HUGE_PAGE)
		return xreallocarray(list, count, sizeof(*list));
	/* With malloc's header, whole huge pages: the kernel aligns those. */
	bytes = roundup(bytes + MALLOC_SLACK, HUGE_PAGE) - MALLOC_SLACK;
	list = xreallocarray(list, 1, bytes);
	/* All of its mapping, which realloc() can then still move as one. */
	before = (uintptr_t)list % getpagesize();
	madvise((char *)list - before, before + bytes, MADV_HUGEPAGE);
	return list;
}

struct range range_of(const uint64_t *addr, size_t count)
{
	struct range range = { UINT64_MAX, 0 };

	for (size_t i = 0; i < count; i++) {
		range.low = MIN(range.low, addr[i]);
		range.high = MAX(range.high, addr[i]);
	}
	return range;
}

static inline bool same_step(const uint64_t *a, const uint64_t *b, size_t i,
			     size_t j)
{
	return a[i + 1] - a[i] == a[j + 1] - a[j] &&
	       (!b || b[i + 1] - b[i] == b[j + 1] - b[j]);
}

/* From the borders of Knuth, Morris and Pratt. */
static size_t search_borders(const uint64_t *a, const uint64_t *b, size_t count)
{
	uint32_t *border = xcalloc(count, sizeof(*border));
	size_t period = 1, matched = 0;

	for (size_t i = 1; i + 1 < count && period <= count / 2; i++) {
		while (matched && !same_step(a, b, i, matched))
			matched = border[matched - 1];
		if (same_step(a, b, i, matched))
			border[i] = ++matched;
		period = i + 1 - matched;
	}
	free(border);
	return period <= count / 2 ? period : 0;
}

size_t find_period(const uint64_t *a, const uint64_t *b, size_t count)
{
	size_t period = 1, work = 0;

	/* Trying each is faster and needs no table, unless many nearly fit. */
	while (period <= count / 2) {
		size_t run = 0;

		while (period + run + 1 < count &&
		       same_step(a, b, run, period + run))
			run++;
		if (period + run + 1 == count)
			return period;
		work += run;
		if (work > 2 * count)
			return search_borders(a, b, count);
		/* No period is shorter than an opening run of equal steps. */
		period += period == 1 ? run + 1 : 1;
	}
	return 0;
}
