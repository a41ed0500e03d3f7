/* SPDX-License-Identifier: GPL-2.0 */
/* Turns native code into code that also counts or logs its accesses. */
#ifndef BURST_TRANSLATE_H
#define BURST_TRANSLATE_H

#include "record/burst/cache.h"
#include "record/burst/image.h"

/*
 * Returns where @pc's translation is in the target, or 0 if it is not in
 * translatable memory. With @indirect, the table will lead there too. The cache
 * must have room.
 */
uint64_t translate(struct cache *cache, struct image *image, enum tier tier,
		   uint64_t pc, bool indirect);

#endif
