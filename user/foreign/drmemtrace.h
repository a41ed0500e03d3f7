/* SPDX-License-Identifier: GPL-2.0 */
/* DynamoRIO's records: a 16-bit type, a 16-bit size and a value, little-endian. */
#ifndef FOREIGN_DRMEMTRACE_H
#define FOREIGN_DRMEMTRACE_H

#include <stdint.h>

#define DR_RECORD_SIZE 12
#define DR_RECORD_SIZE_32BIT 8
/* Its times are microseconds since 1601. */
#define DR_UNIX_EPOCH_US UINT64_C(11644473600000000)

enum dr_type {
	DR_LOAD,
	DR_STORE,
	DR_INSTRUCTION = 10, /* jumps and calls follow */
	DR_RETURN = 16,
	DR_BUNDLE,
	DR_THREAD = 22,
	DR_THREAD_EXIT,
	DR_PID,
	DR_HEADER,
	DR_FOOTER,
	DR_MARKER = 28,
	DR_NO_FETCH,
	DR_MAYBE_FETCH,
	DR_SYSENTER,
	DR_TAKEN_JUMP = 48,
	DR_UNTAKEN_JUMP,
};

/* In a marker's size. */
enum dr_marker {
	DR_MARKER_TIME = 2,
	DR_MARKER_CPU,
	DR_MARKER_FILE_TYPE = 9,
	DR_MARKER_LINE_SIZE,
	DR_MARKER_VERSION = 12,
	DR_MARKER_WINDOW = 14,
	DR_MARKER_PAGE_SIZE = 18,
};

enum dr_file_type {
	DR_FILTERED = 0x1,
	DR_INSTRUCTIONS_ONLY = 0x4,
	DR_INSTRUCTIONS_FILTERED = 0x80,
	DR_DATA_FILTERED = 0x100,
	DR_BY_CORE = 0x10000,
};

#endif
