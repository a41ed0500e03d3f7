// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/param.h>

#include "record/burst/hashed.h"
#include "util/alloc.h"
#include "util/map.h"

#define FIRST_SHIFT 3
#define LAST_SHIFT 20
/* The accesses at each rate. Beyond that shift, each gets twice as many. */
#define QUOTA (UINT64_C(1) << 20)
#define CHEAP_SHIFT 6
/* Fewer blocks give a rough estimate, so their halving is put off. */
#define SURVIVORS_MIN 512
#define PATIENCE 2

void subset_init(struct subset *subset, uint64_t seed)
{
	*subset = (struct subset){ .seed = mix64(~seed), .shift = FIRST_SHIFT };
}

static void note_survivor(struct subset *subset, uint64_t address)
{
	uint32_t hash = hash_block(subset->seed, address >> HASHED_BLOCK_SHIFT);
	uint64_t *word = &subset->sketch[hash % SKETCH_BITS / 64];
	uint64_t survives = !(hash >> (31 - subset->shift));
	uint64_t bit = survives << hash % 64;

	subset->survivors += !!(bit & ~*word);
	*word |= bit;
}

static void subset_account(struct subset *subset, const uint64_t *addresses,
			   uint32_t count)
{
	uint64_t quota = QUOTA
			 << (MAX(subset->shift, CHEAP_SHIFT) - CHEAP_SHIFT);

	for (uint32_t i = 0; i < count && subset->survivors < SURVIVORS_MIN;
	     i++)
		note_survivor(subset, addresses[i]);
	if (subset->survivors < SURVIVORS_MIN)
		quota *= PATIENCE;
	subset->accesses += count;
	if (subset->accesses >= quota && subset->shift < LAST_SHIFT)
		*subset = (struct subset){ .seed = subset->seed,
					   .shift = subset->shift + 1 };
}

struct hashed *hashed_create(struct subset *subset, struct sink *sink,
			     const struct mst_window *thread)
{
	struct hashed *hashed = xcalloc(1, sizeof(*hashed));

	hashed->subset = subset;
	hashed->sink = sink;
	hashed->shift = subset->shift;
	hashed->window = *thread;
	hashed->window.site = hashed->sites;
	hashed->window.addr = hashed->addresses;
	return hashed;
}

void hashed_flush(struct hashed *hashed)
{
	struct mst_window *window = &hashed->window;
	const struct mst_hashed record = {
		.hash = MST_HASH_CRC32C_LOW,
		.seed = hashed->subset->seed,
		.block_size = 1 << HASHED_BLOCK_SHIFT,
		.rate = ldexp(1, -(int)hashed->shift),
		.accesses = window,
	};

	if (window->count) {
		window->rate = record.rate;
		window->weight = window->count / record.rate;
		sink_add_hashed(hashed->sink, &record);
		subset_account(hashed->subset, hashed->addresses,
			       window->count);
	}
	window->count = 0;
	hashed->shift = hashed->subset->shift;
}

void hashed_begin(struct hashed *hashed, uint64_t from_ns, uint64_t to_ns)
{
	/* The sieve may have been narrowed for another thread's sake. */
	if (hashed->shift != hashed->subset->shift)
		hashed_flush(hashed);
	hashed->from_ns = from_ns;
	hashed->to_ns = to_ns;
}

void hashed_add(struct hashed *hashed, uint32_t site, uint64_t address)
{
	struct mst_window *window = &hashed->window;

	if (!window->count)
		window->start_ns = hashed->from_ns;
	window->end_ns = MAX(hashed->to_ns, window->start_ns);
	hashed->sites[window->count] = site;
	hashed->addresses[window->count++] = address;
	if (window->count == HASHED_RECORD_MAX)
		hashed_flush(hashed);
}
