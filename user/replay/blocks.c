// SPDX-License-Identifier: GPL-2.0
/* --block-copy: neighbouring elements move together, however wide that is. */
#include <string.h>

#define TARGET
#define GROUP 1
#include "replay/rows.h"

#define LINE 64

INLINE void copy_block(char *to, const char *from, size_t size)
{
	size_t done = 0;

	for (; done + LINE <= size; done += LINE) {
		memcpy(to + done, from + done, LINE);
		/* Or this becomes a call, which a short block cannot repay. */
		__asm__("" : "+r"(done));
	}
	if (size - done == sizeof(double))
		memcpy(to + done, from + done, sizeof(double));
	else if (size > done)
		memcpy(to + done, from + done, size - done);
}

/* Here a row's elements are its blocks. A mode is the size of a lone one. */
INLINE void move_one(struct row row, size_t j)
{
	const struct block *block = &row.loop->blocks[j];

	if (row.form.mode)
		memcpy(row.to.start, row.from.start, row.form.mode);
	else
		copy_block(row.to.start + block->to,
			   row.from.start + block->from, block->size);
}

INLINE void move_group(struct row row, size_t j)
{
	move_one(row, j);
}

static void run_blocks(const struct loop *shared)
{
	struct loop loop = *shared;

	loop.length = loop.nr_blocks;
	if (loop.length == 1 && loop.blocks->size == LINE && !loop.order) {
		loop.from.base += loop.blocks->from;
		loop.to.base += loop.blocks->to;
		walk_by_kernel(&loop,
			       (struct form){ .unrolled = 1, .mode = LINE });
	} else {
		walk_by_kernel(&loop, (struct form){ 0 });
	}
}

const struct variant block_variant = { .name = "block-copy",
				       .run = run_blocks };
