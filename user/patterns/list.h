/* SPDX-License-Identifier: GPL-2.0 */
/* Long lists of addresses. */
#ifndef PATTERNS_LIST_H
#define PATTERNS_LIST_H

#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t low;
	uint64_t high;
};

/* As realloc(), on huge pages: faults would cost more than filling it does. */
uint64_t *list_resize(uint64_t *list, size_t count);
struct range range_of(const uint64_t *addr, size_t count);

/*
 * The least p, up to half of @count, for which a[i + p] - a[i] is the same for
 * every i, and likewise in @b unless that is NULL. Returns 0 if there is none.
 */
size_t find_period(const uint64_t *a, const uint64_t *b, size_t count);

#endif
