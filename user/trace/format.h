/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of the trace file: see Documentation/reference/trace.md. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <stdint.h>

#define FORMAT_MAGIC "\x89MST\r\n\x1a\n"
#define FORMAT_MAGIC_SIZE 8
/* Rises only for a change that older readers could not skip. */
#define FORMAT_VERSION 1

/* The file and each chunk start with 12 bytes and their CRC-32. */
#define HEADER_SIZE 16
#define HEADER_CHECKED_SIZE 12

#define CHUNK_MAX (64u << 20)
#define RECORD_MAX (16u << 20)
#define LIST_MAX (1u << 20)
#define IDS_MAX (1u << 26)
/* Definitions stay in memory, so a small file must not unpack to many. */
#define DEFINITIONS_BASE (128u << 20)
#define DEFINITIONS_PER_BYTE 4096

#define FOURCC(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum chunk_type {
	CHUNK_INFO = FOURCC('I', 'N', 'F', 'O'),
	CHUNK_DEFINITIONS = FOURCC('D', 'E', 'F', 'S'),
	CHUNK_DATA = FOURCC('D', 'A', 'T', 'A'),
	CHUNK_INDEX = FOURCC('I', 'N', 'D', 'X'),
	CHUNK_END = FOURCC('E', 'N', 'D', ' '),
};

enum section {
	SECTION_RECORDS,
	SECTION_TEXT,
	SECTION_CONTROL,
	SECTION_SITES,
	SECTION_STEPS,
	NR_SECTIONS,
};

enum record_tag {
	TAG_INFO = 1,
	TAG_MODULE,
	TAG_SITE,
	TAG_CODE_BLOCK,
	TAG_WINDOW,
	TAG_HASHED,
	TAG_EVENT,
	TAG_TABLE,
	TAG_INDEX_ENTRY,
};

/* Where a data chunk lies, and the times of its windows and events. */
struct index_entry {
	uint64_t offset;
	uint64_t first_ns;
	uint64_t last_ns;
};

#endif
