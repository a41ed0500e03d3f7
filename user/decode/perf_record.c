// SPDX-License-Identifier: GPL-2.0
#include "decode/perf_record.h"

#include <memsamp/model.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "decode/perf_cursor.h"

#define WORD sizeof(uint64_t)
#define BRANCH_ENTRY_SIZE (3 * WORD)

/* Newer than the oldest kernel headers that we build with. */
#define BRANCH_COUNTERS (1U << 19)

#define TRAILER_FIELDS                                                         \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |                 \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

#define MIDDLE_FIELDS                                                          \
	(PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |          \
	 PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |                    \
	 PERF_SAMPLE_STACK_USER)
#define END_FIELDS (~(uint64_t)(PERF_SAMPLE_TRANSACTION - 1))

static size_t count_bits(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

static inline uint64_t take_if(struct perf_cursor *cursor, uint64_t selected)
{
	return selected ? perf_take_u64(cursor) : 0;
}

static struct perf_bytes take_bytes(struct perf_cursor *cursor, uint64_t count,
				    size_t size)
{
	const uint8_t *data = perf_take(cursor, count, size);

	return (struct perf_bytes){ data, data ? count * size : 0 };
}

static inline void take_task(struct perf_cursor *cursor,
			     struct perf_record *record)
{
	record->pid = perf_take_u32(cursor);
	record->tid = perf_take_u32(cursor);
}

/* These follow each other in a sample as they do in a trailer. */
static inline void take_ids_and_cpu(struct perf_cursor *cursor, uint64_t fields,
				    struct perf_record *record)
{
	if (fields & PERF_SAMPLE_ID)
		record->id = perf_take_u64(cursor);
	take_if(cursor, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU) {
		record->cpu = perf_take_u32(cursor);
		perf_take_u32(cursor);
	}
}

static void skip_counters(struct perf_cursor *cursor, uint64_t format)
{
	uint64_t times =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	size_t words =
		1 + count_bits(format & (PERF_FORMAT_ID | PERF_READ_LOST));
	uint64_t count = format & PERF_FORMAT_GROUP ? perf_take_u64(cursor) : 1;

	perf_take(cursor, count_bits(format & times), WORD);
	perf_take(cursor, count, words * WORD);
}

static void skip_branches(struct perf_cursor *cursor, uint64_t type)
{
	uint64_t count = perf_take_u64(cursor);

	take_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	perf_take(cursor, count, BRANCH_ENTRY_SIZE);
	if (type & BRANCH_COUNTERS)
		perf_take(cursor, count, WORD);
}

static void skip_registers(struct perf_cursor *cursor, uint64_t mask)
{
	if (perf_take_u64(cursor) != PERF_SAMPLE_REGS_ABI_NONE)
		perf_take(cursor, count_bits(mask), WORD);
}

static void skip_stack(struct perf_cursor *cursor)
{
	uint64_t size = perf_take_u64(cursor);

	perf_take(cursor, size, 1);
	take_if(cursor, size);
}

/* The fields of varying length between the period and the weight. */
static struct perf_cursor parse_middle(struct perf_cursor cursor,
				       const struct perf_event_attr *attr,
				       struct perf_sample *sample)
{
	uint64_t fields = attr->sample_type;

	if (fields & PERF_SAMPLE_READ)
		skip_counters(&cursor, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		perf_take(&cursor, perf_take_u64(&cursor), WORD);
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = take_bytes(&cursor, perf_take_u32(&cursor), 1);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&cursor, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		skip_registers(&cursor, attr->sample_regs_user);
	if (fields & PERF_SAMPLE_STACK_USER)
		skip_stack(&cursor);
	return cursor;
}

/* Those after the data source. */
static bool parse_end(struct perf_cursor cursor,
		      const struct perf_event_attr *attr,
		      struct perf_sample *sample)
{
	uint64_t fields = attr->sample_type;

	take_if(&cursor, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		skip_registers(&cursor, attr->sample_regs_intr);
	take_if(&cursor, fields & PERF_SAMPLE_PHYS_ADDR);
	take_if(&cursor, fields & PERF_SAMPLE_CGROUP);
	take_if(&cursor, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	take_if(&cursor, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (fields & PERF_SAMPLE_AUX)
		sample->aux = take_bytes(&cursor, perf_take_u64(&cursor), 1);
	return !cursor.overrun;
}

/*
 * The order is the kernel's perf_output_sample(), not its header's comment.
 * Cursors go by value, which lets this one stay in registers.
 */
static bool parse_sample(struct perf_cursor cursor,
			 const struct perf_event_attr *attr,
			 struct perf_record *record)
{
	struct perf_sample *sample = &record->sample;
	uint64_t fields = attr->sample_type;

	record->id = take_if(&cursor, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&cursor, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID)
		take_task(&cursor, record);
	record->time = take_if(&cursor, fields & PERF_SAMPLE_TIME);
	sample->addr = take_if(&cursor, fields & PERF_SAMPLE_ADDR);
	take_ids_and_cpu(&cursor, fields, record);
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = perf_take_u64(&cursor);
	else
		sample->period = attr->freq ? 0 : attr->sample_period;

	sample->raw = sample->aux = (struct perf_bytes){ 0 };
	if (fields & MIDDLE_FIELDS)
		cursor = parse_middle(cursor, attr, sample);
	sample->weight = take_if(&cursor, fields & PERF_SAMPLE_WEIGHT_TYPE);
	if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_src = take_if(&cursor, fields & PERF_SAMPLE_DATA_SRC);
	return fields & END_FIELDS ? parse_end(cursor, attr, sample) :
				     !cursor.overrun;
}

/* Takes the trailer off the end of @body. */
static void parse_trailer(struct perf_cursor *body, uint64_t fields,
			  struct perf_record *record)
{
	size_t size = count_bits(fields & TRAILER_FIELDS) * WORD;
	struct perf_cursor trailer = *body;

	if (size > body->left) {
		body->overrun = true;
		return;
	}
	body->left -= size;
	perf_take(&trailer, body->left, 1);
	if (fields & PERF_SAMPLE_TID)
		take_task(&trailer, record);
	record->time = take_if(&trailer, fields & PERF_SAMPLE_TIME);
	take_ids_and_cpu(&trailer, fields, record);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		record->id = perf_take_u64(&trailer);
}

static uint32_t take_protection(struct perf_cursor *cursor)
{
	uint32_t prot = perf_take_u32(cursor);
	uint32_t flags = perf_take_u32(cursor);

	return (prot & PROT_READ ? MST_PROT_READ : 0) |
	       (prot & PROT_WRITE ? MST_PROT_WRITE : 0) |
	       (prot & PROT_EXEC ? MST_PROT_EXEC : 0) |
	       (flags & MAP_SHARED ? MST_PROT_SHARED : 0);
}

static void take_build_id(struct perf_cursor *cursor, struct perf_mmap *map)
{
	const uint8_t *field = perf_take(cursor, 4 + PERF_BUILD_ID_MAX, 1);

	if (field && field[0] <= PERF_BUILD_ID_MAX)
		map->build_id = (struct perf_bytes){ field + 4, field[0] };
}

static void take_inode(struct perf_cursor *cursor, struct perf_mmap *map)
{
	uint32_t major = perf_take_u32(cursor);
	uint32_t minor = perf_take_u32(cursor);

	map->device = makedev(major, minor);
	map->inode = perf_take_u64(cursor);
	map->generation = perf_take_u64(cursor);
}

static void parse_mmap(struct perf_cursor *cursor, struct perf_record *record)
{
	struct perf_mmap *map = &record->mmap;

	take_task(cursor, record);
	map->start = perf_take_u64(cursor);
	map->length = perf_take_u64(cursor);
	map->offset = perf_take_u64(cursor);
	if (record->type == PERF_RECORD_MMAP2) {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			take_build_id(cursor, map);
		else
			take_inode(cursor, map);
		map->protection = take_protection(cursor);
	} else if (record->misc & PERF_RECORD_MISC_MMAP_DATA) {
		map->protection = MST_PROT_READ;
	} else {
		map->protection = MST_PROT_READ | MST_PROT_EXEC;
	}
	map->path = perf_take_text(cursor, cursor->left);
}

static void parse_task(struct perf_cursor *cursor, struct perf_record *record)
{
	record->pid = perf_take_u32(cursor);
	record->task.parent_pid = perf_take_u32(cursor);
	record->tid = perf_take_u32(cursor);
	perf_take_u32(cursor); /* the parent's thread */
	record->time = perf_take_u64(cursor);
}

static void parse_body(struct perf_cursor *cursor, struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mmap(cursor, record);
		break;
	case PERF_RECORD_COMM:
		take_task(cursor, record);
		record->comm.name = perf_take_text(cursor, cursor->left);
		record->comm.exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		parse_task(cursor, record);
		break;
	case PERF_RECORD_LOST:
		record->id = perf_take_u64(cursor);
		record->lost = perf_take_u64(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = perf_take_u64(cursor);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->time = perf_take_u64(cursor);
		record->id = perf_take_u64(cursor);
		break;
	case PERF_RECORD_AUX:
		record->aux.offset = perf_take_u64(cursor);
		record->aux.size = perf_take_u64(cursor);
		record->aux.flags = perf_take_u64(cursor);
		break;
	case PERF_RECORD_ITRACE_START:
		take_task(cursor, record);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		perf_take_u64(cursor); /* the other task */
		/* fall through */
	case PERF_RECORD_SWITCH:
		record->context_switch.out =
			record->misc & PERF_RECORD_MISC_SWITCH_OUT;
		break;
	}
}

static bool parse_other(struct perf_cursor cursor,
			const struct perf_event_attr *attr,
			struct perf_record *record)
{
	record->time = record->id = 0;
	record->mmap = (struct perf_mmap){ 0 };
	if (attr->sample_id_all)
		parse_trailer(&cursor, attr->sample_type, record);
	parse_body(&cursor, record);
	return !cursor.overrun;
}

bool perf_record_parse(const void *bytes, size_t size,
		       const struct perf_event_attr *attr, bool swapped,
		       struct perf_record *record)
{
	struct perf_cursor cursor = { bytes, size, swapped, false };

	record->type = perf_take_u32(&cursor);
	record->misc = perf_take_u16(&cursor);
	perf_take_u16(&cursor);
	record->swapped = swapped;
	record->pid = record->tid = 0;
	record->cpu = MST_CPU_UNKNOWN;
	return record->type == PERF_RECORD_SAMPLE ?
		       parse_sample(cursor, attr, record) :
		       parse_other(cursor, attr, record);
}

uint64_t perf_record_id(const void *bytes, size_t size,
			const struct perf_event_attr *attr, bool swapped)
{
	const uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	struct perf_cursor cursor = { bytes, size, swapped, false };
	bool is_sample = perf_take_u32(&cursor) == PERF_RECORD_SAMPLE;
	uint64_t fields = attr->sample_type;

	perf_take_u32(&cursor);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		fields = 0; /* no other field lies between it and the edge */
	else if (!(fields & PERF_SAMPLE_ID))
		return 0;

	if (is_sample)
		perf_take(&cursor, count_bits(fields & before), WORD);
	else if (attr->sample_id_all)
		perf_take(&cursor,
			  cursor.left - (1 + count_bits(fields & after)) * WORD,
			  1);
	else
		return 0;
	return perf_take_u64(&cursor);
}
