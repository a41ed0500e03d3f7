/* SPDX-License-Identifier: GPL-2.0 */
/* Exact reuse distances, in memory that grows with the distinct blocks. */
#ifndef ANALYSIS_DISTANCE_H
#define ANALYSIS_DISTANCE_H

#include <stddef.h>
#include <stdint.h>

#define DISTANCE_COLD UINT32_MAX

struct lru_stack *lru_stack_new(unsigned int block_shift);
void lru_stack_free(struct lru_stack *stack);
/* Forgets every block. */
void lru_stack_clear(struct lru_stack *stack);

/*
 * Gives each address the number of other distinct blocks that were touched
 * since its block last was, or DISTANCE_COLD.
 */
void lru_stack_touch(struct lru_stack *stack, const uint64_t *addr,
		     size_t count, uint32_t *distance);

#endif
