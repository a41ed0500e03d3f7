/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a list that repeats into its period, a delta and a count. */
#ifndef PATTERNS_FOLD_H
#define PATTERNS_FOLD_H

#include "patterns/weave.h"

struct folding {
	/* Given: a delta is a whole number of elements, and never negative. */
	unsigned int shift[2];
	bool second_stays; /* the second column's must be 0 */

	enum fold how;
	size_t length;
	uint64_t count;
	uint64_t delta[2]; /* in bytes */
};

/* Leaves the pattern at the start of @weave's columns. */
void fold(struct weave *weave, struct folding *folding);

#endif
