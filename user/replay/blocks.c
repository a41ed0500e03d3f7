// SPDX-License-Identifier: GPL-2.0
/* --block-copy: neighbouring elements move together, however wide that is. */
#include <string.h>

#include "replay/variant.h"

#define LINE 64

static void copy_block(char *to, const char *from, size_t size)
{
	size_t done = 0;

	for (; done + LINE <= size; done += LINE) {
		memcpy(to + done, from + done, LINE);
		/* Or this becomes a call, which a short block cannot repay. */
		__asm__ volatile("" ::: "memory");
	}
	if (size - done == sizeof(double))
		memcpy(to + done, from + done, sizeof(double));
	else if (size > done)
		memcpy(to + done, from + done, size - done);
}

static void run_blocks(const struct loop *shared)
{
	const struct loop loop = *shared;
	int64_t dense = loop.first % loop.wrap;

	for (uint64_t i = loop.first; i < loop.first + loop.count; i++) {
		int64_t sparse = loop.order ? loop.order[i] : i;
		const char *from =
			loop.from.base +
			loop.from.step * (loop.from.index ? sparse : dense);
		char *to = loop.to.base +
			   loop.to.step * (loop.to.index ? sparse : dense);

		for (size_t n = 0; n < loop.nr_blocks; n++)
			copy_block(to + loop.blocks[n].to,
				   from + loop.blocks[n].from,
				   loop.blocks[n].size);
		if ((uint64_t)++dense == loop.wrap)
			dense = 0;
	}
}

const struct variant block_variant = { .name = "block-copy",
				       .run = run_blocks };
