/* SPDX-License-Identifier: GPL-2.0 */
/* From the addresses of instructions to a pattern. */
#ifndef PATTERNS_SHAPE_H
#define PATTERNS_SHAPE_H

#include "patterns/weave.h"

/*
 * Frees @weave, which holds @head's accesses and, for a kernel of two parts,
 * @partner's. False, with nothing to free, if they do not fit the kernel.
 */
bool shape_pattern(struct pattern *pattern, enum pattern_kernel kernel,
		   struct weave *weave, const struct instruction *head,
		   const struct instruction *partner, size_t max_length);
/* The fidelity check of one part. */
void measure_part(struct pattern *pattern, size_t number,
		  const struct instruction *instruction);
void pattern_free(struct pattern *pattern);

static inline bool is_multi(enum pattern_kernel kernel)
{
	return kernel == PATTERN_MULTIGATHER || kernel == PATTERN_MULTISCATTER;
}

#endif
