// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/pile.h"

#define BLOCK_BYTES_MIN ((size_t)1 << 20)

struct pile_block {
	struct pile_block *next;
	size_t size;
	char bytes[];
};

static void add_block(struct pile *pile, size_t size)
{
	struct pile_block *block = pile->spare;

	if (block)
		pile->spare = block->next;
	if (!block || block->size < size) {
		free(block);
		size = MAX(size, BLOCK_BYTES_MIN);
		block = xreallocarray(NULL, 1, sizeof(*block) + size);
		block->size = size;
	}
	block->next = pile->used;
	pile->used = block;
	pile->taken = 0;
}

void *pile_take(struct pile *pile, size_t size)
{
	size = roundup(size, sizeof(uint64_t));
	if (!pile->used || size > pile->used->size - pile->taken)
		add_block(pile, size);
	pile->taken += size;
	return pile->used->bytes + pile->taken - size;
}

void *pile_copy(struct pile *pile, const void *bytes, size_t size)
{
	return bytes ? memcpy(pile_take(pile, size), bytes, size) : NULL;
}

void pile_empty(struct pile *pile)
{
	while (pile->used) {
		struct pile_block *block = pile->used;

		pile->used = block->next;
		block->next = pile->spare;
		pile->spare = block;
	}
}

void pile_free(struct pile *pile)
{
	pile_empty(pile);
	while (pile->spare) {
		struct pile_block *block = pile->spare;

		pile->spare = block->next;
		free(block);
	}
}
