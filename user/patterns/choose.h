/* SPDX-License-Identifier: GPL-2.0 */
/* Ranks the instructions that passed the filters, and makes patterns of the top. */
#ifndef PATTERNS_CHOOSE_H
#define PATTERNS_CHOOSE_H

#include "patterns/instruction.h"

/* Reorders @all, and gives each of them to @found as a candidate. */
void choose_patterns(struct instruction **all, size_t count,
		     const struct pattern_options *options,
		     struct patterns *found);

#endif
