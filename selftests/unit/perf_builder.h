/* SPDX-License-Identifier: GPL-2.0 */
/* Writes perf.data in memory, field by field, and reads it back. */
#ifndef UNIT_PERF_BUILDER_H
#define UNIT_PERF_BUILDER_H

#include <linux/perf_event.h>

#include "scratch_trace.h"

#define BUILT_FIELDS                                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |           \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |               \
	 PERF_SAMPLE_PERIOD)
#define BUILT_PERIOD 1000
#define BUILT_IP 0x401000
#define READ_BACK_MAX 64

/* Each test has a process of its own, and so a fresh one of these. */
extern struct built {
	uint8_t bytes[1 << 20];
	size_t size;
	size_t record; /* where the last one starts */
	bool swapped;
	const char *binary; /* for --binary */
	/* For the next records. */
	uint32_t pid, tid, cpu;
	uint64_t time, id;
} built;

void put_u32(uint32_t value);
void put_u64(uint64_t value);
void put_bytes(const void *bytes, size_t size);
void put_padded(const char *text);

void begin_record(uint32_t type, uint16_t misc);
void end_record(void);
void end_with_trailer(void);

/* Starts a file in pipe mode. */
void build_head(const char *cpu_id);
/* Has BUILT_FIELDS and @more, and the next id, from 1. */
void build_event(uint32_t type, uint64_t config, uint64_t more);
void build_pmu(uint32_t type, const char *name);
void build_round(void);
void build_exec(void);
void build_mmap(uint64_t start, uint64_t size, uint64_t offset,
		const char *path);
/* The caller adds the fields after the period, and ends the record. */
void begin_sample(uint64_t addr);

/* The first accesses that came out, and the sums of the events. */
extern struct read_back {
	int result;
	bool complete;
	char message[1024];
	size_t count;
	struct mst_loss lost;
	struct access_back {
		struct mst_window window; /* without its columns */
		struct mst_site site; /* without its strings */
		char module[64];
		uint64_t addr;
		uint32_t latency, level, outcome;
		bool follows_gap;
	} at[READ_BACK_MAX];
} back;

/* With @binanlys, that text lies beside the file. */
void read_back(const char *binanlys);
/* Whichever byte is wrong, reading must give accesses or a message. */
void damage_each_byte(const char *binanlys);

#endif
