// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/code/cells.h"
#include "analysis/code/laps.h"
#include "util/alloc.h"

#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

struct lap_block {
	uint64_t start; /* a hash of the place */
	uint64_t
		factor; /* these two leave the hash alone unless it transfers */
	uint64_t term;
	uint64_t ip;
	uint64_t ends_below; /* a next block below this ip ends the lap */
	uint64_t nr_instructions;
};

static struct lap_block describe(const struct mst_reader *trace,
				 const struct mst_code_block *block)
{
	struct mst_site start = block_start(block), end = block_end(block);
	struct lap_block result = {
		.start = mix64(site_key(trace, &start)),
		.factor = 1,
		.ip = block->ip,
		.nr_instructions = block->nr_instructions,
	};

	if (!block_transfers(block))
		return result;
	result.factor = MULTIPLIER;
	result.term = mix64(~site_key(trace, &end));
	result.ends_below = block->ending == MST_ENDING_CALL ||
					    block->ending == MST_ENDING_RETURN ?
				    UINT64_MAX :
				    end.ip + 1;
	return result;
}

static void learn(struct lapper *lapper)
{
	const struct mst_code_block *block;

	while ((block = mst_get_code_block(lapper->trace, lapper->nr_blocks))) {
		lapper->blocks =
			xgrow(lapper->blocks, &lapper->block_capacity,
			      lapper->nr_blocks + 1, sizeof(*lapper->blocks));
		lapper->blocks[lapper->nr_blocks++] =
			describe(lapper->trace, block);
	}
}

/* Without a branch, as no predictor knows where laps end. */
size_t lapper_cut(struct lapper *lapper, const uint32_t *path, size_t length)
{
	const struct lap_block *blocks, *block;
	uint64_t hash, nr_instructions = 0;
	struct lap *lap;

	learn(lapper);
	lapper->laps = xgrow(lapper->laps, &lapper->lap_capacity, length,
			     sizeof(*lap));
	lap = lapper->laps;
	blocks = lapper->blocks;
	block = &blocks[path[0]];
	hash = block->start;
	for (size_t i = 1; i < length; i++) {
		const struct lap_block *next = &blocks[path[i]];
		uint64_t ends = next->ip < block->ends_below;
		uint64_t goes_on = ends - 1;

		hash = hash * block->factor + block->term;
		hash += block->factor == 1 ? 0 : next->start;
		nr_instructions += block->nr_instructions;
		*lap = (struct lap){ hash, i, nr_instructions };
		lap += ends;
		hash = (hash & goes_on) | (next->start & ~goes_on);
		nr_instructions &= goes_on;
		block = next;
	}
	return lap - lapper->laps;
}

uint64_t lapper_start_key(const struct lapper *lapper, uint32_t block)
{
	return lapper->blocks[block].start;
}

uint64_t lapper_transfer_key(const struct lapper *lapper, uint32_t block)
{
	return lapper->blocks[block].term;
}

void lapper_free(struct lapper *lapper)
{
	free(lapper->blocks);
	free(lapper->laps);
}
