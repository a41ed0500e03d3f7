// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "foreign/perf/input.h"
#include "util/alloc.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
/* Room for the start of the longest record, and as much again. */
#define UNPACKED_SIZE (128U << 10)

#define CUT "cut short"
#define DAMAGED "damaged"

static bool stop(struct perf_input *input, const char *problem)
{
	if (!input->problem) {
		input->problem = problem;
		input->problem_at = stream_position(input->stream);
	}
	return false;
}

/* The size that the header at @bytes gives. */
static size_t parse_header(const struct perf_input *input, const uint8_t *bytes,
			   uint32_t *type)
{
	struct perf_cursor cursor = { bytes, HEADER_SIZE, input->swapped,
				      false };

	*type = perf_take_u32(&cursor);
	perf_take_u16(&cursor);
	return perf_take_u16(&cursor);
}

static bool unpack_more(struct perf_input *input)
{
	ZSTD_outBuffer out = { input->unpacked, UNPACKED_SIZE,
			       input->nr_unpacked - input->nr_taken };

	if (input->packed.pos == input->packed.size && !input->may_have_more)
		return false;
	memmove(input->unpacked, input->unpacked + input->nr_taken, out.pos);
	if (ZSTD_isError(
		    ZSTD_decompressStream(input->zstd, &out, &input->packed)))
		return stop(input, DAMAGED);
	input->nr_taken = 0;
	input->nr_unpacked = out.pos;
	input->may_have_more = out.pos == out.size;
	return true;
}

static bool next_unpacked(struct perf_input *input, uint32_t *type,
			  struct perf_bytes *record)
{
	do {
		size_t ready = input->nr_unpacked - input->nr_taken;

		if (ready < HEADER_SIZE)
			continue;
		record->data = input->unpacked + input->nr_taken;
		record->size = parse_header(input, record->data, type);
		/* A payload lies in the file, where it would end these bytes. */
		if (record->size < HEADER_SIZE || *type == PERF_FILE_AUXTRACE ||
		    *type == PERF_FILE_TRACING_DATA)
			return stop(input, DAMAGED);
		if (record->size <= ready) {
			input->nr_taken += record->size;
			return true;
		}
	} while (unpack_more(input));
	return false;
}

static void start_unpacking(struct perf_input *input, uint32_t type,
			    struct perf_bytes record)
{
	struct perf_cursor cursor = { record.data + HEADER_SIZE,
				      record.size - HEADER_SIZE, input->swapped,
				      false };
	uint64_t size = type == PERF_FILE_COMPRESSED2 ? perf_take_u64(&cursor) :
							cursor.left;

	if (!input->zstd) {
		input->zstd = ZSTD_createDStream();
		input->unpacked = xcalloc(UNPACKED_SIZE, 1);
	}
	input->packed = (ZSTD_inBuffer){ perf_take(&cursor, size, 1), size, 0 };
	if (cursor.overrun || !input->zstd)
		stop(input, DAMAGED);
}

static bool next_stored(struct perf_input *input, uint32_t *type,
			struct perf_bytes *record)
{
	struct stream *stream = input->stream;
	uint64_t position = stream_position(stream);
	size_t ready = stream_peek(stream, HEADER_SIZE);

	if (position >= input->end || (!ready && input->end == UINT64_MAX))
		return input->nr_taken < input->nr_unpacked && stop(input, CUT);
	if (ready < HEADER_SIZE)
		return stop(input, CUT);
	record->size = parse_header(input, stream->at, type);
	if (record->size < HEADER_SIZE ||
	    record->size > input->end - position || *type > UINT16_MAX)
		return stop(input, DAMAGED);
	if (stream_peek(stream, record->size) < record->size)
		return stop(input, CUT);
	record->data = stream->at;
	stream->at += record->size;
	return true;
}

bool perf_input_next(struct perf_input *input, uint32_t *type,
		     struct perf_bytes *record)
{
	while (!input->problem) {
		if (input->zstd && next_unpacked(input, type, record))
			return true;
		if (input->problem || !next_stored(input, type, record))
			break;
		if (*type != PERF_FILE_COMPRESSED &&
		    *type != PERF_FILE_COMPRESSED2)
			return true;
		start_unpacking(input, *type, *record);
	}
	return false;
}

uint64_t perf_input_payload(struct perf_input *input, void *bytes,
			    uint64_t size)
{
	uint64_t wanted =
		MIN(size, input->end - stream_position(input->stream));
	uint64_t got = bytes ? stream_read(input->stream, bytes, wanted) :
			       stream_skip(input->stream, wanted);

	if (got < size)
		stop(input, got < wanted ? CUT : DAMAGED);
	return got;
}

void perf_input_free(struct perf_input *input)
{
	ZSTD_freeDStream(input->zstd);
	free(input->unpacked);
}
