/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's first-level cache, with sets, which reuse distances know nothing
 * of. It stays warm over the gaps between windows.
 */
#ifndef ADVICE_CACHE_H
#define ADVICE_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#define CACHE_SETS 64
#define CACHE_WAYS_MAX 32

struct cached_line {
	uint64_t tag; /* the line's number plus 1, or 0 */
	uint64_t used; /* a bit for each byte, or each 64th of a longer line */
	uint32_t fetcher; /* the stream that missed it */
};

/* All zero is empty. Each set has its latest line first. */
struct l1_cache {
	struct cached_line sets[CACHE_SETS][CACHE_WAYS_MAX];
};

/*
 * Makes @line the latest of its set, and returns it. After a miss it is blank
 * and @evicted is what it replaced.
 */
static inline struct cached_line *cache_touch(struct l1_cache *cache,
					      unsigned int ways, uint64_t line,
					      struct cached_line *evicted,
					      bool *missed)
{
	struct cached_line *set = cache->sets[line % CACHE_SETS];
	struct cached_line moving = set[0];

	for (unsigned int way = 1; moving.tag != line + 1 && way < ways;
	     way++) {
		struct cached_line next = set[way];

		set[way] = moving;
		moving = next;
	}
	*missed = moving.tag != line + 1;
	if (*missed) {
		*evicted = moving;
		moving = (struct cached_line){ .tag = line + 1 };
	}
	set[0] = moving;
	return set;
}

#endif
