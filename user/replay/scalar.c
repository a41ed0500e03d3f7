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
		__builtin_prefetch(element(row.shape, side, j + ahead));
	else if (!row.loop->order)
		__builtin_prefetch(
			(void *)((uintptr_t)element(row.shape, side, j) +
				 (uint64_t)step * howmany((uint32_t)ahead,
							  (uint32_t)length)));
}

#define EXCHANGE(type, to, from)                                               \
	(void)__atomic_exchange_n((volatile type *)(to),                       \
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

INLINE void move_one(struct row row, size_t j)
{
	const struct loop *loop = row.loop;
	const char *from = element(row.shape, row.from, j);
	char *to = element(row.shape, row.to, j);

	if (row.shape.mode != PLAIN && loop->prefetch) {
		prefetch(row, row.from, loop->from.step, j);
		prefetch(row, row.to, loop->to.step, j);
	}
	if (row.shape.mode == FLEXIBLE && loop->is_atomic)
		exchange(to, from, row.shape.size);
	else
		memcpy(to, from, row.shape.size);
}

INLINE void move_group(struct row row, size_t j)
{
	move_one(row, j);
	move_one(row, j + 1);
	move_one(row, j + 2);
	move_one(row, j + 3);
}

/* Decides everything as it goes, for what is rare or slow in any case. */
static void run_flexible(const struct loop *loop)
{
	walk(loop, (struct shape){ .kernel = loop->kernel,
				   .size = loop->element_size,
				   .is_wide = loop->is_wide,
				   .mode = FLEXIBLE });
}

static void run_wide(const struct loop *loop)
{
	walk_by_kernel(loop, (struct shape){ .size = sizeof(double),
					     .is_wide = true });
}

static void run_prefetching(const struct loop *loop)
{
	walk_by_kernel(loop, (struct shape){ .size = sizeof(double),
					     .mode = PREFETCHING });
}

static void run_ordinary(const struct loop *loop)
{
	walk_ordinary(loop, true, PLAIN);
}

#define DEFINE_RUN(bytes)                                                      \
	static void run_##bytes(const struct loop *loop)                       \
	{                                                                      \
		walk_by_kernel(loop, (struct shape){ .size = (bytes) });       \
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
