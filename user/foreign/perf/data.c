// SPDX-License-Identifier: GPL-2.0
/* The files that `perf record` writes: hands each record on, in time order. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "foreign/perf/auxtrace.h"
#include "foreign/perf/order.h"
#include "foreign/perf/samples.h"
#include "util/alloc.h"

#define RECORDS_PER_READ 64
#define ACCESS UINT32_MAX /* the tag of a struct perf_access */
/* For records that wait their turn: two rounds of perf's default rings. */
#define BUDGET_BASE (4U << 20)
#define BUDGET_PER_RING (2U << 20)
#define BUDGET_RINGS_MAX 128

/* A file with records. `perf record --threads` writes several. */
struct part {
	struct perf_input input;
	uint64_t time; /* of its last record */
	bool ended;
};

struct perf_file {
	struct foreign *in;
	struct perf_header header;
	struct part *parts;
	size_t nr_parts;
	struct part *current; /* NULL once all have ended */
	struct perf_order order;

	struct perf_places *places;
	struct perf_samples samples;
	struct perf_aux_reader *aux;
	uint64_t nr_malformed;
};

static void add_part(struct perf_file *file, struct stream *stream,
		     uint64_t end)
{
	file->parts = xreallocarray(file->parts, file->nr_parts + 1,
				    sizeof(*file->parts));
	file->parts[file->nr_parts++] = (struct part){
		.input = { .stream = stream,
			   .end = end,
			   .swapped = file->header.swapped },
	};
	file->current = file->parts;
}

static int open_other_parts(struct perf_file *file)
{
	char path[PATH_MAX];
	int fd;

	errno = ENOENT;
	while (file->in->path) {
		snprintf(path, sizeof(path), "%s.%zu", file->in->path,
			 file->nr_parts - 1);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			break;
		add_part(file, stream_open(fd), UINT64_MAX);
	}
	if (errno == ENOENT && file->nr_parts > 1)
		return 0;
	return foreign_fail(
		file->in,
		"part of a 'perf record --threads' folder, whose data.%zu cannot be opened: %s; name the whole folder",
		file->nr_parts - 1, strerror(errno));
}

static int open_file(struct foreign *in)
{
	struct perf_file *file = xcalloc(1, sizeof(*file));
	int error;

	in->state = file;
	file->in = in;
	file->places = perf_places_new(in, &file->header);
	file->aux = perf_aux_new(in, &file->header, file->places);
	file->samples = (struct perf_samples){ .in = in,
					       .header = &file->header,
					       .places = file->places };
	error = perf_header_read(in, &file->header);
	if (error)
		return error;
	add_part(file, in->stream, file->header.data_end);
	return file->header.is_folder ? open_other_parts(file) : 0;
}

static void close_file(struct foreign *in)
{
	struct perf_file *file = in->state;

	for (size_t i = 0; i < file->nr_parts; i++) {
		perf_input_free(&file->parts[i].input);
		if (i)
			stream_close(file->parts[i].input.stream);
	}
	perf_aux_free(file->aux);
	perf_places_free(file->places);
	perf_order_free(&file->order);
	perf_header_free(&file->header);
	free(file->parts);
	free(file);
}

/* In time order */

/* @tag is the index of the event that wrote the record in @bytes, or ACCESS. */
static void apply(struct perf_file *file, uint32_t tag, struct perf_bytes bytes)
{
	const struct perf_file_event *event;
	struct perf_record record;

	if (tag == ACCESS) {
		perf_samples_add(&file->samples, (const void *)bytes.data);
		return;
	}
	event = &file->header.events[tag];
	perf_record_parse(bytes.data, bytes.size, &event->attr,
			  file->header.swapped, &record);
	perf_places_apply(file->places, &record);
	perf_samples_add_loss(&file->samples, event, &record);
	perf_aux_apply(file->aux, &record, file->samples.aux_unit);
}

/* Returns false if no record was due. */
static bool apply_due(struct perf_file *file)
{
	size_t rings = MIN(file->header.nr_rings, BUDGET_RINGS_MAX);
	size_t budget = BUDGET_BASE + rings * BUDGET_PER_RING;
	struct perf_bytes bytes;
	uint32_t tag;
	int count = 0;

	for (; count < RECORDS_PER_READ &&
	       perf_order_pop(&file->order, budget, &tag, &bytes);
	     count++)
		apply(file, tag, bytes);
	return count;
}

/* As they lie in the file */

/* What has no time, such as the mappings from before the start, cannot wait. */
static void schedule(struct perf_file *file, uint64_t time, uint32_t tag,
		     struct perf_bytes bytes)
{
	if (!time || time == UINT64_MAX) {
		apply(file, tag, bytes);
		return;
	}
	file->current->time = time;
	perf_order_push(&file->order, time, tag, bytes);
}

static void take_kernel_record(struct perf_file *file, struct perf_bytes bytes)
{
	struct perf_file_event *event = perf_header_event(&file->header, bytes);
	struct perf_record record;
	struct perf_access access;
	bool is_access;

	if (!event || !perf_record_parse(bytes.data, bytes.size, &event->attr,
					 file->header.swapped, &record)) {
		file->nr_malformed++;
		return;
	}
	is_access =
		record.type == PERF_RECORD_SAMPLE &&
		perf_samples_decode(&file->samples, event, &record, &access);
	if (record.type != PERF_RECORD_SAMPLE || record.sample.aux.size)
		schedule(file, record.time, event - file->header.events, bytes);
	if (is_access)
		schedule(file, record.time, ACCESS,
			 (struct perf_bytes){ (const void *)&access,
					      sizeof(access) });
}

static int take_file_record(struct perf_file *file, uint32_t type,
			    struct perf_bytes bytes)
{
	struct perf_cursor cursor = perf_header_cursor(&file->header, bytes);
	struct perf_input *input = &file->current->input;
	int error;

	switch (type) {
	case PERF_FILE_ROUND:
		/* In a folder it speaks for one part alone. */
		if (file->nr_parts == 1)
			perf_order_end_round(&file->order);
		perf_aux_end_round(file->aux);
		return 0;
	case PERF_FILE_TRACING_DATA:
		perf_take(&cursor, 1, sizeof(struct perf_event_header));
		perf_input_payload(input, NULL, perf_take_u32(&cursor));
		return 0;
	case PERF_FILE_AUXTRACE_INFO:
		perf_aux_add_info(file->aux, bytes);
		return 0;
	case PERF_FILE_AUXTRACE:
		error = perf_aux_add_trace(file->aux, input, bytes);
		if (perf_aux_is_full(file->aux))
			perf_order_release_all(&file->order);
		return error;
	default:
		return perf_header_add(file->in, &file->header, bytes);
	}
}

/* Reading the part that lags most keeps few records waiting. */
static void choose_part(struct perf_file *file)
{
	file->current = NULL;
	for (struct part *part = file->parts;
	     part < file->parts + file->nr_parts; part++)
		if (!part->ended &&
		    (!file->current || part->time < file->current->time))
			file->current = part;
	if (!file->current)
		perf_order_release_all(&file->order);
}

/* Stops at one of perf's own records, which can make others due. */
static int take_records(struct perf_file *file)
{
	struct perf_bytes bytes;
	uint32_t type;

	for (int i = 0; i < RECORDS_PER_READ; i++) {
		if (!perf_input_next(&file->current->input, &type, &bytes)) {
			file->current->ended = true;
			break;
		}
		if (type >= PERF_FILE_FIRST)
			return take_file_record(file, type, bytes);
		take_kernel_record(file, bytes);
	}
	choose_part(file);
	return 0;
}

/* The end */

/* Leaves @text empty if every record was read. */
static void describe_harm(const struct perf_file *file, char *text, size_t size)
{
	*text = 0;
	if (file->nr_malformed)
		snprintf(text, size,
			 "%" PRIu64 " damaged records were passed over",
			 file->nr_malformed);
	for (size_t i = 0; i < file->nr_parts; i++) {
		const struct perf_input *input = &file->parts[i].input;
		char name[32] = "the file";

		if (i)
			snprintf(name, sizeof(name), "data.%zu", i - 1);
		if (*input->stream->failure)
			snprintf(text, size, "%s cannot be read", name);
		else if (input->problem)
			snprintf(text, size, "%s is %s at byte %" PRIu64, name,
				 input->problem, input->problem_at);
	}
	if (file->header.is_unfinished)
		snprintf(text, size,
			 "the file is cut short, as perf did not finish it");
}

static int explain_lack(struct perf_file *file, const char *harm)
{
	char held[640];
	size_t length;
	int error;

	perf_samples_describe(&file->samples, held, sizeof(held));
	length = strlen(held);
	if (*harm)
		snprintf(held + length, sizeof(held) - length, " (%s)", harm);
	error = perf_aux_explain(file->aux, held);
	if (error)
		return error;
	return foreign_fail(
		file->in,
		"no memory samples: it holds %s; record with 'perf mem record', with 'perf record -d' on a precise event, or with 'msctl record'",
		held);
}

static int finish(struct perf_file *file)
{
	uint64_t nr_traced = perf_aux_finish(file->aux);
	char harm[128];

	describe_harm(file, harm, sizeof(harm));
	if (!nr_traced && !file->samples.nr_points)
		return explain_lack(file, harm);
	perf_samples_finish(&file->samples);
	perf_places_finish(file->places);
	if (!*harm)
		return 0;
	return foreign_cut(
		file->in,
		"%s; all that could be read is used, so copy or record it again for the rest",
		harm);
}

static int read_file(struct foreign *in)
{
	struct perf_file *file = in->state;
	int error;

	if (apply_due(file))
		return 1;
	if (!file->current)
		return finish(file);
	perf_aux_settle(file->aux);
	error = take_records(file);
	return error ? error : 1;
}

const struct foreign_format perf_format = {
	.name = "perf",
	.description = "perf.data, with memory samples or Intel PT",
	.recognise = perf_header_recognise,
	.open = open_file,
	.read = read_file,
	.close = close_file,
};
