/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a CPU can run a loop. */
#ifndef REPLAY_VARIANT_H
#define REPLAY_VARIANT_H

#include "replay/loop.h"

struct variant {
	const char *name;
	bool (*is_supported)(void); /* NULL if it is everywhere */
	bool (*suits)(const struct loop *loop); /* NULL if it suits any */
	void (*run)(const struct loop *loop);
};

#define VARIANTS_MAX 4

extern const struct variant scalar_variant, block_variant;
extern const struct variant avx2_variant, avx2_gather_variant, avx512_variant;

/* The vector variants and the unrolled scalar loops take only these. */
static inline bool loop_is_ordinary(const struct loop *loop)
{
	return loop->element_size == sizeof(double) && !loop->is_wide &&
	       !loop->is_atomic && !loop->prefetch;
}

/* NULL unless this CPU has it. */
const struct variant *variant_find(const char *name);
/* Those that can run @loop, or only that of @name if it can. At least one. */
size_t variants_for(const struct loop *loop, const char *name,
		    const struct variant *found[VARIANTS_MAX]);

#endif
