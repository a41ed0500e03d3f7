/* SPDX-License-Identifier: GPL-2.0 */
/* The addresses of an instruction, or of two in step, thread after thread. */
#ifndef PATTERNS_WEAVE_H
#define PATTERNS_WEAVE_H

#include "patterns/instruction.h"

/* One thread's part. */
struct strand {
	size_t start;
	size_t count;
	uint64_t length; /* above count if its period is known to go on */
};

struct weave {
	uint64_t *addr[2]; /* the second is NULL for one instruction */
	size_t count;
	struct strand strands[LANES_MAX];
	size_t nr_strands;
	size_t *starts; /* of the pieces, then count */
	size_t nr_pieces;
	size_t capacity;
	bool is_cut;
};

void weave_one(struct weave *weave, const struct instruction *instruction,
	       size_t max_length);
/*
 * Pairs each access of @user with the one of @load that came before it. False,
 * with nothing to free, unless they come in equal numbers.
 */
bool weave_two(struct weave *weave, const struct instruction *user,
	       const struct instruction *load, size_t max_length);
void weave_free(struct weave *weave);

#endif
