/* SPDX-License-Identifier: GPL-2.0 */
/* Exact reuse distances, in memory that grows with the distinct blocks. */
#ifndef ANALYSIS_DISTANCE_H
#define ANALYSIS_DISTANCE_H

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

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

/* The distinct blocks that it has seen. */
size_t lru_stack_count(const struct lru_stack *stack);
/* Gives each of those the number of blocks whose last use came before its own. */
void lru_stack_rank(struct lru_stack *stack, const uint64_t *addr, size_t count,
		    uint32_t *rank);
/*
 * The same as touching a run of accesses, given only the first to each block and
 * those ranks within the run. The others' distances do not depend on @stack.
 */
void lru_stack_touch_firsts(struct lru_stack *stack, const uint64_t *addr,
			    const uint32_t *rank, size_t count,
			    uint32_t *distance);

/* The first of @count distances from @i on that is cold, or @count. */
static inline uint32_t next_cold(const uint32_t *distance, uint32_t i,
				 uint32_t count)
{
	const wchar_t *all = (const wchar_t *)distance;
	const wchar_t *found =
		wmemchr(all + i, (wchar_t)DISTANCE_COLD, count - i);

	return found ? found - all : count;
}

#endif
