/* SPDX-License-Identifier: GPL-2.0 */
/* How much memory a replay may take, and its arrays. */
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

/* What the host and the process's control groups leave, for all ranks. */
uint64_t memory_of_host(void);
/* What the process's own limits leave. */
uint64_t memory_of_process(void);
/* The size of one last-level cache, or 0. */
uint64_t memory_of_cache(void);

/* Maps @array->size untouched bytes, @skew past the start of a huge page. */
bool array_map(struct array *array, size_t skew, bool huge_pages);
void array_unmap(struct array *array);

#endif
