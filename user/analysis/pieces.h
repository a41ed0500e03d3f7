/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reuse distances that a run of samples has within itself. They depend on
 * nothing before it, so runs can be measured side by side. What is left for
 * recency_join() is one access for each distinct block.
 */
#ifndef ANALYSIS_PIECES_H
#define ANALYSIS_PIECES_H

#include "analysis/sample.h"
#include "util/pile.h"

/* What the run has of one stretch. */
struct piece {
	struct piece *next;
	const struct sample *last_sample;
	bool is_latest; /* of its thread, so a later run may continue it */

	/* The first access to each block, in order. */
	uint32_t count;
	uint64_t *addr;
	uint32_t *rank; /* of the block's last use, among those of all blocks */
	uint32_t *distance; /* room for that from before the run */
	uint32_t **place; /* where that belongs in its sample */
};

/*
 * Gives @samples, which lie in memory in their order, columns of distances from
 * @pile. Reorders the list, and returns the pieces that may need joining.
 */
struct piece *pieces_measure(struct sample **samples, size_t count,
			     unsigned int block_shift, struct pile *pile);

#endif
