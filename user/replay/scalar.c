// SPDX-License-Identifier: GPL-2.0
/* Loops for any CPU: one load and one store for each element. */
#include <string.h>

#define TARGET
#define GROUP 4
#include "replay/rows.h"

enum mode {
	PLAIN,
	PREFETCHING,
	FLEXIBLE
};

/* A long pattern looks ahead in itself, and a short one to a later row. */
INLINE void prefetch(struct row row, struct cursor side, int64_t step, size_t j)
{
	size_t ahead = row.loop->prefetch, length = row.loop->length;

	if (side.is_dense)
		return;
	if (j + ahead < length)
		__builtin_prefetch(element(row.form, side, j + ahead));
	else if (!row.loop->order)
		__builtin_prefetch(
			(void *)((uintptr_t)element(row.form, side, j) +
				 (uint64_t)step * row.loop->prefetch_rows));
}

#define EXCHANGE(type, to, from)                                               \
	(void)__atomic_exchange_n((volatile typeof(type) *)(to),               \
				  *(const type *)(from), __ATOMIC_SEQ_CST)

INLINE void exchange(char *to, const char *from, unsigned int size)
{
	if (size == 8)
		EXCHANGE(uint64_t, to, from);
	else if (size == 4)
		EXCHANGE(uint32_t, to, from);
	else if (size == 2)
		EXCHANGE(uint16_t, to, from);
	else
		EXCHANGE(uint8_t, to, from);
}

INLINE void move(struct row row, size_t j, char *to)
{
	const struct loop *loop = row.loop;
	const char *from = element(row.form, row.from, j);

	if (row.form.mode == PREFETCHING ||
	    (row.form.mode == FLEXIBLE && loop->prefetch)) {
		prefetch(row, row.from, loop->from.step, j);
		prefetch(row, row.to, loop->to.step, j);
	}
	if (row.form.mode == FLEXIBLE && loop->is_atomic)
		exchange(to, from, row.form.size);
	else
		memcpy(to, from, row.form.size);
}

INLINE void move_one(struct row row, size_t j)
{
	move(row, j, element(row.form, row.to, j));
}

INLINE void move_group(struct row row, size_t j)
{
	struct targets to = targets_of(row, j);

	move(row, j, to.a);
	move(row, j + 1, to.b);
	move(row, j + 2, to.c);
	move(row, j + 3, to.d);
}

/* Decides everything as it goes, for what is rare or slow in any case. */
static void run_flexible(const struct loop *loop)
{
	walk(loop, (struct form){ .kernel = loop->kernel,
				  .size = loop->element_size,
				  .is_wide = loop->is_wide,
				  .mode = FLEXIBLE });
}

static void run_wide(const struct loop *loop)
{
	walk_by_kernel(
		loop, (struct form){ .size = sizeof(double), .is_wide = true });
}

static void run_prefetching(const struct loop *shared)
{
	/* No store can reach a copy, so its fields stay in registers. */
	const struct loop loop = *shared;
	const struct form form = { .size = sizeof(double),
				   .mode = PREFETCHING };

	walk_by_kernel(&loop, form);
}

static void run_ordinary(const struct loop *loop)
{
	const struct form form = { .size = sizeof(double),
				   .holds_indices = true };

	if (!walk_unrolled(loop, form, 1) && !walk_unrolled(loop, form, 2))
		walk_ordinary(loop, true, PLAIN);
}

#define DEFINE_RUN(bytes)                                                      \
	static void run_##bytes(const struct loop *loop)                       \
	{                                                                      \
		walk_by_kernel(loop, (struct form){ .size = (bytes) });        \
	}

DEFINE_RUN(1)
DEFINE_RUN(2)
DEFINE_RUN(4)
DEFINE_RUN(16)
DEFINE_RUN(32)
DEFINE_RUN(64)

static void run_scalar(const struct loop *loop)
{
	static void (*const by_size[])(const struct loop *loop) = {
		run_1, run_2, run_4, run_ordinary, run_16, run_32, run_64,
	};
	bool is_double = loop->element_size == sizeof(double);

	if (!loop->is_atomic && !loop->is_wide && !loop->prefetch)
		by_size[__builtin_ctz(loop->element_size)](loop);
	else if (is_double && !loop->is_atomic && !loop->prefetch)
		run_wide(loop);
	else if (is_double && !loop->is_atomic && !loop->is_wide)
		run_prefetching(loop);
	else
		run_flexible(loop);
}

const struct variant scalar_variant = { .name = "scalar", .run = run_scalar };
