/* SPDX-License-Identifier: GPL-2.0 */
/* Indices as their steps: 4 bytes for most, and next to none for a step of 1. */
#ifndef PATTERNS_PACKED_H
#define PATTERNS_PACKED_H

#include <stddef.h>
#include <stdint.h>

/* All zero is empty, and the first step is from 0. */
struct packed {
	uint64_t nr_ones; /* steps of 1 that follow the words */
	int32_t *words;
	size_t count;
	size_t capacity;
};

/* Steps of 1 may be counted instead. Returns the bytes that it allocated. */
size_t packed_add(struct packed *packed, int64_t step);
void packed_visit(const struct packed *packed,
		  void (*visit)(void *context, uint64_t index), void *context);
void packed_free(struct packed *packed);

#endif
