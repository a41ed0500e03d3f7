/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A passage is a block that has accesses other than slots, with the blocks that
 * ran next, up to a reach in instructions. A program has far fewer distinct
 * ones than it runs, so they are counted here and each is studied only once.
 */
#ifndef ANALYSIS_CODE_PASSAGES_H
#define ANALYSIS_CODE_PASSAGES_H

#include "analysis/code/code.h"
#include "analysis/sample.h"

struct passage {
	const uint32_t *blocks;
	/*
	 * The low halves of the addresses of its slots, in order, in one run of
	 * it. Which of them are equal follows from the code, so any run will do.
	 */
	const uint32_t *slots;
	uint32_t nr_blocks;
	uint64_t seen;
	double weight;
};

/* Gets passages that begin with the same block, whenever memory fills up. */
typedef void (*study_fn)(void *student, const struct passage *passages,
			 size_t count);

struct passages *passages_new(struct code *code, uint32_t reach, study_fn study,
			      void *student);
/* Takes emptied samples too. Returns false if it has no path. */
bool passages_add(struct passages *passages, const struct sample *sample);
/* Hands over those that are left, and frees @passages. */
void passages_finish(struct passages *passages);

#endif
