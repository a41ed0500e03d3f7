// SPDX-License-Identifier: GPL-2.0
/*
 * Sites are stored as they are: zstd finds the paths that repeat. Real programs'
 * addresses defeat a branch predictor, so the loops over them do not branch,
 * and move whole words whatever the length.
 */
#include <errno.h>

#include "trace/accesses.h"

/* A control byte. */
#define BY_PREVIOUS 0x20 /* as far from the previous access as last time */
#define BY_STRIDE 0x10 /* the same step as last time */
#define LENGTH_MASK 0x0f /* with neither: bytes of the step */

/* Loops over this many at a time become vector instructions. */
#define LANES 8

/* By length. One above 8 is damage that gives a wrong step, but no more. */
static const uint64_t low_bytes[LENGTH_MASK + 1] = {
	0,
	0xff,
	0xffff,
	0xffffff,
	0xffffffff,
	0xffffffffff,
	0xffffffffffff,
	0xffffffffffffff,
	0xffffffffffffffff,
};

bool sites_are_below(const uint32_t *site, size_t count, uint32_t limit)
{
	uint32_t beyond[LANES] = { 0 }, any = 0;
	size_t i = 0;

	for (; i + LANES <= count; i += LANES)
		for (size_t lane = 0; lane < LANES; lane++)
			beyond[lane] |= site[i + lane] >= limit;
	for (; i < count; i++)
		any |= site[i] >= limit;
	for (size_t lane = 0; lane < LANES; lane++)
		any |= beyond[lane];
	return !any;
}

static void store_halves(uint8_t *restrict out, const uint32_t *restrict site,
			 size_t count, unsigned int shift)
{
	size_t i = 0;

	for (; i + LANES <= count; i += LANES)
		for (size_t lane = 0; lane < LANES; lane++)
			store_le16(out + 2 * (i + lane),
				   site[i + lane] >> shift);
	for (; i < count; i++)
		store_le16(out + 2 * i, site[i] >> shift);
}

static void add_halves(uint32_t *restrict site, const uint8_t *restrict in,
		       size_t count, unsigned int shift)
{
	size_t i = 0;

	for (; i + LANES <= count; i += LANES)
		for (size_t lane = 0; lane < LANES; lane++)
			site[i + lane] |=
				(uint32_t)load_le16(in + 2 * (i + lane))
				<< shift;
	for (; i < count; i++)
		site[i] |= (uint32_t)load_le16(in + 2 * i) << shift;
}

static int encode_sites(struct buffer *out, const uint32_t *site, size_t count)
{
	size_t halves = sites_are_below(site, count, 1 << 16) ? 1 : 2;
	uint8_t *at = buffer_reserve(out, 1 + halves * 2 * count);

	if (!at)
		return -ENOMEM;
	*at++ = halves;
	for (size_t half = 0; half < halves; half++, at += 2 * count)
		store_halves(at, site, count, 16 * half);
	out->size = at - out->data;
	return 0;
}

static bool decode_sites(struct cursor *in, uint32_t *site, size_t count)
{
	uint64_t halves = cursor_varint(in);
	struct cursor bytes = cursor_take(in, halves * 2 * count);

	if (bytes.failed || halves < 1 || halves > 2)
		return false;
	memset(site, 0, count * sizeof(*site));
	for (size_t half = 0; half < halves; half++, bytes.at += 2 * count)
		add_halves(site, bytes.at, count, 16 * half);
	return true;
}

/* The empty statement keeps a compiler from making this a branch. */
static inline uint64_t choose(bool condition, uint64_t yes, uint64_t no)
{
	__asm__("" : "+r"(yes), "+r"(no));
	return condition ? yes : no;
}

static inline void remember(struct site_history *history, uint64_t address,
			    uint64_t previous)
{
	history->stride = address - history->address;
	history->from_previous = address - previous;
	history->address = address;
}

int accesses_encode(struct predictor *predictor,
		    struct buffer sections[NR_SECTIONS], const uint32_t *site,
		    const uint64_t *addr, size_t count)
{
	struct buffer *steps = &sections[SECTION_STEPS];
	uint8_t *control = buffer_reserve(&sections[SECTION_CONTROL], count);
	uint8_t *at = buffer_reserve(steps, count * sizeof(*addr));
	uint64_t previous = predictor->last_address;

	if (!control || !at)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct site_history *history =
			&predictor->histories[site[i] % NR_HISTORIES];
		uint64_t address = addr[i], step = address - history->address;
		uint64_t coded = zigzag(step);
		size_t code = (63 ^ __builtin_clzll(coded | 1)) / 8 + 1;

		code = choose(address - previous == history->from_previous,
			      BY_PREVIOUS, code);
		code = choose(step == history->stride, BY_STRIDE, code);
		remember(history, address, previous);
		previous = address;
		control[i] = code;
		store_le64(at, coded);
		at += code & LENGTH_MASK;
	}
	predictor->last_address = previous;
	sections[SECTION_CONTROL].size += count;
	steps->size = at - steps->data;
	return encode_sites(&sections[SECTION_SITES], site, count);
}

bool accesses_decode(struct predictor *predictor,
		     struct cursor sections[NR_SECTIONS], uint32_t *site,
		     uint64_t *addr, size_t count)
{
	struct cursor control = cursor_take(&sections[SECTION_CONTROL], count);
	const uint8_t *at = sections[SECTION_STEPS].at;
	const uint8_t *end = sections[SECTION_STEPS].end;
	uint64_t previous = predictor->last_address;

	if (control.failed ||
	    !decode_sites(&sections[SECTION_SITES], site, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct site_history *history =
			&predictor->histories[site[i] % NR_HISTORIES];
		size_t code = control.at[i], length = code & LENGTH_MASK;
		uint64_t step = unzigzag(load_le64(at) & low_bytes[length]);
		uint64_t own = history->address +
			       choose(code & BY_STRIDE, history->stride, step);
		uint64_t address =
			choose(code & BY_PREVIOUS,
			       previous + history->from_previous, own);

		remember(history, address, previous);
		addr[i] = previous = address;
		at += length;
		if (at > end)
			return false;
	}
	predictor->last_address = previous;
	sections[SECTION_STEPS].at = at;
	return true;
}
