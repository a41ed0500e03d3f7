// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "trace/chunk.h"

/* Compression counts as recording overhead, and prediction has done most. */
#define COMPRESSION_LEVEL 1
#define FRAME_OVERHEAD 1024

/* The CRC of gzip and PNG, by bits: only headers use it. */
static uint32_t header_crc(const uint8_t *bytes)
{
	uint32_t crc = UINT32_MAX;

	for (int i = 0; i < HEADER_CHECKED_SIZE; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

void file_header_store(uint8_t bytes[HEADER_SIZE])
{
	static const uint8_t magic[FORMAT_MAGIC_SIZE] = FORMAT_MAGIC;

	memcpy(bytes, magic, sizeof(magic));
	store_le32(bytes + FORMAT_MAGIC_SIZE, FORMAT_VERSION);
	store_le32(bytes + HEADER_CHECKED_SIZE, header_crc(bytes));
}

void chunk_header_store(uint8_t bytes[HEADER_SIZE],
			const struct chunk_header *header)
{
	store_le32(bytes, header->type);
	store_le32(bytes + 4, header->stored_size);
	store_le32(bytes + 8, header->raw_size);
	store_le32(bytes + HEADER_CHECKED_SIZE, header_crc(bytes));
}

bool header_is_intact(const uint8_t bytes[HEADER_SIZE])
{
	return load_le32(bytes + HEADER_CHECKED_SIZE) == header_crc(bytes);
}

bool chunk_header_load(const uint8_t bytes[HEADER_SIZE],
		       struct chunk_header *header)
{
	header->type = load_le32(bytes);
	header->stored_size = load_le32(bytes + 4);
	header->raw_size = load_le32(bytes + 8);
	return header_is_intact(bytes) && header->stored_size <= CHUNK_MAX &&
	       header->raw_size <= CHUNK_MAX;
}

ZSTD_CCtx *chunk_compressor_new(void)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (!zstd)
		return NULL;
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
			       COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	return zstd;
}

static bool compress(ZSTD_CCtx *zstd, ZSTD_outBuffer *frame, const void *bytes,
		     size_t size, ZSTD_EndDirective then)
{
	ZSTD_inBuffer in = { bytes, size, 0 };

	/* The frame has room for the worst case, so nothing may be left. */
	return ZSTD_compressStream2(zstd, frame, &in, then) == 0;
}

int chunk_pack(ZSTD_CCtx *zstd, enum chunk_type type,
	       const struct buffer sections[NR_SECTIONS], struct buffer *out)
{
	uint8_t sizes[(1 + NR_SECTIONS) * VARINT_MAX];
	uint8_t *end = store_varint(sizes, NR_SECTIONS);
	struct chunk_header header = { .type = type };
	ZSTD_outBuffer frame = { 0 };
	uint8_t *start;
	bool ok;

	for (int i = 0; i < NR_SECTIONS; i++) {
		end = store_varint(end, sections[i].size);
		header.raw_size += sections[i].size;
	}
	header.raw_size += end - sizes;
	frame.size = ZSTD_compressBound(header.raw_size) + FRAME_OVERHEAD;
	start = buffer_reserve(out, HEADER_SIZE + frame.size);
	if (!start)
		return -ENOMEM;
	frame.dst = start + HEADER_SIZE;

	/* A flush gives each section entropy tables of its own. */
	ZSTD_CCtx_setPledgedSrcSize(zstd, header.raw_size);
	ok = compress(zstd, &frame, sizes, end - sizes, ZSTD_e_flush);
	for (int i = 0; ok && i < NR_SECTIONS; i++)
		ok = compress(zstd, &frame, sections[i].data, sections[i].size,
			      i + 1 < NR_SECTIONS ? ZSTD_e_flush : ZSTD_e_end);
	if (!ok)
		return -ENOMEM;

	header.stored_size = frame.pos;
	chunk_header_store(start, &header);
	out->size += HEADER_SIZE + frame.pos;
	return 0;
}

static bool split_sections(struct cursor raw,
			   struct cursor sections[NR_SECTIONS])
{
	uint64_t count = cursor_varint(&raw);
	uint64_t sizes[NR_SECTIONS] = { 0 };

	for (uint64_t i = 0; i < count && !raw.failed; i++) {
		uint64_t size = cursor_varint(&raw);

		if (i < NR_SECTIONS)
			sizes[i] = size;
	}
	for (int i = 0; i < NR_SECTIONS; i++)
		sections[i] = cursor_take(&raw, sizes[i]);
	return !raw.failed;
}

static bool text_is_terminated(const struct cursor *text)
{
	return !cursor_left(text) || text->end[-1] == '\0';
}

int chunk_unpack(ZSTD_DCtx *zstd, const struct chunk_header *header,
		 const uint8_t *stored, struct buffer *raw,
		 struct cursor sections[NR_SECTIONS])
{
	size_t size = header->raw_size;
	uint8_t *start;

	raw->size = 0;
	start = buffer_reserve(raw, size);
	if (!start)
		return -ENOMEM;
	if (ZSTD_decompressDCtx(zstd, start, size, stored,
				header->stored_size) != size)
		return -EBADMSG;
	memset(start + size, 0, BUFFER_SLACK);
	if (!split_sections((struct cursor){ start, start + size, false },
			    sections) ||
	    !text_is_terminated(&sections[SECTION_TEXT]))
		return -EBADMSG;
	return 0;
}
