// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "foreign/perf/feature.h"
#include "util/alloc.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define ATTR_FLAGS_OFFSET 40
#define ATTR_SIZE_MAX 4096

#define EVENTS_MAX 16384
#define IDS_MAX (1U << 22)

struct section {
	uint64_t offset;
	uint64_t size;
};

bool perf_header_recognise(const uint8_t *head, size_t size)
{
	struct perf_cursor cursor = { .at = head, .left = size };
	uint64_t magic = perf_take_u64(&cursor);

	return magic == MAGIC || magic == __builtin_bswap64(MAGIC);
}

static int fail_damaged(struct foreign *in, const char *what)
{
	return foreign_fail(
		in,
		"a perf.data file whose %s is cut or damaged; copy it again, or record again",
		what);
}

/* Events */

static uint8_t mirror(uint8_t byte)
{
	uint8_t mirrored = 0;

	for (int bit = 0; bit < 8; bit++)
		mirrored |= (byte >> bit & 1) << (7 - bit);
	return mirrored;
}

/* What an older perf did not write reads as 0; later fields are not needed. */
static void parse_attr(struct perf_cursor cursor, struct perf_event_attr *attr)
{
	uint8_t *flags = (uint8_t *)attr + ATTR_FLAGS_OFFSET;
	const uint8_t *written;

	attr->type = perf_take_u32(&cursor);
	attr->size = perf_take_u32(&cursor);
	attr->config = perf_take_u64(&cursor);
	attr->sample_period = perf_take_u64(&cursor);
	attr->sample_type = perf_take_u64(&cursor);
	attr->read_format = perf_take_u64(&cursor);
	written = perf_take(&cursor, 1, sizeof(uint64_t));
	/* Compilers lay bit-fields out in the machine's byte order. */
	for (size_t i = 0; written && i < sizeof(uint64_t); i++)
		flags[i] = cursor.swapped ? mirror(written[i]) : written[i];
	attr->wakeup_events = perf_take_u32(&cursor);
	attr->bp_type = perf_take_u32(&cursor);
	attr->config1 = perf_take_u64(&cursor);
	attr->config2 = perf_take_u64(&cursor);
	attr->branch_sample_type = perf_take_u64(&cursor);
	attr->sample_regs_user = perf_take_u64(&cursor);
	attr->sample_stack_user = perf_take_u32(&cursor);
	attr->clockid = perf_take_u32(&cursor);
	attr->sample_regs_intr = perf_take_u64(&cursor);
}

/* Names come last in a file, so one that is cut has none. */
static void name_by_number(struct perf_file_event *event)
{
	static const char *const names[][7] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions",
					 "cache-references", "cache-misses",
					 "branches", "branch-misses",
					 "bus-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock",
					 "page-faults", "context-switches",
					 "cpu-migrations", "minor-faults",
					 "major-faults" },
	};
	uint64_t config = event->attr.config;
	uint32_t type = event->attr.type;

	if (type < ARRAY_SIZE(names) && config < ARRAY_SIZE(*names))
		snprintf(event->name, sizeof(event->name), "%s",
			 names[type][config]);
	else
		snprintf(event->name, sizeof(event->name), "event %u:%#" PRIx64,
			 type, config);
}

static int add_event(struct foreign *in, struct perf_header *header,
		     struct perf_bytes attr)
{
	struct perf_file_event *event;

	if (header->nr_events == EVENTS_MAX)
		return foreign_fail(
			in,
			"more than %u events; check that the file is not damaged",
			EVENTS_MAX);
	header->events = xgrow(header->events, &header->events_capacity,
			       header->nr_events + 1, sizeof(*event));
	event = &header->events[header->nr_events++];
	memset(event, 0, sizeof(*event));
	parse_attr(perf_header_cursor(header, attr), &event->attr);
	name_by_number(event);
	return 0;
}

/* Gives @ids to the newest event. */
static int add_ids(struct foreign *in, struct perf_header *header,
		   struct perf_cursor ids)
{
	size_t count = ids.left / sizeof(uint64_t);

	/* Events may all point at one list, so repeats count too. */
	header->nr_ids += count;
	if (header->nr_ids > IDS_MAX)
		return foreign_fail(
			in,
			"more than %u event ids; check that the file is not damaged",
			IDS_MAX);
	header->nr_rings = MAX(header->nr_rings, count);
	while (count--)
		map_put(&header->event_ids, perf_take_u64(&ids),
			header->nr_events);
	return 0;
}

struct perf_file_event *perf_header_event(const struct perf_header *header,
					  struct perf_bytes record)
{
	uint64_t id, found;

	if (header->nr_events < 2)
		return header->events;
	id = perf_record_id(record.data, record.size, &header->events->attr,
			    header->swapped);
	/* What perf makes up itself has id 0, and the first event's layout. */
	found = id ? map_get(&header->event_ids, id) : 1;
	return found ? &header->events[found - 1] : NULL;
}

enum perf_pmu perf_header_pmu(const struct perf_header *header,
			      const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW ? PERF_PMU_CORE :
					     map_get(&header->pmus, attr->type);
}

bool perf_header_has_pmu(const struct perf_header *header, enum perf_pmu pmu)
{
	for (size_t i = 0; i < header->nr_events; i++)
		if (perf_header_pmu(header, &header->events[i].attr) == pmu)
			return true;
	return false;
}

/* Pipe mode */

static int parse_attr_record(struct foreign *in, struct perf_header *header,
			     struct perf_cursor *cursor)
{
	struct perf_cursor head = *cursor;
	struct perf_bytes attr;
	int error;

	perf_take_u32(&head);
	attr.size = perf_take_u32(&head);
	attr.size = MAX(attr.size, PERF_ATTR_SIZE_VER0);
	attr.data = perf_take(cursor, 1, attr.size);
	if (!attr.data)
		return fail_damaged(in, "list of events");
	error = add_event(in, header, attr);
	return error ? error : add_ids(in, header, *cursor);
}

int perf_header_add(struct foreign *in, struct perf_header *header,
		    struct perf_bytes record)
{
	struct perf_cursor whole = perf_header_cursor(header, record);
	struct perf_cursor body = whole;
	uint32_t type = perf_take_u32(&body);

	perf_take_u32(&body);
	if (type == PERF_FILE_ATTR)
		return parse_attr_record(in, header, &body);
	if (type == PERF_FILE_BUILD_ID)
		perf_feature_add_build_id(header, &whole);
	else if (type == PERF_FILE_FEATURE)
		perf_feature_parse(in, header, perf_take_u64(&body), &body);
	return 0;
}

/* File mode */

static struct section take_section(struct perf_cursor *cursor)
{
	struct section section;

	section.offset = perf_take_u64(cursor);
	section.size = perf_take_u64(cursor);
	return section;
}

/* It lasts until the next is read, and has overrun if the file lacks any of it. */
static struct perf_cursor read_section(struct foreign *in,
				       const struct perf_header *header,
				       struct section section)
{
	struct perf_cursor cursor = { .swapped = header->swapped };

	stream_seek(in->stream, section.offset);
	cursor.overrun = section.size > STREAM_PEEK_MAX ||
			 stream_peek(in->stream, section.size) < section.size;
	cursor.at = in->stream->at;
	cursor.left = cursor.overrun ? 0 : section.size;
	return cursor;
}

static int read_event(struct foreign *in, struct perf_header *header,
		      struct section entry)
{
	struct perf_cursor cursor = read_section(in, header, entry);
	struct perf_bytes attr = { cursor.at, entry.size - SECTION_SIZE };
	int error;

	if (!perf_take(&cursor, 1, attr.size))
		return fail_damaged(in, "list of events");
	error = add_event(in, header, attr);
	if (error)
		return error;
	cursor = read_section(in, header, take_section(&cursor));
	return cursor.overrun ? fail_damaged(in, "list of events") :
				add_ids(in, header, cursor);
}

/* The places of the features follow the records, in the order of their bits. */
static void read_features(struct foreign *in, struct perf_header *header,
			  uint64_t present)
{
	struct section place = { header->data_end, SECTION_SIZE };
	uint64_t size = stream_size(in->stream);

	for (; present; present &= present - 1, place.offset += place.size) {
		struct perf_cursor cursor = read_section(in, header, place);
		struct section feature = take_section(&cursor);

		if (cursor.overrun || feature.offset > size ||
		    feature.size > size - feature.offset) {
			foreign_cut(
				in,
				"the file is cut short, so its last records or its build ids are missing; copy it again for the rest");
			return;
		}
		if (__builtin_ctzll(present) > PERF_FEATURE_PMUS)
			continue;
		cursor = read_section(in, header, feature);
		perf_feature_parse(in, header, __builtin_ctzll(present),
				   &cursor);
	}
}

static uint64_t take_features(struct perf_cursor *cursor)
{
	uint64_t present = perf_take_u64(cursor);

	/* A 32-bit big-endian perf wrote two words; the host is always there. */
	if (!(present >> PERF_FEATURE_HOST & 1) &&
	    present >> 32 >> PERF_FEATURE_HOST & 1)
		return present >> 32 | present << 32;
	return present;
}

static int read_file_header(struct foreign *in, struct perf_header *header)
{
	struct section start = { PIPE_HEADER_SIZE,
				 FILE_HEADER_SIZE - PIPE_HEADER_SIZE };
	struct perf_cursor cursor = read_section(in, header, start);
	uint64_t entry_size = perf_take_u64(&cursor);
	struct section attrs = take_section(&cursor);
	struct section data = take_section(&cursor);
	uint64_t features;
	int error = 0;

	take_section(&cursor);
	features = take_features(&cursor);
	if (cursor.overrun || entry_size > ATTR_SIZE_MAX ||
	    entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    attrs.size < entry_size || data.offset > INT64_MAX ||
	    data.size > INT64_MAX)
		return fail_damaged(in, "header");
	for (uint64_t i = 0; i < attrs.size / entry_size && !error; i++)
		error = read_event(
			in, header,
			(struct section){ attrs.offset + i * entry_size,
					  entry_size });
	header->is_folder = features >> PERF_FEATURE_FOLDER & 1;
	header->is_unfinished = !data.size;
	if (data.size && !error) {
		header->data_end = data.offset + data.size;
		read_features(in, header, features);
	}
	stream_seek(in->stream, data.offset);
	return error;
}

int perf_header_read(struct foreign *in, struct perf_header *header)
{
	struct perf_cursor cursor = { 0 };
	uint64_t size;

	cursor.left = stream_peek(in->stream, PIPE_HEADER_SIZE);
	cursor.at = in->stream->at;
	if (!perf_header_recognise(cursor.at, cursor.left))
		return foreign_fail(
			in,
			"not a perf.data file; leave out --format to have it recognised");
	header->swapped = perf_take_u64(&cursor) != MAGIC;
	cursor.swapped = header->swapped;
	size = perf_take_u64(&cursor);
	header->data_end = UINT64_MAX;
	if (size == PIPE_HEADER_SIZE) {
		stream_skip(in->stream, size);
		return 0;
	}
	if (size < FILE_HEADER_SIZE || !stream_make_seekable(in->stream))
		return fail_damaged(in, "header");
	return read_file_header(in, header);
}

void perf_header_free(struct perf_header *header)
{
	for (size_t i = 0; i < header->nr_build_ids; i++)
		free(header->build_ids[i].path);
	free(header->build_ids);
	free(header->events);
	map_clear(&header->event_ids);
	map_clear(&header->pmus);
}
