/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a window's blocks into runs of acyclic paths, and hashes each. */
#ifndef ANALYSIS_CODE_LAPS_H
#define ANALYSIS_CODE_LAPS_H

#include <stddef.h>

#include <memsamp/trace.h>

/*
 * One run of a path. Its hash covers where it starts, its transfers and where
 * the last leads, but not how the recorder cut straight code into blocks.
 */
struct lap {
	uint64_t hash;
	uint32_t end; /* the index of the block after it */
	uint32_t nr_instructions;
};

/* All zero but for the trace is empty. */
struct lapper {
	const struct mst_reader *trace;
	struct lap_block *blocks;
	size_t nr_blocks;
	size_t block_capacity;
	struct lap *laps;
	size_t lap_capacity;
};

/* Sets the laps, and returns their number. The blocks after the last are open. */
size_t lapper_cut(struct lapper *lapper, const uint32_t *path, size_t length);
/* Equal for one place in every process. A cut must have seen the block. */
uint64_t lapper_start_key(const struct lapper *lapper, uint32_t block);
uint64_t lapper_transfer_key(const struct lapper *lapper, uint32_t block);
void lapper_free(struct lapper *lapper);

static inline bool block_transfers(const struct mst_code_block *block)
{
	return block->ending != MST_ENDING_NEXT;
}

#endif
