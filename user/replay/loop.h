/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's part of a replay, as the CPU's loops and the GPU take it. */
#ifndef REPLAY_LOOP_H
#define REPLAY_LOOP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum kernel {
	KERNEL_GATHER,
	KERNEL_SCATTER,
	KERNEL_GS,
	KERNEL_MULTIGATHER,
	KERNEL_MULTISCATTER,
	NR_KERNELS
};

/* Element j of a row is table[index[j]], index[j], or j on the dense side. */
struct loop_side {
	char *base; /* of row 0 */
	int64_t step; /* from one row to the next, in bytes */
	const void *index;
	const void *table;
};

/* Neighbours on both sides. In bytes, from the start of each row. */
struct block {
	uint64_t from;
	uint64_t to;
	uint64_t size;
};

/*
 * Repetition i copies a row of elements. On a sparse side that is row
 * order[i], or i with no order, and on the dense side row i % wrap.
 */
struct loop {
	enum kernel kernel;
	struct loop_side from;
	struct loop_side to;
	uint64_t first; /* repetition */
	uint64_t count;
	uint64_t length;
	uint64_t wrap;
	const uint64_t *order;
	unsigned int element_size;
	bool is_wide; /* indices have 64 bits, not 31 */
	bool is_atomic;
	unsigned int prefetch; /* how many accesses ahead, or 0 */
	uint64_t prefetch_rows; /* the same, rounded up to rows */
	struct block *blocks; /* for block copies, or NULL */
	size_t nr_blocks;
};

#endif
