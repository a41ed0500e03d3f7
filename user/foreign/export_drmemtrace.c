// SPDX-License-Identifier: GPL-2.0
/* One file with the threads interleaved, as DynamoRIO's -infile takes it. */
#include <sys/param.h>

#include "foreign/drmemtrace.h"
#include "foreign/export.h"
#include "trace/bytes.h"
#include "util/clock.h"

/* The last that needs no encodings of instructions. */
#define VERSION 3
#define LINE_BYTES 64
#define PAGE_BYTES 4096

static void put(struct export *export, enum dr_type type, uint32_t size,
		uint64_t value)
{
	uint8_t record[DR_RECORD_SIZE];

	store_le16(record, type);
	store_le16(record + 2, MIN(size, UINT16_MAX));
	store_le64(record + 4, value);
	fwrite_unlocked(record, 1, sizeof(record), export->out);
}

static void put_header(struct export *export)
{
	put(export, DR_HEADER, 0, VERSION);
	put(export, DR_MARKER, DR_MARKER_VERSION, VERSION);
	put(export, DR_MARKER, DR_MARKER_FILE_TYPE,
	    DR_INSTRUCTIONS_FILTERED |
		    (export->has_gaps ? DR_DATA_FILTERED : 0));
}

/* To DynamoRIO, an id of 0 is none. */
static void put_id(struct export *export, enum dr_type type, uint32_t id)
{
	put(export, type, sizeof(id), id ? id : 1);
}

static void put_time(struct export *export, const struct mst_window *window)
{
	const struct mst_info *info = mst_get_info(export->trace);
	uint64_t ns = window->start_ns;

	if (info->start_unix_ns)
		ns += info->start_unix_ns - info->start_ns;
	put(export, DR_MARKER, DR_MARKER_TIME,
	    DR_UNIX_EPOCH_US + ns / NS_PER_US);
	put(export, DR_MARKER, DR_MARKER_CPU,
	    window->cpu == MST_CPU_UNKNOWN ? UINT64_MAX : window->cpu);
}

static void begin_window(struct export *export, const struct mst_window *window)
{
	/* For each thread, 1 + the number of its tracing window. */
	uint64_t number = map_get(&export->threads, window->tid);
	bool is_first = !export->nr_accesses;

	if (is_first)
		put_header(export);
	put_id(export, DR_THREAD, window->tid);
	put_id(export, DR_PID, window->pid);
	if (is_first) {
		put(export, DR_MARKER, DR_MARKER_LINE_SIZE, LINE_BYTES);
		put(export, DR_MARKER, DR_MARKER_PAGE_SIZE, PAGE_BYTES);
	}
	put_time(export, window);
	if (!number || (export->has_gaps && !window->continues))
		map_put(&export->threads, window->tid, ++number);
	if (export->has_gaps)
		put(export, DR_MARKER, DR_MARKER_WINDOW, number - 1);
}

/* An instruction of size 0 gives the access its address, and is not fetched. */
static void write_access(struct export *export, const struct mst_site *site,
			 uint64_t address, uint32_t size)
{
	put(export, DR_INSTRUCTION, 0, site->ip);
	put(export, site->kind == MST_LOAD ? DR_LOAD : DR_STORE, size, address);
}

static void finish(struct export *export)
{
	const struct map *threads = &export->threads;

	if (!export->nr_accesses)
		put_header(export);
	if (!mst_is_complete(export->trace))
		return;
	for (size_t i = 0; i < threads->capacity; i++) {
		if (!threads->entries[i].value)
			continue;
		put_id(export, DR_THREAD, threads->entries[i].key);
		put_id(export, DR_THREAD_EXIT, threads->entries[i].key);
	}
	put(export, DR_FOOTER, 0, 0);
}

const struct export_format drmemtrace_export = {
	.name = "drmemtrace",
	.description =
		"DynamoRIO's: also threads, times and the gaps between windows",
	.marks_gaps = true,
	.access = write_access,
	.window = begin_window,
	.finish = finish,
};
