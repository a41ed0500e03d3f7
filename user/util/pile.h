/* SPDX-License-Identifier: GPL-2.0 */
/* Allocations that end together, in memory that then serves the next ones. */
#ifndef UTIL_PILE_H
#define UTIL_PILE_H

#include <stddef.h>

/* All zero is empty. */
struct pile {
	struct pile_block *used; /* the latest first */
	struct pile_block *spare;
	size_t taken; /* of the latest */
};

/* The memory is not cleared. */
void *pile_take(struct pile *pile, size_t size);
/* NULL if @bytes is. */
void *pile_copy(struct pile *pile, const void *bytes, size_t size);
void pile_empty(struct pile *pile);
void pile_free(struct pile *pile);

#endif
