/* SPDX-License-Identifier: GPL-2.0 */
/* The hashed stream: every access to a subset of the blocks, which shrinks. */
#ifndef BURST_HASHED_H
#define BURST_HASHED_H

#include "record/sink.h"
#include "trace/hash.h"

#define HASHED_BLOCK_SHIFT 6
#define HASHED_RECORD_MAX 16384
#define SKETCH_BITS 65536

/* Shared by all threads of a recording. */
struct subset {
	uint32_t seed;
	unsigned int shift; /* it has 1 in 2^shift blocks */
	uint64_t accesses; /* recorded at that rate */
	/* Counts those of their blocks that a halving would keep. */
	uint32_t survivors;
	uint64_t sketch[SKETCH_BITS / 64];
};

/* One thread's. */
struct hashed {
	struct subset *subset;
	struct sink *sink;
	unsigned int shift; /* of the open record */
	struct mst_window window;
	uint32_t sites[HASHED_RECORD_MAX];
	uint64_t addresses[HASHED_RECORD_MAX];
	uint64_t from_ns; /* when the accesses now being added were made */
	uint64_t to_ns;
};

void subset_init(struct subset *subset, uint64_t seed);

/* @thread has the ids for its records. The caller frees the result. */
struct hashed *hashed_create(struct subset *subset, struct sink *sink,
			     const struct mst_window *thread);
/* Comes before each batch of accesses. */
void hashed_begin(struct hashed *hashed, uint64_t from_ns, uint64_t to_ns);
/* Only what hashed_wants(). */
void hashed_add(struct hashed *hashed, uint32_t site, uint64_t address);
void hashed_flush(struct hashed *hashed);

static inline bool hashed_selects(uint32_t seed, unsigned int shift,
				  uint64_t address)
{
	return !(hash_block(seed, address >> HASHED_BLOCK_SHIFT) >>
		 (32 - shift));
}

static inline bool hashed_wants(const struct hashed *hashed, uint64_t address)
{
	return hashed_selects(hashed->subset->seed, hashed->shift, address);
}

#endif
