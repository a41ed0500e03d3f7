// SPDX-License-Identifier: GPL-2.0
/* The period of the steps, from the borders of Knuth, Morris and Pratt. */
#include <stdbool.h>
#include <stdlib.h>

#include "patterns/period.h"
#include "util/alloc.h"

static inline bool same_step(const uint64_t *a, const uint64_t *b, size_t i,
			     size_t j)
{
	return a[i + 1] - a[i] == a[j + 1] - a[j] &&
	       (!b || b[i + 1] - b[i] == b[j + 1] - b[j]);
}

size_t find_period(const uint64_t *a, const uint64_t *b, size_t count)
{
	size_t period = 1, matched = 0;
	uint32_t *border;

	if (count < 2)
		return 0;
	/* Most borders are 0, so most of these pages are never touched. */
	border = xcalloc(count, sizeof(*border));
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
