// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "foreign/perf/auxtrace.h"
#include "foreign/perf/pt_windows.h"
#include "util/alloc.h"

#define KIND_PT 1
#define KIND_SPE 4
#define INFO_SNAPSHOT 8 /* of PT's values */

#define PADDING_MAX 7
#define READ_STEP (1U << 20)
#define CHUNK_MAX (UINT64_C(1) << 31)
#define WAITING_MAX (16U << 20)
#define RINGS_MAX 16384
/* The AUX record of a chunk is written by the next round, and due one later. */
#define ROUNDS_TO_WAIT 3

#define NOBODY UINT32_MAX
#define BY_CPU(cpu) (UINT64_C(1) << 62 | (cpu))
#define BY_THREAD(tid) (UINT64_C(2) << 62 | (tid))

/* The bytes of one AUXTRACE record. */
struct chunk {
	struct chunk *next;
	uint64_t offset; /* in all that the ring received */
	uint64_t round;
	size_t size;
	size_t done;
	uint8_t *bytes;
};

struct ring {
	struct pt_track *track;
	uint64_t key;
	uint32_t cpu;
	uint32_t tid; /* that perf was told to trace, or NOBODY */
	struct chunk *first;
	struct chunk *last;
	bool has_begun;
	uint64_t position; /* the offset after the last byte decoded */
};

struct perf_aux_reader {
	struct foreign *in;
	const struct perf_header *header;
	struct perf_places *places;
	uint32_t kind;
	bool has_snapshots;
	bool has_whole_trace;
	bool has_all_switches;
	bool has_all_tasks;

	struct pt_windows *windows; /* from the first PT on */
	struct ring *rings;
	size_t nr_rings;
	size_t capacity;
	struct map ring_ids; /* from a key to 1 + the ring's index */
	struct map running; /* from a key to pid << 32 | tid */

	uint64_t time;
	uint64_t round;
	uint64_t settled_round;
	size_t waiting; /* bytes */
	uint64_t other_bytes; /* of trace that is not PT */
};

struct perf_aux_reader *perf_aux_new(struct foreign *in,
				     const struct perf_header *header,
				     struct perf_places *places)
{
	struct perf_aux_reader *aux = xcalloc(1, sizeof(*aux));

	aux->in = in;
	aux->header = header;
	aux->places = places;
	return aux;
}

static void drop_chunk(struct ring *ring)
{
	struct chunk *chunk = ring->first;

	ring->first = chunk->next;
	free(chunk->bytes);
	free(chunk);
}

void perf_aux_free(struct perf_aux_reader *aux)
{
	for (size_t i = 0; i < aux->nr_rings; i++) {
		while (aux->rings[i].first)
			drop_chunk(&aux->rings[i]);
		pt_track_free(aux->rings[i].track);
	}
	pt_windows_free(aux->windows);
	map_clear(&aux->ring_ids);
	map_clear(&aux->running);
	free(aux->rings);
	free(aux);
}

/* Rings */

static struct ring *find_ring(const struct perf_aux_reader *aux, uint64_t key)
{
	uint64_t found = map_get(&aux->ring_ids, key);

	return found ? &aux->rings[found - 1] : NULL;
}

/* NULL after foreign_fail(). */
static struct ring *get_ring(struct perf_aux_reader *aux, uint64_t key)
{
	struct ring ring = { .key = key };

	if (find_ring(aux, key))
		return find_ring(aux, key);
	if (aux->nr_rings == RINGS_MAX) {
		foreign_fail(
			aux->in,
			"trace from more than %u CPUs or threads; check that the file is not damaged",
			RINGS_MAX);
		return NULL;
	}
	if (!aux->windows)
		aux->windows = pt_windows_new(aux->in, aux->places);
	ring.track = aux->windows ? pt_track_new(aux->windows) : NULL;
	if (!ring.track)
		return NULL;
	aux->rings = xgrow(aux->rings, &aux->capacity, aux->nr_rings + 1,
			   sizeof(ring));
	aux->rings[aux->nr_rings++] = ring;
	map_put(&aux->ring_ids, key, aux->nr_rings);
	return find_ring(aux, key);
}

/* The thread that last ran there, or else the one that perf was given. */
static struct pt_owner owner_of(const struct perf_aux_reader *aux,
				const struct ring *ring)
{
	uint64_t task = map_get(&aux->running, ring->key);

	return (struct pt_owner){ task ? task >> 32 : ring->tid,
				  task ? (uint32_t)task : ring->tid, ring->cpu,
				  aux->time };
}

/* Decodes the ring's first chunk up to its byte @end. */
static void decode_chunk(struct perf_aux_reader *aux, struct ring *ring,
			 size_t end)
{
	struct chunk *chunk = ring->first;
	struct perf_bytes bytes = { chunk->bytes + chunk->done,
				    end - chunk->done };
	struct pt_owner owner = owner_of(aux, ring);

	if (bytes.size && aux->has_snapshots) {
		pt_track_snapshot(ring->track, &owner, bytes, MST_UNIT_UNKNOWN,
				  0);
	} else if (bytes.size) {
		if (chunk->offset + chunk->done != ring->position)
			pt_track_lose(ring->track);
		pt_track_feed(ring->track, &owner, bytes);
		ring->position = chunk->offset + end;
	}
	aux->waiting -= bytes.size;
	chunk->done = end;
	if (end == chunk->size)
		drop_chunk(ring);
}

/* Zeros at the end may be padding: only the next chunk's offset tells. */
static size_t certain_size(const struct chunk *chunk)
{
	size_t size = chunk->size;

	while (size > chunk->done && size + PADDING_MAX > chunk->size &&
	       !chunk->bytes[size - 1])
		size--;
	return size;
}

static void decode_before_round(struct perf_aux_reader *aux, struct ring *ring,
				uint64_t round)
{
	while (ring->first && ring->first->round < round) {
		bool is_open = !ring->first->next && !aux->has_snapshots &&
			       round != UINT64_MAX;

		decode_chunk(aux, ring,
			     is_open ? certain_size(ring->first) :
				       ring->first->size);
		if (is_open)
			break;
	}
}

static void decode_before_offset(struct perf_aux_reader *aux, struct ring *ring,
				 uint64_t offset)
{
	while (ring->first && ring->first->offset < offset &&
	       ring->first->done < offset - ring->first->offset)
		decode_chunk(
			aux, ring,
			MIN(ring->first->size, offset - ring->first->offset));
}

/* As they lie in the file */

void perf_aux_add_info(struct perf_aux_reader *aux, struct perf_bytes record)
{
	struct perf_cursor cursor = perf_header_cursor(aux->header, record);

	perf_take(&cursor, 1, sizeof(struct perf_event_header));
	aux->kind = perf_take_u32(&cursor);
	perf_take_u32(&cursor);
	perf_take(&cursor, INFO_SNAPSHOT, sizeof(uint64_t));
	aux->has_snapshots = perf_take_u64(&cursor);
}

/* Memory is taken only as bytes arrive. */
static struct chunk *read_chunk(struct perf_input *input, uint64_t size)
{
	struct chunk *chunk = xcalloc(1, sizeof(*chunk));

	while (chunk->size < size && !input->problem) {
		size_t step = MIN(size - chunk->size, READ_STEP + chunk->size);

		chunk->bytes =
			xreallocarray(chunk->bytes, chunk->size + step, 1);
		chunk->size += perf_input_payload(
			input, chunk->bytes + chunk->size, step);
	}
	return chunk;
}

static void append_chunk(struct perf_aux_reader *aux, struct ring *ring,
			 struct chunk *chunk)
{
	struct chunk *last = ring->first ? ring->last : NULL;

	if (!ring->has_begun)
		ring->position = chunk->offset;
	ring->has_begun = true;
	if (last && !aux->has_snapshots) {
		uint64_t padding = last->offset + last->size - chunk->offset;

		if (padding <= MIN(PADDING_MAX, last->size - last->done)) {
			last->size -= padding;
			aux->waiting -= padding;
		}
	}
	*(last ? &last->next : &ring->first) = chunk;
	ring->last = chunk;
	chunk->round = aux->round;
	aux->waiting += chunk->size;
}

int perf_aux_add_trace(struct perf_aux_reader *aux, struct perf_input *input,
		       struct perf_bytes record)
{
	struct perf_cursor cursor = perf_header_cursor(aux->header, record);
	uint64_t size, offset;
	struct chunk *chunk;
	struct ring *ring;
	uint32_t tid, cpu;

	perf_take(&cursor, 1, sizeof(struct perf_event_header));
	size = perf_take_u64(&cursor);
	offset = perf_take_u64(&cursor);
	perf_take_u64(&cursor);
	perf_take_u32(&cursor);
	tid = perf_take_u32(&cursor);
	cpu = perf_take_u32(&cursor);
	if (aux->kind != KIND_PT || !size) {
		aux->other_bytes += perf_input_payload(input, NULL, size);
		return 0;
	}
	if (size > CHUNK_MAX)
		return foreign_fail(
			aux->in,
			"a piece of trace of %" PRIu64
			" bytes, where the limit is 2 GiB; check that the file is not damaged",
			size);
	ring = get_ring(aux, cpu == NOBODY ? BY_THREAD(tid) : BY_CPU(cpu));
	if (!ring)
		return -1;
	ring->cpu = cpu;
	ring->tid = tid;
	aux->has_all_tasks |= tid == NOBODY;
	aux->has_whole_trace |= !aux->has_snapshots;
	chunk = read_chunk(input, size);
	chunk->offset = offset;
	append_chunk(aux, ring, chunk);
	return 0;
}

void perf_aux_end_round(struct perf_aux_reader *aux)
{
	aux->round++;
}

bool perf_aux_is_full(const struct perf_aux_reader *aux)
{
	return aux->waiting > WAITING_MAX;
}

void perf_aux_settle(struct perf_aux_reader *aux)
{
	uint64_t before;

	if (perf_aux_is_full(aux))
		before = aux->round + 1;
	else if (aux->settled_round < aux->round &&
		 aux->round >= ROUNDS_TO_WAIT)
		before = aux->round + 1 - ROUNDS_TO_WAIT;
	else
		return;
	aux->settled_round = aux->round;
	for (size_t i = 0; i < aux->nr_rings; i++)
		decode_before_round(aux, &aux->rings[i], before);
}

/* In time order */

static void note_running(struct perf_aux_reader *aux,
			 const struct perf_record *record)
{
	uint64_t task = (uint64_t)record->pid << 32 | record->tid;

	if (!task || record->tid == NOBODY)
		return;
	map_put(&aux->running, BY_CPU(record->cpu), task);
	map_put(&aux->running, BY_THREAD(record->tid), task);
}

/* The kernel writes one when the thread leaves the CPU, or the ring fills. */
static void take_aux_record(struct perf_aux_reader *aux,
			    const struct perf_record *record)
{
	struct ring *ring = find_ring(aux, BY_CPU(record->cpu));

	ring = ring ? ring : find_ring(aux, BY_THREAD(record->tid));
	note_running(aux, record);
	if (!ring || aux->has_snapshots)
		return;
	decode_before_offset(aux, ring, record->aux.offset + record->aux.size);
	if (record->aux.flags &
	    (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		pt_track_lose(ring->track);
}

/* An event has one id for each ring. */
static void take_sample(struct perf_aux_reader *aux,
			const struct perf_record *record, enum mst_unit unit)
{
	struct pt_owner owner = { record->pid, record->tid, record->cpu,
				  record->time };
	uint64_t key = record->id ? record->id : BY_THREAD(record->tid);
	struct ring *ring;

	if (aux->kind != KIND_PT) {
		aux->other_bytes += record->sample.aux.size;
		return;
	}
	ring = get_ring(aux, record->cpu == NOBODY ? key : BY_CPU(record->cpu));
	if (ring)
		pt_track_snapshot(ring->track, &owner, record->sample.aux, unit,
				  record->sample.period);
}

void perf_aux_apply(struct perf_aux_reader *aux,
		    const struct perf_record *record, enum mst_unit unit)
{
	aux->time = MAX(aux->time, record->time);
	if (record->type == PERF_RECORD_SAMPLE && record->sample.aux.size)
		take_sample(aux, record, unit);
	else if (record->type == PERF_RECORD_AUX)
		take_aux_record(aux, record);
	else if (record->type == PERF_RECORD_ITRACE_START)
		note_running(aux, record);
	else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		aux->has_all_switches = true;
}

/* The end */

uint64_t perf_aux_finish(struct perf_aux_reader *aux)
{
	const struct pt_totals *totals;

	if (!aux->windows)
		return 0;
	for (size_t i = 0; i < aux->nr_rings; i++) {
		decode_before_round(aux, &aux->rings[i], UINT64_MAX);
		pt_track_end(aux->rings[i].track);
	}
	totals = pt_windows_totals(aux->windows);
	if (totals->accesses && aux->has_all_tasks && aux->has_all_switches)
		foreign_fail(
			aux->in,
			"a system-wide Intel PT trace, whose packets name no thread; record the program itself, without -a or -C");
	else if (totals->accesses)
		pt_totals_report(aux->in, totals, aux->has_whole_trace,
				 aux->time);
	return totals->accesses;
}

int perf_aux_explain(const struct perf_aux_reader *aux, const char *samples)
{
	if (aux->windows)
		return pt_totals_explain(
			aux->in, pt_windows_totals(aux->windows), samples);
	if (aux->kind == KIND_SPE ||
	    perf_header_has_pmu(aux->header, PERF_PMU_SPE))
		return foreign_fail(
			aux->in,
			"an Arm SPE trace, which msctl cannot decode yet; turn it into samples with 'perf inject --itrace=M --strip'");
	if (aux->other_bytes)
		return foreign_fail(
			aux->in,
			"no memory samples: it holds %s, and %" PRIu64
			" bytes of a hardware trace that is not Intel PT; record with 'perf mem record' or 'msctl record'",
			samples, aux->other_bytes);
	return 0;
}
