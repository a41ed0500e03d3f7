// SPDX-License-Identifier: GPL-2.0
/*
 * The distance tells whether an access fetches, so no block need be evicted on
 * time. Two tables take turns: when one holds FETCH_DISTANCE blocks, every
 * block that is only in the other has left the cache.
 */
#include <math.h>
#include <sys/param.h>

#include "analysis/metrics/fetches.h"
#include "util/alloc.h"

#define PLACE_BITS 11
#define NR_PLACES (1 << PLACE_BITS)
/* A block has at most 64 pieces: the bytes of a line. */
#define PIECE_BITS 6

struct fetch {
	uint64_t block;
	uint64_t turn; /* any but the table's marks a free slot */
	uint64_t pieces; /* that have been used */
	double *used; /* of the origin that fetched it */
};

struct fetches {
	unsigned int block_shift;
	unsigned int piece_shift;
	double piece; /* as a share of a block */
	uint64_t turn;
	unsigned int count; /* of blocks in this turn */
	struct fetch tables[2][NR_PLACES];
};

struct fetches *fetches_new(unsigned int block_shift)
{
	struct fetches *fetches = xcalloc(1, sizeof(*fetches));
	unsigned int bits = MIN(block_shift, PIECE_BITS);

	fetches->block_shift = block_shift;
	fetches->piece_shift = block_shift - bits;
	fetches->piece = ldexp(1, -(int)bits);
	fetches->turn = 2;
	return fetches;
}

static inline size_t home_of(uint64_t block)
{
	return block * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS);
}

static inline struct fetch *probe(struct fetches *fetches, uint64_t turn,
				  uint64_t block)
{
	struct fetch *table = fetches->tables[turn % 2];
	size_t i = home_of(block);

	while (table[i].block != block && table[i].turn == turn)
		i = (i + 1) % NR_PLACES;
	return &table[i];
}

/* Brings @block into this turn, with what the last one knew if it is @cached. */
static void admit(struct fetches *fetches, struct fetch *slot, uint64_t block,
		  bool cached)
{
	if (cached)
		*slot = *probe(fetches, fetches->turn - 1, block);
	slot->block = block;
	slot->turn = fetches->turn;
	if (++fetches->count == FETCH_DISTANCE) {
		fetches->count = 0;
		fetches->turn++;
	}
}

/* Returns the number of pieces that this access is the first to use. */
static unsigned int use(struct fetches *fetches, const struct sample *sample,
			size_t i, struct origin *origin)
{
	uint64_t block = sample->addr[i] >> fetches->block_shift;
	uint64_t mask = (UINT64_C(1) << fetches->block_shift) - 1;
	uint32_t size = sample->size ? sample->size[i] : origin->size;
	uint64_t start = sample->addr[i] & mask;
	/* What lies beyond the block is left out. */
	unsigned int last = MIN(start + size - 1, mask) >> fetches->piece_shift;
	unsigned int first = start >> fetches->piece_shift;
	uint64_t pieces = (UINT64_C(2) << last) - (UINT64_C(1) << first);
	struct fetch *fetch = probe(fetches, fetches->turn, block);
	bool cached = sample->distance[i] < FETCH_DISTANCE;
	unsigned int count = last - first + 1;

	if (fetch->turn != fetches->turn)
		admit(fetches, fetch, block, cached);
	if (!cached) {
		fetch->pieces = 0;
		fetch->used = &origin->activity.used;
	}
	if (!size || !(pieces & ~fetch->pieces))
		return 0;
	if (pieces & fetch->pieces)
		count = __builtin_popcountll(pieces & ~fetch->pieces);
	fetch->pieces |= pieces;
	*fetch->used += count * fetches->piece * sample->weight;
	return count;
}

/* The first access from @i on that may do more than use cached bytes again. */
static size_t skip_repeats(const struct fetches *fetches,
			   const struct sample *sample,
			   struct origin *const *origins, size_t i)
{
	const struct fetch *table = fetches->tables[fetches->turn % 2];
	const uint32_t *sizes = sample->size;

	for (; i < sample->count; i++) {
		uint64_t block = sample->addr[i] >> PIECE_BITS;
		const struct fetch *fetch = &table[home_of(block)];
		uint32_t size = sizes ? sizes[i] : origins[i]->size;
		uint64_t unused = ~fetch->pieces >> sample->addr[i] % 64;

		if (fetch->block != block || fetch->turn != fetches->turn ||
		    sample->distance[i] >= FETCH_DISTANCE ||
		    (uint32_t)__builtin_ctzll(unused | UINT64_C(1) << 63) <
			    size)
			break;
	}
	return i;
}

double fetches_add(struct fetches *fetches, const struct sample *sample,
		   struct origin *const *origins)
{
	bool has_lines = fetches->block_shift == PIECE_BITS;
	uint64_t total = 0;

	for (size_t i = 0; i < sample->count; i++) {
		if (has_lines)
			i = skip_repeats(fetches, sample, origins, i);
		if (i < sample->count)
			total += use(fetches, sample, i, origins[i]);
	}
	return (double)total * fetches->piece * sample->weight;
}
