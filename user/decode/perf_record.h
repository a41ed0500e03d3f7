/* SPDX-License-Identifier: GPL-2.0 */
/* Parses one of the kernel's perf records, from a live ring or from a file. */
#ifndef DECODE_PERF_RECORD_H
#define DECODE_PERF_RECORD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_BUILD_ID_MAX 20
#define PERF_READ_LOST (1U << 4) /* PERF_FORMAT_LOST, since Linux 6.0 */

/* Pointers lead into the record's own bytes, and may be unaligned. */
struct perf_bytes {
	const uint8_t *data;
	size_t size;
};

struct perf_sample {
	uint64_t ip;
	uint64_t addr;
	uint64_t
		period; /* the event's, if it is fixed and the sample has none */
	uint64_t weight; /* of a weight structure, the memory latency */
	uint64_t data_src;
	struct perf_bytes raw;
	struct perf_bytes aux;
};

struct perf_mmap {
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	uint32_t protection; /* enum mst_protection */
	const char *path; /* as the kernel names it: "//anon", "[heap]" */
	/* MMAP2 identifies the file by its build id, or else by its inode. */
	struct perf_bytes build_id;
	uint64_t device; /* as makedev() gives it */
	uint64_t inode;
	uint64_t generation;
};

struct perf_comm {
	const char *name;
	bool exec;
};

struct perf_task {
	uint32_t parent_pid;
};

struct perf_aux {
	uint64_t offset;
	uint64_t size;
	uint64_t flags; /* PERF_AUX_FLAG_* */
};

struct perf_switch {
	bool out;
};

/* What the event does not select is 0, but for @cpu. */
struct perf_record {
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	bool swapped;
	/* The task that the record is about: of a fork, the new one. */
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu; /* or MST_CPU_UNKNOWN */
	uint64_t time;
	uint64_t id;
	union {
		struct perf_sample sample;
		struct perf_mmap mmap; /* MMAP, MMAP2 */
		struct perf_comm comm;
		struct perf_task task; /* FORK, EXIT */
		uint64_t lost; /* LOST, LOST_SAMPLES */
		struct perf_aux aux;
		struct perf_switch context_switch; /* both kinds */
	};
};

/*
 * @bytes is the whole record, from its header on, which event @attr wrote;
 * @swapped says that it is in the other byte order. A type that has no member
 * above gives the common fields alone. Returns false if the record is shorter
 * than its contents.
 */
bool perf_record_parse(const void *bytes, size_t size,
		       const struct perf_event_attr *attr, bool swapped,
		       struct perf_record *record);

/*
 * The id of the event that wrote a record, or 0 if it carries none. Events that
 * share a ring or a file keep it in one place, so @attr may be any of them.
 */
uint64_t perf_record_id(const void *bytes, size_t size,
			const struct perf_event_attr *attr, bool swapped);

static inline bool perf_record_is_user(const struct perf_record *record)
{
	return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	       PERF_RECORD_MISC_USER;
}

#endif
