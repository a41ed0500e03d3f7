/* SPDX-License-Identifier: GPL-2.0 */
/* One lasting copy of each distinct string. */
#ifndef UTIL_TEXTS_H
#define UTIL_TEXTS_H

#include <stdbool.h>

#include "util/map.h"

/* @text may be NULL, here and below. */
uint64_t hash_text(uint64_t hash, const char *text);
bool texts_equal(const char *a, const char *b);
/* The copy lasts until map_free_values(@texts). */
const char *texts_keep(struct map *texts, const char *text);

#endif
