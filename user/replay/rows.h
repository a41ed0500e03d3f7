/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk over a loop's rows, which each variant compiles for itself. All is
 * inlined, so whatever a struct shape holds as a constant costs nothing.
 *
 * The includer first defines TARGET, the attributes of its functions, and
 * GROUP, and then the two functions that are only declared here.
 */
#ifndef REPLAY_ROWS_H
#define REPLAY_ROWS_H

#include <sys/param.h>

#include "replay/variant.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED_MAX 16

struct shape {
	enum kernel kernel;
	unsigned int size; /* of an element */
	unsigned int unrolled; /* the length of a row, or 0 for any */
	bool is_wide;
	bool holds_indices; /* of an unrolled row in registers, where they fit */
	int mode; /* the includer's */
};

struct cursor {
	char *start;
	const void *index;
	const void *table;
	bool is_dense;
	bool has_table;
	bool has_wide_index;
};

struct row {
	const struct loop *loop;
	struct shape shape;
	struct cursor from;
	struct cursor to;
};

/* These copy element @j of a row, and GROUP elements from @j on. */
INLINE void move_one(struct row row, size_t j);
INLINE void move_group(struct row row, size_t j);

INLINE char *element(struct shape shape, struct cursor side, size_t j)
{
	if (!side.is_dense)
		j = side.has_wide_index ? ((const uint64_t *)side.index)[j] :
					  ((const uint32_t *)side.index)[j];
	/* The second look-up is the point of a kernel, so it is never hoisted. */
	if (side.has_table)
		j = shape.is_wide ? ((const volatile uint64_t *)side.table)[j] :
				    ((const volatile uint32_t *)side.table)[j];
	return side.start + j * shape.size;
}

INLINE void move_row(struct row row, size_t length)
{
	size_t j = 0;

	if (row.shape.unrolled) {
#pragma GCC unroll 4
		for (; j < row.shape.unrolled; j += GROUP)
			move_group(row, j);
		return;
	}
	for (; j + GROUP <= length; j += GROUP)
		move_group(row, j);
	for (; j < length; j++)
		move_one(row, j);
}

INLINE struct cursor open_side(struct shape shape, const struct loop_side *side,
			       enum kernel dense, enum kernel dense_too,
			       enum kernel indirect)
{
	return (struct cursor){
		.index = side->index,
		.table = side->table,
		.is_dense = shape.kernel == dense || shape.kernel == dense_too,
		.has_table = shape.kernel == indirect,
		.has_wide_index = shape.is_wide,
	};
}

/* No store can reach a local copy, so the compiler need not load it again. */
INLINE struct cursor hold(struct shape shape, struct cursor side,
			  uint64_t *held)
{
	if (side.is_dense || !shape.holds_indices)
		return side;
#pragma GCC unroll 16
	for (size_t j = 0; j < shape.unrolled; j++)
		held[j] = ((const uint32_t *)side.index)[j];
	side.index = held;
	side.has_wide_index = true;
	return side;
}

INLINE void walk(const struct loop *loop, struct shape shape)
{
	const struct loop_side from = loop->from, to = loop->to;
	const uint64_t *order = shape.unrolled ? NULL : loop->order;
	const uint64_t end = loop->first + loop->count, length = loop->length;
	uint64_t i = loop->first, dense = i % loop->wrap;
	uint64_t held_from[UNROLLED_MAX], held_to[UNROLLED_MAX];
	struct row row = {
		loop,
		shape,
		open_side(shape, &loop->from, KERNEL_SCATTER,
			  KERNEL_MULTISCATTER, KERNEL_MULTIGATHER),
		open_side(shape, &loop->to, KERNEL_GATHER, KERNEL_MULTIGATHER,
			  KERNEL_MULTISCATTER),
	};

	row.from = hold(shape, row.from, held_from);
	row.to = hold(shape, row.to, held_to);
	/* A lap ends where the dense side wraps, so no row needs a division. */
	for (; i < end; dense = 0) {
		uint64_t lap_end = i + MIN(end - i, loop->wrap - dense);

		row.from.start =
			from.base +
			from.step * (int64_t)(row.from.is_dense ? dense : i);
		row.to.start = to.base +
			       to.step * (int64_t)(row.to.is_dense ? dense : i);
		for (; i < lap_end; i++) {
			if (order && !row.from.is_dense)
				row.from.start = from.base +
						 from.step * (int64_t)order[i];
			if (order && !row.to.is_dense)
				row.to.start =
					to.base + to.step * (int64_t)order[i];
			move_row(row, length);
			row.from.start += from.step;
			row.to.start += to.step;
		}
	}
}

INLINE void walk_as(const struct loop *loop, struct shape shape,
		    enum kernel kernel)
{
	shape.kernel = kernel;
	walk(loop, shape);
}

INLINE void walk_by_kernel(const struct loop *loop, struct shape shape)
{
	switch (loop->kernel) {
	case KERNEL_GATHER:
		walk_as(loop, shape, KERNEL_GATHER);
		break;
	case KERNEL_SCATTER:
		walk_as(loop, shape, KERNEL_SCATTER);
		break;
	case KERNEL_GS:
		walk_as(loop, shape, KERNEL_GS);
		break;
	case KERNEL_MULTIGATHER:
		walk_as(loop, shape, KERNEL_MULTIGATHER);
		break;
	default:
		walk_as(loop, shape, KERNEL_MULTISCATTER);
	}
}

/* Rows as long as one or two cache lines are the usual, and are unrolled. */
INLINE void walk_ordinary(const struct loop *loop, bool holds_indices, int mode)
{
	struct shape shape = { .size = sizeof(double), .mode = mode };

	if (loop->order ||
	    (loop->length != 8 && loop->length != UNROLLED_MAX)) {
		walk_by_kernel(loop, shape);
		return;
	}
	shape.holds_indices = holds_indices;
	if (loop->length == 8) {
		shape.unrolled = 8;
		walk_by_kernel(loop, shape);
	} else {
		shape.unrolled = UNROLLED_MAX;
		walk_by_kernel(loop, shape);
	}
}

#endif
