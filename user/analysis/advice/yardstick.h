/* SPDX-License-Identifier: GPL-2.0 */
/* The caches that advice is given for. */
#ifndef ADVICE_YARDSTICK_H
#define ADVICE_YARDSTICK_H

#include "analysis/view.h"

struct yardstick {
	uint64_t l1_bytes;
	uint64_t l2_bytes;
	uint64_t line_bytes;
	uint64_t page_bytes;
	uint64_t tlb_entries;
	const char *origin; /* of the cache sizes, in a word */
};

extern const struct setting caches_setting;

/* The user's, or else the recorded machine's, or else common ones. */
struct yardstick yardstick_of(const struct context *context);
/* False if the analysis has blocks that no cache has as lines. */
bool blocks_are_lines(const struct context *context);

#endif
