// SPDX-License-Identifier: GPL-2.0
/*
 * heap MIB
 *
 * Each round writes and reads every page of so many blocks of 1 MiB.
 */
#include <stdlib.h>

#include "harness.h"

#define BLOCK_WORDS ((1 << 20) / sizeof(uint64_t))
#define PAGE_WORDS (4096 / sizeof(uint64_t))

static volatile uint64_t **blocks;
static size_t count;

static __attribute__((noinline)) void make_blocks(void)
{
	count = strtoul(argument(), NULL, 10);
	blocks = calloc(count, sizeof(*blocks));
	require(blocks);
	for (size_t i = 0; i < count; i++) {
		blocks[i] = malloc(BLOCK_WORDS * sizeof(uint64_t));
		require(blocks[i]);
	}
}

uint64_t workload_round(bool first)
{
	if (first)
		make_blocks();
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < BLOCK_WORDS; at += PAGE_WORDS)
			blocks[i][at] = i + at;
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < BLOCK_WORDS; at += PAGE_WORDS)
			require(blocks[i][at] == i + at);
	return count;
}
