/* SPDX-License-Identifier: GPL-2.0 */
/* The framing of a trace: checked headers, and sections in a zstd frame. */
#ifndef TRACE_CHUNK_H
#define TRACE_CHUNK_H

#include <zstd.h>

#include "trace/bytes.h"
#include "trace/format.h"

struct chunk_header {
	uint32_t type;
	uint32_t stored_size;
	/* In the end chunk, which is empty: how far back the index starts. */
	uint32_t raw_size;
};

void file_header_store(uint8_t bytes[HEADER_SIZE]);
void chunk_header_store(uint8_t bytes[HEADER_SIZE],
			const struct chunk_header *header);
bool header_is_intact(const uint8_t bytes[HEADER_SIZE]);
/* False if the header is damaged. */
bool chunk_header_load(const uint8_t bytes[HEADER_SIZE],
		       struct chunk_header *header);

ZSTD_CCtx *chunk_compressor_new(void);

/* Appends a whole chunk to @out. Returns 0 or -ENOMEM. */
int chunk_pack(ZSTD_CCtx *zstd, enum chunk_type type,
	       const struct buffer sections[NR_SECTIONS], struct buffer *out);

/* Points @sections into @raw. Returns 0, -ENOMEM or -EBADMSG. */
int chunk_unpack(ZSTD_DCtx *zstd, const struct chunk_header *header,
		 const uint8_t *stored, struct buffer *raw,
		 struct cursor sections[NR_SECTIONS]);

#endif
