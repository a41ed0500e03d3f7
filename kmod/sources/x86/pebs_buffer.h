/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The DS area and its buffer. Records hold all the registers, so none leaves
 * the kernel as it is. Use it only while the counters are paused.
 */
#ifndef MEMSAMP_X86_PEBS_BUFFER_H
#define MEMSAMP_X86_PEBS_BUFFER_H

#include <asm/intel_ds.h>

#include "pebs_plan.h"

#define PEBS_MAX_BATCH 64
/* Records that may follow a batch before its interrupt comes. */
#define PEBS_SLACK 64
#define PEBS_MAX_RECORD_SIZE 200

struct pebs_buffer {
	struct debug_store ds;
	u8 records[(PEBS_MAX_BATCH + PEBS_SLACK) * PEBS_MAX_RECORD_SIZE];
};

/* What we want of a record. */
struct pebs_sample {
	u64 counters; /* those that it is for; 0 if it does not tell */
	u64 ip;
	u64 address;
	u64 source;
	u32 latency;
};

struct pebs_buffer *pebs_buffer_alloc(int node);
void pebs_buffer_free(struct pebs_buffer *buffer);

/* Empty, with room for @batch records and the slack. */
void pebs_buffer_init(struct pebs_buffer *buffer, const struct pebs_plan *plan,
		      unsigned int batch);
/* Asks for an interrupt after @nr records, which is at most a batch. */
void pebs_buffer_empty(struct pebs_buffer *buffer, const struct pebs_plan *plan,
		       unsigned int nr);
unsigned int pebs_buffer_count(const struct pebs_buffer *buffer,
			       const struct pebs_plan *plan);
struct pebs_sample pebs_buffer_read(const struct pebs_buffer *buffer,
				    const struct pebs_plan *plan,
				    unsigned int index);

static inline bool pebs_buffer_is_full(const struct pebs_buffer *buffer)
{
	return READ_ONCE(buffer->ds.pebs_index) >=
	       buffer->ds.pebs_absolute_maximum;
}

#endif
