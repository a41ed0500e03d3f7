/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PATTERNS_PERIOD_H
#define PATTERNS_PERIOD_H

#include <stddef.h>
#include <stdint.h>

/*
 * The least p, up to half of @count, for which a[i + p] - a[i] is the same for
 * every i, and likewise in @b unless that is NULL. Returns 0 if there is none.
 */
size_t find_period(const uint64_t *a, const uint64_t *b, size_t count);

#endif
