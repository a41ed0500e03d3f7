// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "replay/variant.h"
#include "util/alloc.h"

static const struct variant *const variants[] = {
	&scalar_variant,
#ifdef __x86_64__
	&avx2_variant,
	&avx2_gather_variant,
	&avx512_variant,
#endif
};

_Static_assert(ARRAY_SIZE(variants) <= VARIANTS_MAX, "raise VARIANTS_MAX");

static bool is_offered(const struct variant *variant, const char *name)
{
	return (!name || !strcasecmp(name, variant->name)) &&
	       (!variant->is_supported || variant->is_supported());
}

const struct variant *variant_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++)
		if (is_offered(variants[i], name))
			return variants[i];
	return NULL;
}

size_t variants_for(const struct loop *loop, const char *name,
		    const struct variant *found[VARIANTS_MAX])
{
	size_t count = 0;

	found[0] = loop->blocks ? &block_variant : &scalar_variant;
	for (size_t i = 0; i < ARRAY_SIZE(variants) && !loop->blocks; i++)
		if (is_offered(variants[i], name) &&
		    (!variants[i]->suits || variants[i]->suits(loop)))
			found[count++] = variants[i];
	return count ?: 1;
}
