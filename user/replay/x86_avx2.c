// SPDX-License-Identifier: GPL-2.0
/*
 * Four elements at a time. The dense side moves as a vector; the sparse side
 * is read by four loads or by one gather, whose speeds vary with the CPU.
 */
#include <immintrin.h>

#define TARGET __attribute__((target("avx2")))
#define GROUP 4
#include "replay/rows.h"

enum mode {
	LOADS,
	GATHERS
};

INLINE double *at(struct row row, struct cursor side, size_t j)
{
	return (double *)element(row.shape, side, j);
}

INLINE void move_one(struct row row, size_t j)
{
	*at(row, row.to, j) = *at(row, row.from, j);
}

INLINE __m256d gather(struct cursor side, size_t j)
{
	__m128i index = _mm_loadu_si128(
		(const __m128i *)((const uint32_t *)side.index + j));

	if (side.has_table)
		index = _mm_i32gather_epi32((const int *)side.table, index, 4);
	return _mm256_i32gather_pd((const double *)side.start, index, 8);
}

/* A broadcast needs only a load port, and a blend runs on any other. */
INLINE __m256d load_each(struct row row, size_t j)
{
	__m256d a = _mm256_broadcast_sd(at(row, row.from, j));
	__m256d b = _mm256_broadcast_sd(at(row, row.from, j + 1));
	__m256d c = _mm256_broadcast_sd(at(row, row.from, j + 2));
	__m256d d = _mm256_broadcast_sd(at(row, row.from, j + 3));

	return _mm256_blend_pd(_mm256_blend_pd(a, b, 2),
			       _mm256_blend_pd(c, d, 8), 12);
}

INLINE void store_each(struct row row, size_t j, __m256d values)
{
	__m128d low = _mm256_castpd256_pd128(values);
	__m128d high = _mm256_extractf128_pd(values, 1);

	_mm_storel_pd(at(row, row.to, j), low);
	_mm_storeh_pd(at(row, row.to, j + 1), low);
	_mm_storel_pd(at(row, row.to, j + 2), high);
	_mm_storeh_pd(at(row, row.to, j + 3), high);
}

INLINE void move_group(struct row row, size_t j)
{
	__m256d values;

	if (row.from.is_dense)
		values = _mm256_loadu_pd(at(row, row.from, j));
	else if (row.shape.mode == GATHERS)
		values = gather(row.from, j);
	else
		values = load_each(row, j);
	if (row.to.is_dense)
		_mm256_storeu_pd(at(row, row.to, j), values);
	else
		store_each(row, j, values);
}

TARGET static void run_loads(const struct loop *loop)
{
	walk_ordinary(loop, true, LOADS);
}

TARGET static void run_gathers(const struct loop *loop)
{
	walk_ordinary(loop, false, GATHERS);
}

static bool has_avx2(void)
{
	return __builtin_cpu_supports("avx2");
}

static bool reads_sparse(const struct loop *loop)
{
	return loop_is_ordinary(loop) && loop->from.index;
}

const struct variant avx2_variant = { "avx2", has_avx2, loop_is_ordinary,
				      run_loads };
const struct variant avx2_gather_variant = { "avx2-gather", has_avx2,
					     reads_sparse, run_gathers };
