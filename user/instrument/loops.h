/* SPDX-License-Identifier: GPL-2.0 */
/* The loops of a routine, from the innermost outwards. */
#ifndef INSTRUMENT_LOOPS_H
#define INSTRUMENT_LOOPS_H

#include "instrument/body.h"

struct loops {
	const struct body *body;
	uint32_t *order; /* the blocks, each before those that it leads on to */
	uint32_t *rank; /* each block's place in that order */
	uint32_t *innermost; /* each block's loop so far, as its header */
	uint32_t unvisited;
	size_t budget;

	/* The current loop: its blocks in order, starting with its header. */
	uint32_t *members;
	uint32_t nr_members;
	uint32_t *position; /* each block's place among them, or NO_INDEX */
};

void loops_init(struct loops *loops, const struct body *body);
void loops_free(struct loops *loops);
bool loops_next(struct loops *loops);

/* Whether @block is in the current loop, and in none inside it. */
static inline bool loops_owns(const struct loops *loops, uint32_t block)
{
	return loops->innermost[block] == loops->members[0];
}

#endif
