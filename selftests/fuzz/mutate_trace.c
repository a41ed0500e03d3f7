// SPDX-License-Identifier: GPL-2.0
/* Changes a .mst file inside its compression, and mends sizes and checksums. */
#include <math.h>
#include <sys/param.h>

#include "fuzz.h"
#include "trace/chunk.h"
#include "util/alloc.h"
#include "util/map.h"

/* By how much one mutation may lengthen a record or a section. */
#define GROWTH 64

struct piece {
	const uint8_t *start;
	const uint8_t *end;
};

static uint64_t dice;

static uint64_t roll(uint64_t sides)
{
	return mix64(++dice) % sides;
}

/* Keeps each of a run of pieces with an equal chance. */
static void offer(struct piece *kept, size_t *count, struct piece piece)
{
	if (!roll(++*count))
		*kept = piece;
}

static bool pick_chunk(struct cursor file, struct piece *chunk)
{
	struct chunk_header header;
	size_t count = 0;

	cursor_take(&file, HEADER_SIZE);
	for (;;) {
		const uint8_t *start = cursor_take(&file, HEADER_SIZE).at;

		if (file.failed || !chunk_header_load(start, &header) ||
		    cursor_take(&file, header.stored_size).failed)
			return count;
		if (header.stored_size)
			offer(chunk, &count, (struct piece){ start, file.at });
	}
}

static void put_piece(struct buffer *out, const uint8_t *start,
		      const uint8_t *end)
{
	buffer_put(out, start, end - start);
}

static void put_mutated(struct buffer *out, struct cursor bytes)
{
	size_t size = cursor_left(&bytes);
	uint8_t *at = buffer_reserve(out, size + GROWTH);

	memcpy(at, bytes.at, size);
	out->size += LLVMFuzzerMutate(at, size, size + GROWTH);
}

static uint64_t awkward_number(void)
{
	static const double reals[] = { 5e-324, 1e-300, 1e-9,  0.5,	 1,
					-1,	1e30,	1e300, INFINITY, NAN };
	uint64_t bits;

	switch (roll(4)) {
	case 0:
		return roll(12);
	case 1:
		return UINT64_MAX - roll(3);
	case 2:
		memcpy(&bits, &reals[roll(ARRAY_SIZE(reals))], sizeof(bits));
		return __builtin_bswap64(bits);
	default:
		bits = UINT64_C(1) << roll(64);
		return bits - roll(2);
	}
}

/* Nearly all of a record is varints. */
static void put_with_new_field(struct buffer *out, struct cursor fields)
{
	struct piece field = { fields.at, fields.at };
	size_t count = 0;

	for (struct cursor rest = fields; cursor_left(&rest);) {
		const uint8_t *start = rest.at;

		cursor_varint(&rest);
		offer(&field, &count, (struct piece){ start, rest.at });
	}
	put_piece(out, fields.at, field.start);
	buffer_put_varint(out, awkward_number());
	put_piece(out, field.end, fields.end);
}

static void put_changed_record(struct buffer *out, struct piece record)
{
	struct cursor in = { record.start, record.end, false };
	struct buffer fields = { 0 };

	buffer_put_varint(out, cursor_varint(&in));
	cursor_varint(&in);
	if (roll(3))
		put_with_new_field(&fields, in);
	else
		put_mutated(&fields, in);
	buffer_put_varint(out, fields.size);
	buffer_put(out, fields.data, fields.size);
	buffer_free(&fields);
}

static struct piece pick_record(struct cursor records)
{
	struct piece record = { records.at, records.at };
	size_t count = 0;

	while (cursor_left(&records)) {
		const uint8_t *start = records.at;

		cursor_varint(&records);
		if (cursor_take(&records, cursor_varint(&records)).failed)
			break;
		offer(&record, &count, (struct piece){ start, records.at });
	}
	return record;
}

/* Changes one, drops it, or puts a copy of another before it. */
static void put_records(struct buffer *out, struct cursor records)
{
	struct piece record = pick_record(records),
		     other = pick_record(records);
	uint64_t way = roll(8);

	put_piece(out, records.at, record.start);
	if (way == 0)
		put_piece(out, other.start, other.end);
	else if (way > 1)
		put_changed_record(out, record);
	put_piece(out, way ? record.end : record.start, records.end);
}

static void put_changed_chunk(struct buffer *out, struct piece chunk)
{
	static ZSTD_CCtx *packer;
	static ZSTD_DCtx *unpacker;
	struct buffer raw = { 0 }, changed[NR_SECTIONS] = { 0 };
	uint64_t chosen = roll(3) ? SECTION_RECORDS : roll(NR_SECTIONS);
	struct cursor sections[NR_SECTIONS];
	struct chunk_header header;

	packer = packer ?: chunk_compressor_new();
	unpacker = unpacker ?: ZSTD_createDCtx();
	chunk_header_load(chunk.start, &header);
	if (!chunk_unpack(unpacker, &header, chunk.start + HEADER_SIZE, &raw,
			  sections)) {
		if (!cursor_left(&sections[chosen]))
			chosen = SECTION_RECORDS;
		for (uint64_t i = 0; i < NR_SECTIONS; i++)
			if (i != chosen)
				put_piece(&changed[i], sections[i].at,
					  sections[i].end);
			else if (i == SECTION_RECORDS)
				put_records(&changed[i], sections[i]);
			else
				put_mutated(&changed[i], sections[i]);
		chunk_pack(packer, header.type, changed, out);
	}
	for (int i = 0; i < NR_SECTIONS; i++)
		buffer_free(&changed[i]);
	buffer_free(&raw);
}

static size_t mutate_once(uint8_t *data, size_t size, size_t max_size)
{
	struct buffer out = { 0 };
	struct piece chunk = { 0 };
	uint64_t way = roll(64);

	if (!way ||
	    !pick_chunk((struct cursor){ data, data + size, false }, &chunk))
		return LLVMFuzzerMutate(data, size, max_size);
	/* A chunk is dropped, comes twice, or is changed. */
	put_piece(&out, data, way == 2 ? chunk.end : chunk.start);
	if (way > 2)
		put_changed_chunk(&out, chunk);
	put_piece(&out, way == 2 ? chunk.start : chunk.end, data + size);
	size = MIN(out.size, max_size);
	memcpy(data, out.data, size);
	buffer_free(&out);
	return size;
}

/* A run costs far more than a change, and most changes leave a sound file. */
size_t mutate_trace(uint8_t *data, size_t size, size_t max_size,
		    unsigned int seed)
{
	dice = (uint64_t)seed << 32;
	for (int count = 1 << roll(4); count && size; count--)
		size = mutate_once(data, size, max_size);
	return size;
}
