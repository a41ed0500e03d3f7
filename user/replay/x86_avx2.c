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
	return (double *)element(row.form, side, j);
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

INLINE __m128d load_pair(struct row row, size_t j)
{
	__m128d low = _mm_load_sd(at(row, row.from, j));

	return _mm_loadh_pd(low, at(row, row.from, j + 1));
}

INLINE __m256d load_each(struct row row, size_t j)
{
	__m128d low = load_pair(row, j);

	return _mm256_set_m128d(load_pair(row, j + 2), low);
}

INLINE void store_each(struct row row, size_t j, __m256d values)
{
	__m128d low = _mm256_castpd256_pd128(values);
	__m128d high = _mm256_extractf128_pd(values, 1);
	struct targets to = targets_of(row, j);

	_mm_storel_pd(to.a, low);
	_mm_storeh_pd(to.b, low);
	_mm_storel_pd(to.c, high);
	_mm_storeh_pd(to.d, high);
}

INLINE void move_group(struct row row, size_t j)
{
	__m256d values;

	if (row.from.is_dense)
		values = _mm256_loadu_pd(at(row, row.from, j));
	else if (row.form.mode == GATHERS)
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
