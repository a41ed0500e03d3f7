// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "trace/accesses.h"

/*
 * A control byte:
 *   bits 7-6  enum site_code
 *   bits 5-3  with no residual, enum guess; else a shift (5-4) and a base (3)
 *   bits 2-0  bytes of residual, with 7 standing for 8
 */
#define SITE_CODE_BIT 6
#define SHIFT_BIT 4
#define CHOICE_BIT 3
#define LENGTH_MASK 7
#define SHIFT_MAX 3

#define REGION_BITS 24
#define SITE_VARINT_MAX 5

enum site_code {
	SITE_LATEST, /* the one that last followed the previous site */
	SITE_EARLIER, /* the different one that did before that */
	SITE_SPELLED,
};

enum guess {
	GUESS_STRIDE,
	GUESS_NEIGHBOUR, /* a stack slot or a field, wherever the frame is */
	GUESS_PREVIOUS, /* two arrays under one index */
	GUESS_EARLIER_STRIDE, /* the end of a row, and the step after it */
	NR_GUESSES,
};

/* Differences keep their low 32 bits, so that a site fills half a line. */
struct site_history {
	uint64_t address;
	int32_t stride;
	int32_t earlier_stride;
	int32_t from_neighbour;
	int32_t from_previous;
	uint32_t successor; /* slots; 0 until there has been one */
	uint32_t earlier_successor;
};

int predictor_grow(struct predictor *predictor, uint32_t nr_sites)
{
	uint32_t old = predictor->capacity;
	uint32_t capacity = 2 * (nr_sites + 1);
	struct site_history *sites;
	uint32_t *used;

	if (nr_sites >= old) {
		sites = reallocarray(predictor->sites, capacity,
				     sizeof(*sites));
		if (!sites)
			return -ENOMEM;
		predictor->sites = sites;
		used = reallocarray(predictor->used, capacity, sizeof(*used));
		if (!used)
			return -ENOMEM;
		predictor->used = used;
		memset(sites + old, 0, (capacity - old) * sizeof(*sites));
		predictor->capacity = capacity;
	}
	predictor->nr_sites = nr_sites;
	return 0;
}

void predictor_reset(struct predictor *predictor)
{
	for (uint32_t i = 0; i < predictor->nr_used; i++)
		predictor->sites[predictor->used[i]] =
			(struct site_history){ 0 };
	if (predictor->sites)
		predictor->sites[predictor->last_slot] =
			(struct site_history){ 0 };
	predictor->nr_used = 0;
	predictor->last_slot = 0;
	predictor->last_address = 0;
	memset(predictor->last_in_region, 0, sizeof(predictor->last_in_region));
}

void predictor_free(struct predictor *predictor)
{
	free(predictor->sites);
	free(predictor->used);
}

/* The latest address near @address: on its stack, or in its array. */
static inline uint64_t *neighbour_of(struct predictor *predictor,
				     uint64_t address)
{
	return &predictor
			->last_in_region[(address >> REGION_BITS) % NR_REGIONS];
}

static inline void learn_successor(struct site_history *before, uint32_t slot)
{
	before->earlier_successor = before->successor;
	before->successor = slot;
}

/* A site gains its first successor, and a chunk its sites, only this way. */
static inline void learn_spelled(struct predictor *predictor, uint32_t before,
				 uint32_t slot, uint64_t previous)
{
	struct site_history *sites = predictor->sites;

	if (!sites[before].successor)
		predictor->used[predictor->nr_used++] = before;
	learn_successor(&sites[before], slot);
	if (!sites[slot].successor)
		sites[slot].address = previous;
}

static inline void learn_address(struct predictor *predictor,
				 struct site_history *site, uint64_t address,
				 uint64_t neighbour, uint64_t previous)
{
	int32_t stride = (int32_t)(address - site->address);

	site->earlier_stride =
		stride == site->stride ? site->earlier_stride : site->stride;
	site->stride = stride;
	site->from_neighbour = (int32_t)(address - neighbour);
	site->from_previous = (int32_t)(address - previous);
	site->address = address;
	*neighbour_of(predictor, address) = address;
}

/* Writes the distance from the nearer base, and returns the control bits. */
static inline unsigned int put_residual(uint8_t **out, uint64_t from_own,
					uint64_t from_neighbour)
{
	/* A site's own steps repeat more often, so they get a head start. */
	bool base = zigzag(from_neighbour) < zigzag(from_own) >> 4;
	uint64_t distance = base ? from_neighbour : from_own;
	unsigned int shift = __builtin_ctzll(distance | 1 << SHIFT_MAX);
	uint64_t residual = zigzag((int64_t)distance >> shift);
	unsigned int length = (71 - __builtin_clzll(residual | 1)) / 8;

	store_le64(*out, residual);
	*out += length + (length == 7);
	return shift << SHIFT_BIT | base << CHOICE_BIT | (length - length / 8);
}

static inline unsigned int put_address(struct predictor *predictor,
				       struct site_history *site,
				       uint64_t address, uint64_t previous,
				       uint8_t **residuals)
{
	uint64_t neighbour = *neighbour_of(predictor, site->address);
	int64_t step = (int64_t)(address - site->address);
	unsigned int control, right;

	/* One branch, not four: which guess is right is hard to predict. */
	right = (step == site->stride) << GUESS_STRIDE |
		(address == neighbour + site->from_neighbour)
			<< GUESS_NEIGHBOUR |
		(address == previous + site->from_previous) << GUESS_PREVIOUS |
		(step == site->earlier_stride) << GUESS_EARLIER_STRIDE;
	if (right)
		control = __builtin_ctz(right) << CHOICE_BIT;
	else
		control = put_residual(residuals, step, address - neighbour);
	learn_address(predictor, site, address, neighbour, previous);
	return control;
}

static bool sites_are_known(const uint32_t *site, uint32_t count,
			    uint32_t nr_sites)
{
	for (uint32_t i = 0; i < count; i++)
		if (site[i] >= nr_sites)
			return false;
	return true;
}

int accesses_encode(struct predictor *predictor,
		    struct buffer sections[NR_SECTIONS], const uint32_t *site,
		    const uint64_t *addr, uint32_t count)
{
	struct buffer *spelled = &sections[SECTION_SITES];
	struct buffer *residuals = &sections[SECTION_RESIDUALS];
	uint8_t *control = buffer_reserve(&sections[SECTION_CONTROL], count);
	uint8_t *next_site = buffer_reserve(spelled, count * SITE_VARINT_MAX);
	uint8_t *next_residual = buffer_reserve(residuals, count * 8);
	struct site_history *sites = predictor->sites;
	uint64_t previous = predictor->last_address;
	uint32_t before = predictor->last_slot;

	if (!control || !next_site || !next_residual)
		return -ENOMEM;
	if (!sites_are_known(site, count, predictor->nr_sites))
		return -EINVAL;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t slot = site[i] + 1;
		uint64_t address = addr[i];
		enum site_code code;

		if (slot == sites[before].successor) {
			code = SITE_LATEST;
		} else if (slot == sites[before].earlier_successor) {
			code = SITE_EARLIER;
			learn_successor(&sites[before], slot);
		} else {
			code = SITE_SPELLED;
			next_site = store_varint(
				next_site, zigzag((uint64_t)slot - before));
			learn_spelled(predictor, before, slot, previous);
		}
		control[i] = code << SITE_CODE_BIT |
			     put_address(predictor, &sites[slot], address,
					 previous, &next_residual);
		before = slot;
		previous = address;
	}

	predictor->last_slot = before;
	predictor->last_address = previous;
	sections[SECTION_CONTROL].size += count;
	spelled->size = next_site - spelled->data;
	residuals->size = next_residual - residuals->data;
	return 0;
}

/* Returns 0 for bad data. */
static inline uint32_t get_slot(struct predictor *predictor, uint32_t before,
				unsigned int code, uint64_t previous,
				struct cursor *spelled)
{
	struct site_history *history = &predictor->sites[before];
	uint64_t slot;

	if (code == SITE_LATEST)
		return history->successor;
	if (code == SITE_EARLIER) {
		slot = history->earlier_successor;
		learn_successor(history, slot);
		return slot;
	}
	slot = before + unzigzag(cursor_varint(spelled));
	if (code != SITE_SPELLED || spelled->failed || !slot ||
	    slot > predictor->nr_sites)
		return 0;
	learn_spelled(predictor, before, slot, previous);
	return slot;
}

static inline uint64_t get_address(struct predictor *predictor,
				   struct site_history *site,
				   unsigned int control, uint64_t previous,
				   const uint8_t **residuals)
{
	uint64_t neighbour = *neighbour_of(predictor, site->address);
	unsigned int length = control & LENGTH_MASK;
	uint64_t address, residual;

	if (length) {
		length += length == 7;
		residual =
			load_le64(*residuals) & UINT64_MAX >> (64 - 8 * length);
		*residuals += length;
		address = control >> CHOICE_BIT & 1 ? neighbour : site->address;
		address += unzigzag(residual)
			   << (control >> SHIFT_BIT & SHIFT_MAX);
	} else {
		const uint64_t guesses[NR_GUESSES] = {
			[GUESS_STRIDE] = site->address + site->stride,
			[GUESS_NEIGHBOUR] = neighbour + site->from_neighbour,
			[GUESS_PREVIOUS] = previous + site->from_previous,
			[GUESS_EARLIER_STRIDE] =
				site->address + site->earlier_stride,
		};

		address = guesses[(control >> CHOICE_BIT) % NR_GUESSES];
	}
	learn_address(predictor, site, address, neighbour, previous);
	return address;
}

bool accesses_decode(struct predictor *predictor,
		     struct cursor sections[NR_SECTIONS], uint32_t *site,
		     uint64_t *addr, uint32_t count)
{
	struct cursor controls = cursor_take(&sections[SECTION_CONTROL], count);
	const uint8_t *next_residual = sections[SECTION_RESIDUALS].at;
	const uint8_t *residuals_end = sections[SECTION_RESIDUALS].end;
	uint64_t address = predictor->last_address;
	uint32_t slot = predictor->last_slot;

	if (controls.failed || (count && !predictor->nr_sites))
		return false;

	for (uint32_t i = 0; i < count; i++) {
		unsigned int control = controls.at[i];

		slot = get_slot(predictor, slot, control >> SITE_CODE_BIT,
				address, &sections[SECTION_SITES]);
		if (!slot)
			return false;
		address = get_address(predictor, &predictor->sites[slot],
				      control, address, &next_residual);
		if (next_residual > residuals_end)
			return false;
		site[i] = slot - 1;
		addr[i] = address;
	}

	predictor->last_slot = slot;
	predictor->last_address = address;
	sections[SECTION_RESIDUALS].at = next_residual;
	return true;
}
