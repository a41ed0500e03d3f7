/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The AVX-512 loops, compiled for any CPU against a model of the intrinsics
 * that they use: indices are signed, and lanes go from the lowest up.
 */
#ifndef UNIT_AVX512_MODEL_H
#define UNIT_AVX512_MODEL_H

#include <stdint.h>
#include <string.h>

#define LANES 8
#define MODEL static __attribute__((noinline))

typedef struct {
	int32_t lane[LANES];
} __m256i;

typedef struct {
	uint64_t lane[LANES];
} __m512d;

MODEL __m256i _mm256_loadu_si256(const void *from)
{
	__m256i vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

MODEL __m512d _mm512_loadu_pd(const void *from)
{
	__m512d vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

MODEL void _mm512_storeu_pd(void *to, __m512d vector)
{
	memcpy(to, &vector, sizeof(vector));
}

MODEL __m256i _mm256_i32gather_epi32(const void *base, __m256i index,
				     int64_t scale)
{
	__m256i vector;

	for (int n = 0; n < LANES; n++)
		memcpy(&vector.lane[n],
		       (const char *)base + index.lane[n] * scale, 4);
	return vector;
}

MODEL __m512d _mm512_i32gather_pd(__m256i index, const void *base,
				  int64_t scale)
{
	__m512d vector;

	for (int n = 0; n < LANES; n++)
		memcpy(&vector.lane[n],
		       (const char *)base + index.lane[n] * scale, 8);
	return vector;
}

MODEL void _mm512_i32scatter_pd(void *base, __m256i index, __m512d vector,
				int64_t scale)
{
	for (int n = 0; n < LANES; n++)
		memcpy((char *)base + index.lane[n] * scale, &vector.lane[n],
		       8);
}

#define TARGET
#define __builtin_cpu_supports(feature) true
#define avx512_variant modelled_avx512_variant
#include "replay/x86_avx512.c" /* NOLINT(bugprone-suspicious-include) */

#endif
