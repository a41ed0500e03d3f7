/* SPDX-License-Identifier: GPL-2.0 */
/* What a configuration copies, in one form for the five kernels. */
#ifndef REPLAY_WORK_H
#define REPLAY_WORK_H

#include "replay/config.h"

/* As struct loop_side, but in elements. The patterns are borrowed. */
struct side {
	const uint64_t *index; /* NULL on the dense side */
	const uint64_t *table;
	size_t table_length;
	int64_t delta;
};

struct work {
	enum kernel kernel;
	struct side from;
	struct side to;
	uint64_t length;
	uint64_t count;
	uint64_t wrap;
	unsigned int element_size;
	int64_t seed;
};

struct range {
	uint64_t first;
	uint64_t count;
};

/* Part @n of @total things that are shared out evenly into @parts. */
static inline struct range range_part(uint64_t total, uint64_t n,
				      uint64_t parts)
{
	uint64_t first = (unsigned __int128)total * n / parts;
	uint64_t end = (unsigned __int128)total * (n + 1) / parts;

	return (struct range){ first, end - first };
}

static inline uint64_t side_element(const struct side *side, uint64_t j)
{
	if (!side->index)
		return j;
	return side->table ? side->table[side->index[j]] : side->index[j];
}

struct work work_of(const struct config *config);
/* Cuts or extends the pattern. New indices go to @store, the caller's. */
bool work_resize(struct work *work, uint64_t length, struct pattern store[2],
		 uint64_t memory, struct failure *failure);
/* Keeps one rank's part of the pattern, which may be none of it. */
void work_partition(struct work *work, int rank, int ranks);
/* Spatter's count of the bytes moved, or UINT64_MAX if that overflows. */
uint64_t work_bytes(const struct work *work);

#endif
