/* SPDX-License-Identifier: GPL-2.0 */
/* A replay's arrays. */
#ifndef REPLAY_MEMORY_H
#define REPLAY_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct array {
	char *bytes;
	size_t size;
	void *mapping;
	size_t mapped;
};

/* Maps @array->size untouched bytes, @skew past the start of a huge page. */
bool array_map(struct array *array, size_t skew, bool huge_pages);
void array_unmap(struct array *array);

#endif
