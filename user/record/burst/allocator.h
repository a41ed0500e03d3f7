/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions of an allocator in a file that defines malloc. */
#ifndef BURST_ALLOCATOR_H
#define BURST_ALLOCATOR_H

#include "symbol/binary.h"
#include "util/map.h"

struct allocator_function {
	const char *name; /* a prefix, if it ends in a star */
	uint8_t releases; /* CALL_FREE or CALL_UNMAP: rsi bytes at rdi */
	uint8_t acquires; /* CALL_*, with these two registers */
	uint8_t first;
	uint8_t second;
};

/* Fills @entries, for allocator_function_at(). It stays empty for most files. */
void allocator_search(const struct binary *binary, struct map *entries);
/* The function that starts at an offset in the file, or NULL. */
const struct allocator_function *
allocator_function_at(const struct map *entries, uint64_t offset);

#endif
