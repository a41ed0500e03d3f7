// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/alloc.h"
#include "util/texts.h"

uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = mix64(hash + (uint8_t)*text);
	return mix64(hash + 0x100);
}

bool texts_equal(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

const char *texts_keep(struct map *texts, const char *text)
{
	uint64_t key = hash_text(0, text);
	const char *kept;

	if (!text)
		return NULL;
	for (; (kept = (const char *)map_get(texts, key)); key++)
		if (!strcmp(kept, text))
			return kept;
	kept = xstrdup(text);
	map_put(texts, key, (uintptr_t)kept);
	return kept;
}
