// SPDX-License-Identifier: GPL-2.0
/* DynamoRIO's finished traces, whose records GS Patterns also uses for CPUs. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "foreign/batch.h"
#include "foreign/drmemtrace.h"
#include "trace/bytes.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Later versions add types, which are passed over; none comes near this. */
#define TYPE_MAX 255
#define VERSION_MAX 255
#define INSTRUCTION_SIZE_MAX 32
#define PROBE_RECORDS 256
/* The Pin tracers of GS Patterns write this in place of the time. */
#define GS_PATTERNS_TIME UINT64_C(0x002eff22e15562f3)

struct thread {
	uint32_t tid;
	uint32_t pid;
	uint64_t ip;
	uint64_t next_ip;
	uint64_t window; /* 1 + the id of its tracing window, or 0 */
	bool after_gap;
};

struct drmemtrace {
	struct batch batch;
	size_t record_size;
	bool has_header;
	bool needs_footer;
	bool is_by_core;
	bool is_timeless;

	struct thread *thread; /* the current one */
	struct thread *threads;
	size_t capacity;
};

static bool is_instruction(unsigned int type)
{
	return (type >= DR_INSTRUCTION && type <= DR_RETURN) ||
	       (type >= DR_NO_FETCH && type <= DR_SYSENTER) ||
	       type == DR_TAKEN_JUMP || type == DR_UNTAKEN_JUMP;
}

static bool recognise_header(const uint8_t *head, size_t size)
{
	return size >= DR_RECORD_SIZE_32BIT && load_le32(head) == DR_HEADER &&
	       load_le32(head + 4) <= VERSION_MAX;
}

static bool recognise_bare(const uint8_t *head, size_t size)
{
	size_t count = MIN(size / DR_RECORD_SIZE, PROBE_RECORDS), good = 0;
	bool has_instruction = false;

	for (size_t i = 0; i < count; i++, head += DR_RECORD_SIZE) {
		unsigned int type = load_le16(head),
			     bytes = load_le16(head + 2);

		if (type > DR_UNTAKEN_JUMP ||
		    (is_instruction(type) && bytes > INSTRUCTION_SIZE_MAX))
			return false;
		has_instruction |= is_instruction(type);
		good += (type <= DR_STORE || is_instruction(type)) && bytes &&
			load_le64(head + 4);
	}
	return has_instruction && 2 * good > count;
}

static void flush(struct drmemtrace *trace)
{
	if (trace->batch.window.count)
		trace->thread->after_gap = false;
	batch_flush(&trace->batch);
}

static void switch_thread(struct drmemtrace *trace, uint32_t tid)
{
	struct mst_window *window = &trace->batch.window;
	size_t known = trace->batch.threads.count;
	uint32_t place = batch_number_thread(&trace->batch, tid);

	if (!place || (trace->thread && trace->thread->tid == tid))
		return;
	if (trace->thread)
		flush(trace);
	if (place > known) {
		trace->threads = xgrow(trace->threads, &trace->capacity, place,
				       sizeof(*trace->threads));
		trace->threads[place - 1] =
			(struct thread){ .tid = tid, .after_gap = true };
	}
	trace->thread = &trace->threads[place - 1];
	window->tid = tid;
	window->space = window->pid = trace->thread->pid;
	/* What it did on other cores meanwhile is in other files. */
	window->continues = !trace->thread->after_gap && !trace->is_by_core;
}

static void begin_gap(struct drmemtrace *trace)
{
	flush(trace);
	trace->thread->after_gap = true;
	trace->batch.window.continues = false;
}

static void take_time(struct drmemtrace *trace, uint64_t us)
{
	struct mst_window *window = &trace->batch.window;
	struct mst_info *info = &trace->batch.in->info;

	if (us == GS_PATTERNS_TIME) {
		trace->is_timeless = true;
		info->source = gs_patterns_format.name;
	}
	if (trace->is_timeless || us < DR_UNIX_EPOCH_US)
		return;
	window->end_ns = (us - DR_UNIX_EPOCH_US) * NS_PER_US;
	if (!window->count)
		window->start_ns = window->end_ns;
}

static void take_file_type(struct drmemtrace *trace, uint64_t bits)
{
	struct batch *batch = &trace->batch;

	trace->is_by_core = bits & DR_BY_CORE;
	if (bits & DR_INSTRUCTIONS_ONLY)
		foreign_fail(
			batch->in,
			"a trace of instructions, with no data accesses; trace again without -instr_only_trace");
	if (bits & (DR_FILTERED | DR_DATA_FILTERED)) {
		flush(trace);
		batch_set_unweighted(batch);
	}
}

/* The program ran untraced between windows, for nobody knows how long. */
static void take_window(struct drmemtrace *trace, uint64_t id)
{
	struct batch *batch = &trace->batch;
	struct mst_event unseen = { .type = MST_EVENT_UNSEEN,
				    .unseen.count = 1 };

	if (trace->thread->window == id + 1)
		return;
	trace->thread->window = id + 1;
	begin_gap(trace);
	if (!batch->nr_windows)
		batch_set_unweighted(batch);
	else if (batch->window.unit == MST_UNIT_ACCESSES)
		foreign_add_event(batch->in, &unseen);
}

static void take_marker(struct drmemtrace *trace, unsigned int kind,
			uint64_t value)
{
	if (kind == DR_MARKER_TIME)
		take_time(trace, value);
	else if (kind == DR_MARKER_CPU && !trace->batch.window.count)
		trace->batch.window.cpu = MIN(value, MST_CPU_UNKNOWN);
	else if (kind == DR_MARKER_FILE_TYPE)
		take_file_type(trace, value);
	else if (kind == DR_MARKER_WINDOW)
		take_window(trace, value);
}

/* Instructions that follow the last, with a length in each byte. */
static void take_bundle(struct thread *thread, unsigned int count,
			uint64_t lengths)
{
	for (size_t i = 0; i < MIN(count, sizeof(lengths)); i++) {
		thread->ip = thread->next_ip;
		thread->next_ip += lengths >> 8 * i & 0xff;
	}
}

static void take_other(struct drmemtrace *trace, unsigned int type,
		       unsigned int size, uint64_t value)
{
	struct mst_window *window = &trace->batch.window;

	switch (type) {
	case DR_BUNDLE:
		take_bundle(trace->thread, size, value);
		break;
	case DR_THREAD:
		switch_thread(trace, value);
		break;
	case DR_THREAD_EXIT:
		switch_thread(trace, value);
		window->end = MST_CAUSE_EXIT;
		begin_gap(trace);
		window->end = MST_CAUSE_NONE;
		break;
	case DR_PID:
		if (trace->thread->pid != value)
			begin_gap(trace);
		window->space = window->pid = trace->thread->pid = value;
		break;
	case DR_HEADER:
		trace->has_header = trace->needs_footer = true;
		break;
	case DR_FOOTER:
		trace->needs_footer = false;
		break;
	case DR_MARKER:
		take_marker(trace, size, value);
		break;
	default:
		break;
	}
}

/* False for a record that no version has. */
static bool take_record(struct drmemtrace *trace, const uint8_t *at)
{
	unsigned int type = load_le16(at), size = load_le16(at + 2);
	uint64_t value = trace->record_size == DR_RECORD_SIZE ?
				 load_le64(at + 4) :
				 load_le32(at + 4);

	if (type <= DR_STORE) {
		batch_add(&trace->batch, trace->thread->ip, value, size,
			  type == DR_STORE ? MST_STORE : MST_LOAD);
	} else if (is_instruction(type)) {
		trace->thread->ip = value;
		trace->thread->next_ip = value + size;
		trace->needs_footer = trace->has_header;
	} else {
		take_other(trace, type, size, value);
	}
	return type <= TYPE_MAX;
}

static void begin_file(struct drmemtrace *trace, struct stream *stream)
{
	size_t size = stream_peek(stream, DR_RECORD_SIZE);
	/* The next record lies where a 64-bit version would end in zeros. */
	bool is_32bit = size >= DR_RECORD_SIZE &&
			recognise_header(stream->at, size) &&
			load_le32(stream->at + DR_RECORD_SIZE_32BIT);

	trace->record_size = is_32bit ? DR_RECORD_SIZE_32BIT : DR_RECORD_SIZE;
	/* Its times count in 32 bits, too. */
	trace->is_timeless = is_32bit;
	trace->has_header = trace->needs_footer = false;
	switch_thread(trace, 0);
}

static int end_file(struct drmemtrace *trace, struct foreign *in)
{
	if (stream_peek(in->stream, 1) || trace->needs_footer)
		foreign_cut(
			in,
			"cut short after %" PRIu64
			" records, so the end of the run is missing; copy or trace it again",
			stream_position(in->stream) / trace->record_size);
	flush(trace);
	if (!foreign_next_file(in))
		return batch_finish(&trace->batch);
	begin_file(trace, in->stream);
	return 1;
}

static int read_records(struct foreign *in)
{
	struct drmemtrace *trace = in->state;
	struct stream *stream = in->stream;
	size_t count =
		stream_peek(stream, trace->record_size) / trace->record_size;
	uint64_t nr_windows = trace->batch.nr_windows;

	if (!count)
		return end_file(trace, in);
	for (; count && trace->batch.nr_windows == nr_windows;
	     count--, stream->at += trace->record_size)
		if (!take_record(trace, stream->at))
			return foreign_fail(
				in,
				"damaged at byte %" PRIu64
				" of its records, where one has the type %u; copy or trace it again",
				stream_position(stream), load_le16(stream->at));
	return 1;
}

static int open_trace(struct foreign *in)
{
	struct drmemtrace *trace = xcalloc(1, sizeof(*trace));
	int error = batch_open(&trace->batch, in, false);

	in->state = trace;
	begin_file(trace, in->stream);
	return error;
}

static void close_trace(struct foreign *in)
{
	struct drmemtrace *trace = in->state;

	batch_close(&trace->batch);
	free(trace->threads);
	free(trace);
}

const struct foreign_format drmemtrace_format = {
	.name = "drmemtrace",
	.description = "DynamoRIO's: one file, or a folder of threads",
	.joins_files = true,
	.recognise = recognise_header,
	.open = open_trace,
	.read = read_records,
	.close = close_trace,
};

const struct foreign_format gs_patterns_format = {
	.name = "gs-patterns",
	.description =
		"GS Patterns' CPU traces: the same, perhaps with no header",
	.recognise = recognise_bare,
	.open = open_trace,
	.read = read_records,
	.close = close_trace,
};
