// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

#include "pebs_buffer.h"

#define BUFFER_ORDER get_order(sizeof(struct pebs_buffer))
#define MEMORY_GROUP BIT_ULL(0)

/* Formats 2 and 3. */
struct fixed_record {
	u64 flags;
	u64 next_ip;
	u64 registers[16];
	u64 status;
	u64 address;
	u64 source;
	u64 latency;
	u64 ip;
	u64 transaction;
	u64 time; /* from format 3 on */
};

/* The basic group, and the memory group. */
struct adaptive_record {
	u32 groups;
	u16 retire_latency;
	u16 size;
	u64 ip;
	u64 counters;
	u64 time;
	u64 address;
	u64 source;
	u64 latency;
	u64 transaction;
};

static_assert(sizeof(struct fixed_record) == PEBS_MAX_RECORD_SIZE);

/* The CPU writes through the page tables, and must meet no fault there. */
struct pebs_buffer *pebs_buffer_alloc(int node)
{
	struct page *page = alloc_pages_node(
		node, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_COMP,
		BUFFER_ORDER);

	return page ? page_address(page) : NULL;
}

void pebs_buffer_free(struct pebs_buffer *buffer)
{
	free_pages((unsigned long)buffer, BUFFER_ORDER);
}

static size_t record_size(const struct pebs_plan *plan)
{
	if (plan->format >= PEBS_FIRST_ADAPTIVE_FORMAT)
		return sizeof(struct adaptive_record);
	return plan->format == 3 ? sizeof(struct fixed_record) :
				   offsetof(struct fixed_record, time);
}

void pebs_buffer_empty(struct pebs_buffer *buffer, const struct pebs_plan *plan,
		       unsigned int nr)
{
	struct debug_store *ds = &buffer->ds;

	ds->pebs_interrupt_threshold =
		ds->pebs_buffer_base + nr * record_size(plan);
	WRITE_ONCE(ds->pebs_index, ds->pebs_buffer_base);
}

void pebs_buffer_init(struct pebs_buffer *buffer, const struct pebs_plan *plan,
		      unsigned int batch)
{
	struct debug_store *ds = &buffer->ds;

	ds->pebs_buffer_base = (unsigned long)buffer->records;
	ds->pebs_absolute_maximum =
		ds->pebs_buffer_base + (batch + PEBS_SLACK) * record_size(plan);
	pebs_buffer_empty(buffer, plan, batch);
}

unsigned int pebs_buffer_count(const struct pebs_buffer *buffer,
			       const struct pebs_plan *plan)
{
	const struct debug_store *ds = &buffer->ds;
	u64 end = clamp(READ_ONCE(ds->pebs_index), ds->pebs_buffer_base,
			ds->pebs_absolute_maximum);

	return (end - ds->pebs_buffer_base) / record_size(plan);
}

static struct pebs_sample read_fixed(const struct fixed_record *record,
				     const struct pebs_plan *plan)
{
	u32 counters = record->status & plan->enable;

	/* Format 2 copies GLOBAL_STATUS, with whatever else has overflowed. */
	if (plan->format == 2 && hweight32(counters) > 1)
		counters = 0;
	return (struct pebs_sample){ counters, record->ip, record->address,
				     record->source, record->latency };
}

static struct pebs_sample read_adaptive(const struct adaptive_record *record,
					const struct pebs_plan *plan)
{
	if (record->size != sizeof(*record) || !(record->groups & MEMORY_GROUP))
		return (struct pebs_sample){};
	return (struct pebs_sample){
		.counters = (u32)(record->counters & plan->enable),
		.ip = record->ip,
		.address = record->address,
		.source = record->source,
		.latency = plan->splits_latency ? (u16)(record->latency >> 32) :
						  record->latency,
	};
}

struct pebs_sample pebs_buffer_read(const struct pebs_buffer *buffer,
				    const struct pebs_plan *plan,
				    unsigned int index)
{
	const void *record = buffer->records + index * record_size(plan);

	if (plan->format >= PEBS_FIRST_ADAPTIVE_FORMAT)
		return read_adaptive(record, plan);
	return read_fixed(record, plan);
}
