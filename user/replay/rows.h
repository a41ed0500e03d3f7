/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk over a loop's rows, which each variant compiles for itself. All is
 * inlined, so whatever a struct form holds as a constant costs nothing.
 *
 * The includer first defines TARGET, the attributes of its functions, and
 * GROUP, and then the two functions that are only declared here.
 */
#ifndef REPLAY_ROWS_H
#define REPLAY_ROWS_H

#include <sys/param.h>

#include "replay/variant.h"

/* With sanitizers, so many copies would take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define INLINE static __attribute__((noinline, unused)) TARGET
#else
#define INLINE static inline __attribute__((always_inline)) TARGET
#endif
#define UNROLLED_MAX 16

struct form {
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
	struct form form;
	struct cursor from;
	struct cursor to;
};

/* These copy element @j of a row, and GROUP elements from @j on. */
INLINE void move_one(struct row row, size_t j);
INLINE void move_group(struct row row, size_t j);

INLINE char *element(struct form form, struct cursor side, size_t j)
{
	if (!side.is_dense)
		j = side.has_wide_index ? ((const uint64_t *)side.index)[j] :
					  ((const uint32_t *)side.index)[j];
	/* The second look-up is the point of a kernel, so it is never hoisted. */
	if (side.has_table)
		j = form.is_wide ? ((const volatile uint64_t *)side.table)[j] :
				   ((const volatile uint32_t *)side.table)[j];
	return side.start + j * form.size;
}

struct targets {
	void *a, *b, *c, *d;
};

/* Four look-ups at once, since a load may wait for each earlier store's address. */
INLINE struct targets targets_of(struct row row, size_t j)
{
	return (struct targets){ element(row.form, row.to, j),
				 element(row.form, row.to, j + 1),
				 element(row.form, row.to, j + 2),
				 element(row.form, row.to, j + 3) };
}

INLINE void move_row(struct row row, size_t length)
{
	size_t j = 0;

	if (row.form.unrolled >= GROUP) {
#pragma GCC unroll 4
		for (; j < row.form.unrolled; j += GROUP)
			move_group(row, j);
		return;
	}
	for (; j < length / GROUP * GROUP; j += GROUP)
		move_group(row, j);
	if (GROUP == 4 && row.form.size == sizeof(double)) {
		if (length & 2) {
			move_one(row, j);
			move_one(row, j + 1);
		}
		if (length & 1)
			move_one(row, length - 1);
		return;
	}
	for (; j < length; j++)
		move_one(row, j);
}

INLINE struct cursor open_side(struct form form, const struct loop_side *side,
			       enum kernel dense, enum kernel dense_too,
			       enum kernel indirect)
{
	return (struct cursor){
		.index = side->index,
		.table = side->table,
		.is_dense = form.kernel == dense || form.kernel == dense_too,
		.has_table = form.kernel == indirect,
		.has_wide_index = form.is_wide,
	};
}

/* No store can reach a local copy, so the compiler need not load it again. */
INLINE struct cursor hold(struct form form, struct cursor side, uint64_t *held)
{
	if (side.is_dense || !form.holds_indices || !form.unrolled)
		return side;
#pragma GCC unroll 16
	for (size_t j = 0; j < form.unrolled; j++)
		held[j] = ((const uint32_t *)side.index)[j];
	side.index = held;
	side.has_wide_index = true;
	return side;
}

INLINE void walk(const struct loop *loop, struct form form)
{
	const struct loop_side from = loop->from, to = loop->to;
	const uint64_t *order = form.unrolled ? NULL : loop->order;
	const uint64_t end = loop->first + loop->count,
		       length = form.unrolled ?: loop->length;
	uint64_t i = loop->first, dense = i % loop->wrap;
	uint64_t held_from[UNROLLED_MAX], held_to[UNROLLED_MAX];
	struct row row = {
		loop,
		form,
		open_side(form, &loop->from, KERNEL_SCATTER,
			  KERNEL_MULTISCATTER, KERNEL_MULTIGATHER),
		open_side(form, &loop->to, KERNEL_GATHER, KERNEL_MULTIGATHER,
			  KERNEL_MULTISCATTER),
	};

	row.from = hold(form, row.from, held_from);
	row.to = hold(form, row.to, held_to);
	/* A lap ends where the dense side wraps, so no row needs a division. */
	for (; i < end; dense = 0) {
		uint64_t left = MIN(end - i, loop->wrap - dense);

		row.from.start =
			from.base +
			from.step * (int64_t)(row.from.is_dense ? dense : i);
		row.to.start = to.base +
			       to.step * (int64_t)(row.to.is_dense ? dense : i);
		for (i += left; left; left--) {
			if (__builtin_expect(!!order, 0) && !row.from.is_dense)
				row.from.start =
					from.base +
					from.step * (int64_t)order[i - left];
			if (__builtin_expect(!!order, 0) && !row.to.is_dense)
				row.to.start =
					to.base +
					to.step * (int64_t)order[i - left];
			/* Or the compiler tracks a pointer for each element, and spills. */
			__asm__("" : "+r"(row.from.start), "+r"(row.to.start));
			move_row(row, length);
			row.from.start += from.step;
			row.to.start += to.step;
		}
	}
}

INLINE void walk_as(const struct loop *loop, struct form form,
		    enum kernel kernel)
{
	form.kernel = kernel;
	walk(loop, form);
}

INLINE void walk_by_kernel(const struct loop *loop, struct form form)
{
	switch (loop->kernel) {
	case KERNEL_GATHER:
		walk_as(loop, form, KERNEL_GATHER);
		break;
	case KERNEL_SCATTER:
		walk_as(loop, form, KERNEL_SCATTER);
		break;
	case KERNEL_GS:
		walk_as(loop, form, KERNEL_GS);
		break;
	case KERNEL_MULTIGATHER:
		walk_as(loop, form, KERNEL_MULTIGATHER);
		break;
	default:
		walk_as(loop, form, KERNEL_MULTISCATTER);
	}
}

INLINE bool walk_unrolled(const struct loop *loop, struct form form,
			  unsigned int length)
{
	if (loop->order || loop->length != length)
		return false;
	form.unrolled = length;
	walk_by_kernel(loop, form);
	return true;
}

/* Rows of the usual lengths are unrolled. */
INLINE void walk_ordinary(const struct loop *loop, bool holds_indices, int mode)
{
	struct form form = { .size = sizeof(double),
			     .holds_indices = holds_indices,
			     .mode = mode };

	if (!(holds_indices && walk_unrolled(loop, form, 4)) &&
	    !walk_unrolled(loop, form, 8) &&
	    !walk_unrolled(loop, form, UNROLLED_MAX))
		walk_by_kernel(loop, form);
}

#endif
