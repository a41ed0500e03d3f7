/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Describes the blocks that a log names. Their sites and code blocks go to the
 * sink only once a window needs them: most translated code is never sampled.
 */
#ifndef BURST_BLOCK_H
#define BURST_BLOCK_H

#include "record/burst/scan.h"
#include "record/sink.h"

/* A place in a block, by what lies before it. Each lane is an access. */
struct cut {
	uint8_t instructions;
	uint8_t accesses;
};

/* Returns the index of the new block. */
uint32_t block_add(struct cache *cache, const struct text *text,
		   const struct step *first, const struct step *end);

static inline struct log_op *block_ops(const struct cache *cache,
				       const struct log_block *block)
{
	return cache->ops + block->first_op;
}

uint32_t block_site(const struct cache *cache, struct sink *sink,
		    const struct log_block *block, struct log_op *op);
/* The code block of what lies between two places, which must be something. */
uint32_t block_excerpt(struct cache *cache, struct sink *sink,
		       struct log_block *block, struct cut from, struct cut to);
unsigned int block_instructions_before(const struct cache *cache,
				       const struct log_block *block,
				       uint64_t pc);

#endif
