/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses that may nest, and the innermost one at an address. */
#ifndef SYMBOL_SPANS_H
#define SYMBOL_SPANS_H

#include <stddef.h>
#include <stdint.h>

struct span {
	uint64_t start;
	uint64_t end;
	uint32_t item; /* the owner's index for it */
	uint32_t outer; /* 1 + the index of the span open at start, or 0 */
};

/* All zero is empty. */
struct spans {
	struct span *all;
	size_t count;
	size_t capacity;
};

/* Of spans that start together, the one added last counts as innermost. */
void spans_add(struct spans *spans, uint64_t start, uint64_t end,
	       uint32_t item);
/* Call once, between adding and finding. */
void spans_sort(struct spans *spans);
const struct span *spans_find(const struct spans *spans, uint64_t address);
/* The lowest start above @address, or UINT64_MAX. */
uint64_t spans_next_start(const struct spans *spans, uint64_t address);
/* The highest end before an @address that no span holds, or 0. */
uint64_t spans_last_end(const struct spans *spans, uint64_t address);
void spans_free(struct spans *spans);

#endif
