/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the blocks that test the budget. Logging tests it in each, since the
 * log must not overflow. Counting may overshoot, so it tests once on each way
 * round a loop and, for recursion, once in each run where that is cheap.
 */
#ifndef BURST_CHECKS_H
#define BURST_CHECKS_H

#include "record/burst/scan.h"

/* A stretch of a run that is entered only at its start. */
struct run_block {
	const struct step *first, *end;
	/* The step before which a test may change the flags, or NULL. */
	const struct step *dead_flags;
	int charge;
	bool checks;
	bool is_checked; /* no loop leads through its start without a test */
	bool can_pass_on; /* a cheap test or a return lies on each way from it */
};

/* Returns the number of @blocks, which has room for one a step. */
size_t checks_place(const struct run *run, struct cache *cache,
		    const struct source_request *request,
		    struct run_block *blocks);

/* Whether the jump that ends @block needs a target that is checked. */
static inline bool block_leaves_check(const struct run_block *block)
{
	const struct x86_insn *last = &block->end[-1].insn;

	return insn_jumps_directly(last) && last->target <= last->pc &&
	       !block->checks;
}

#endif
