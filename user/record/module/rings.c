// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/module/rings.h"
#include "util/alloc.h"

/* Mapped twice in a row, so that what wraps around its end is in one piece. */
struct area {
	uint8_t *bytes;
	size_t size;
	uint64_t tail;
};

struct ring {
	uint32_t cpu;
	struct memsamp_control *control;
	struct area data;
	struct area aux;
	uint64_t head; /* as it was when this round of reading began */
};

struct rings {
	struct ring **pending; /* those with a record for this round */
	size_t count;
	struct ring ring[];
};

static bool map_area(struct area *area, int device, off_t offset, size_t size)
{
	uint8_t *bytes;

	if (!size)
		return true;
	bytes = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (bytes == MAP_FAILED)
		return false;
	*area = (struct area){ .bytes = bytes, .size = size };
	for (size_t at = 0; at < 2 * size; at += size)
		if (mmap(bytes + at, size, PROT_READ, MAP_SHARED | MAP_FIXED,
			 device, offset) == MAP_FAILED)
			return false;
	return true;
}

static off_t offset_of(const struct ring *ring, enum memsamp_area_id area)
{
	return (off_t)MEMSAMP_MMAP_OFFSET(ring->cpu, area);
}

static bool map_ring(struct ring *ring, int device,
		     const struct module_settings *settings)
{
	void *control =
		mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		     device, offset_of(ring, MEMSAMP_AREA_CONTROL));

	if (control == MAP_FAILED)
		return false;
	ring->control = control;
	return map_area(&ring->data, device, offset_of(ring, MEMSAMP_AREA_DATA),
			settings->ring_size) &&
	       map_area(&ring->aux, device, offset_of(ring, MEMSAMP_AREA_AUX),
			settings->aux_size);
}

struct rings *rings_map(int device, const struct module_session *session,
			struct source_reason *why)
{
	struct rings *rings = xcalloc(
		1, sizeof(*rings) + session->nr_cpus * sizeof(struct ring));

	rings->count = session->nr_cpus;
	rings->pending = xcalloc(rings->count, sizeof(struct ring *));
	for (size_t i = 0; i < rings->count; i++) {
		rings->ring[i].cpu = session->cpus[i];
		if (map_ring(&rings->ring[i], device, &session->settings))
			continue;
		source_refuse(
			why,
			"cannot map the module's rings: %s; see 'ulimit -v'",
			strerror(errno));
		rings_unmap(rings);
		return NULL;
	}
	return rings;
}

static void unmap_area(const struct area *area)
{
	if (area->bytes)
		munmap(area->bytes, 2 * area->size);
}

void rings_unmap(struct rings *rings)
{
	if (!rings)
		return;
	for (size_t i = 0; i < rings->count; i++) {
		const struct ring *ring = &rings->ring[i];

		if (ring->control)
			munmap(ring->control, getpagesize());
		unmap_area(&ring->data);
		unmap_area(&ring->aux);
	}
	free(rings->pending);
	free(rings);
}

static uint64_t load_head(const struct memsamp_cursor *cursor)
{
	return __atomic_load_n(&cursor->head, __ATOMIC_ACQUIRE);
}

static const struct memsamp_record *next_of(const struct ring *ring)
{
	return (void *)(ring->data.bytes + ring->data.tail % ring->data.size);
}

static bool has_record(const struct ring *ring, uint64_t until_ns)
{
	return ring->data.tail != ring->head &&
	       next_of(ring)->end_ns <= until_ns;
}

/* Keeps @heap, in which the earliest record comes first, in order below @at. */
static void sift(struct ring **heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct ring *parent = heap[at];

		if (child + 1 < count && next_of(heap[child + 1])->end_ns <
						 next_of(heap[child])->end_ns)
			child++;
		if (next_of(parent)->end_ns <= next_of(heap[child])->end_ns)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static bool hand_over(struct ring *ring, module_record_fn take, void *context)
{
	const struct memsamp_record *head = next_of(ring);

	if (head->size < sizeof(*head) || head->size % 8 ||
	    head->size > ring->head - ring->data.tail ||
	    head->size > ring->data.size)
		return false;
	take(context, &(struct module_record){
			      .head = head,
			      .data = head + 1,
			      .size = head->size - sizeof(*head),
			      .cpu = ring->cpu,
			      .ring = ring,
		      });
	ring->data.tail += head->size;
	__atomic_store_n(&ring->control->aux.tail, ring->aux.tail,
			 __ATOMIC_RELEASE);
	__atomic_store_n(&ring->control->data.tail, ring->data.tail,
			 __ATOMIC_RELEASE);
	return true;
}

bool rings_read(struct rings *rings, uint64_t until_ns, module_record_fn take,
		void *context)
{
	struct ring **heap = rings->pending;
	size_t count = 0;

	for (size_t i = 0; i < rings->count; i++) {
		struct ring *ring = &rings->ring[i];

		ring->head = load_head(&ring->control->data);
		if (has_record(ring, until_ns))
			heap[count++] = ring;
	}
	for (size_t i = count / 2; i--;)
		sift(heap, count, i);
	while (count) {
		if (!hand_over(heap[0], take, context))
			return false;
		if (!has_record(heap[0], until_ns))
			heap[0] = heap[--count];
		sift(heap, count, 0);
	}
	return true;
}

const uint8_t *rings_aux(const struct module_record *record, uint64_t position,
			 uint64_t size)
{
	struct area *aux = &record->ring->aux;
	uint64_t unread = load_head(&record->ring->control->aux) - aux->tail;
	uint64_t skipped = position - aux->tail;

	if (!aux->size || unread > aux->size || skipped > unread ||
	    size > unread - skipped)
		return NULL;
	aux->tail = position + size;
	return aux->bytes + position % aux->size;
}
