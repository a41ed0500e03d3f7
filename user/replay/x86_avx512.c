// SPDX-License-Identifier: GPL-2.0
/* Eight elements at a time, by the gather and scatter instructions. */

/* A test supplies both this and a model of the intrinsics. */
#ifndef TARGET
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,avx512f")))
#endif
#define GROUP 8
#include "replay/rows.h"

INLINE void move_one(struct row row, size_t j)
{
	*(double *)element(row.form, row.to, j) =
		*(double *)element(row.form, row.from, j);
}

INLINE __m256i indices(struct cursor side, size_t j)
{
	__m256i index = _mm256_loadu_si256(
		(const __m256i *)((const uint32_t *)side.index + j));

	return side.has_table ? _mm256_i32gather_epi32((const int *)side.table,
						       index, 4) :
				index;
}

/* Where indices repeat, a scatter leaves the last lane, as a plain loop does. */
INLINE void move_group(struct row row, size_t j)
{
	__m512d values;

	if (row.from.is_dense)
		values = _mm512_loadu_pd(element(row.form, row.from, j));
	else
		values = _mm512_i32gather_pd(indices(row.from, j),
					     row.from.start, 8);
	if (row.to.is_dense)
		_mm512_storeu_pd(element(row.form, row.to, j), values);
	else
		_mm512_i32scatter_pd(row.to.start, indices(row.to, j), values,
				     8);
}

TARGET static void run_avx512(const struct loop *loop)
{
	walk_ordinary(loop, false, 0);
}

static bool has_avx512(void)
{
	return __builtin_cpu_supports("avx512f");
}

const struct variant avx512_variant = { "avx512", has_avx512, loop_is_ordinary,
					run_avx512 };
