// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "record/objects/nursery.h"

void nursery_put(struct nursery *nursery, const struct live_block *block)
{
	size_t index = cradle_index(block->start);

	if (!nursery->count++) {
		nursery->low = UINT64_MAX;
		nursery->high = nursery->longest = 0;
	}
	nursery->low = MIN(nursery->low, block->start);
	nursery->high = MAX(nursery->high, block->end);
	nursery->longest = MAX(nursery->longest, block->end - block->start);
	nursery->taken[index / 64] |= UINT64_C(1) << index % 64;
	nursery->cradles[index] = *block;
}

void nursery_remove(struct nursery *nursery, const struct live_block *block)
{
	size_t index = block - nursery->cradles;

	nursery->taken[index / 64] &= ~(UINT64_C(1) << index % 64);
	nursery->count--;
}

const struct live_block *nursery_around(const struct nursery *nursery,
					uint64_t address)
{
	for (uint64_t back = 0; back < nursery->longest + 32; back += 32) {
		const struct live_block *block =
			nursery_at(nursery, address - back);

		if (block && block->start <= address &&
		    block->start >> 5 == (address - back) >> 5)
			return address < block->end ? block : NULL;
	}
	return NULL;
}

const struct live_block *nursery_next(const struct nursery *nursery,
				      size_t *index)
{
	for (; *index < NR_CRADLES; *index = (*index | 63) + 1) {
		uint64_t rest = nursery->taken[*index / 64] >> *index % 64;

		if (rest) {
			*index += __builtin_ctzll(rest);
			return &nursery->cradles[(*index)++];
		}
	}
	return NULL;
}
