// SPDX-License-Identifier: GPL-2.0
/*
 * compare-hashed SPATIAL FULL
 *
 * Fails unless the hashed stream of one trace is what its hash selects of the
 * other, access for access.  Writes their number and the last rate's inverse.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <memsamp/trace.h>

struct cursor {
	struct mst_reader *reader;
	enum mst_record_type type;
	struct mst_hashed hashed;
	const struct mst_window *window;
	uint32_t at;
};

/* Moves on to the next access; false at the end. */
static bool advance(struct cursor *cursor)
{
	const struct mst_record *record;

	cursor->at++;
	while (!cursor->window || cursor->at >= cursor->window->count) {
		cursor->window = NULL;
		if (mst_next(cursor->reader, &record) <= 0)
			return false;
		if (record->type != cursor->type)
			continue;
		cursor->at = 0;
		cursor->window = record->window;
		if (record->type == MST_RECORD_HASHED) {
			cursor->hashed = *record->hashed;
			cursor->window = record->hashed->accesses;
		}
	}
	return true;
}

static bool selects(const struct mst_hashed *hashed, uint64_t address)
{
	uint32_t crc = hashed->seed ^ address / hashed->block_size;

	for (int bit = 0; bit < 32; bit++)
		crc = crc >> 1 ^ (-(crc & 1) & 0x82f63b78);
	return crc < hashed->rate * 0x1p32;
}

static uint64_t address_of(const struct cursor *cursor)
{
	return cursor->window->addr[cursor->at];
}

static const struct mst_site *site_of(const struct cursor *cursor)
{
	return mst_get_site(cursor->reader, cursor->window->site[cursor->at]);
}

static bool are_equal(const struct cursor *a, const struct cursor *b)
{
	return address_of(a) == address_of(b) &&
	       site_of(a)->ip == site_of(b)->ip &&
	       site_of(a)->size == site_of(b)->size &&
	       site_of(a)->kind == site_of(b)->kind;
}

int main(int argc, char **argv)
{
	struct cursor spatial = { .type = MST_RECORD_HASHED };
	struct cursor full = { .type = MST_RECORD_WINDOW };
	uint64_t count = 0;

	if (argc != 3 || mst_open(argv[1], &spatial.reader) ||
	    mst_open(argv[2], &full.reader))
		errx(2, "usage: compare-hashed SPATIAL FULL");
	if (!advance(&spatial) || spatial.hashed.hash != MST_HASH_CRC32C_LOW)
		errx(1, "there is no stream of a known hash");
	while (advance(&full)) {
		if (!selects(&spatial.hashed, address_of(&full)))
			continue;
		if (!spatial.window || !are_equal(&spatial, &full))
			errx(1,
			     "access %" PRIu64 " is not %#" PRIx64
			     " at %#" PRIx64,
			     count, address_of(&full), site_of(&full)->ip);
		count++;
		advance(&spatial);
	}
	if (spatial.window)
		errx(1, "the stream has more than %" PRIu64, count);
	printf("%" PRIu64 " %.0f\n", count, 1 / spatial.hashed.rate);
	return 0;
}
