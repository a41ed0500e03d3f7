/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the gather that feeds an instruction its address or its value. */
#ifndef PATTERNS_LINK_H
#define PATTERNS_LINK_H

#include "patterns/instruction.h"

struct bond {
	enum link link;
	struct instruction *partner; /* NULL unless the two are merged */
	struct pattern pattern; /* of the two, not yet measured */
};

/* @bond is all zero. Without code, only @others are tried as partners. */
void find_bond(struct bond *bond, const struct instruction *head,
	       struct instruction *const *others, size_t nr_others,
	       size_t max_length);

#endif
