// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/perf/ring.h"
#include "util/alloc.h"

bool perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	/* Writable, or the kernel would overwrite what we have not read. */
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE,
			       MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*ring = (struct perf_ring){
		.control = (struct perf_event_mmap_page *)memory,
		.data = memory + page,
		.size = size,
	};
	return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, sysconf(_SC_PAGESIZE) + ring->size);
	free(ring->joined);
}

size_t perf_ring_refresh(struct perf_ring *ring)
{
	if (ring->control)
		ring->head = __atomic_load_n(&ring->control->data_head,
					     __ATOMIC_ACQUIRE);
	return ring->head - ring->tail;
}

/* Records are aligned to the size of a header, so that never wraps. */
static const struct perf_event_header *oldest(const struct perf_ring *ring)
{
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

static void set_tail(struct perf_ring *ring, uint64_t tail)
{
	ring->tail = tail;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

const struct perf_event_header *perf_ring_peek(struct perf_ring *ring)
{
	const struct perf_event_header *header;
	size_t before_end;

	if (ring->tail == ring->head)
		return NULL;
	header = oldest(ring);
	if (!header->size || header->size % sizeof(*header) ||
	    header->size > MIN(ring->head - ring->tail, ring->size)) {
		ring->was_damaged = true;
		set_tail(ring, ring->head);
		return NULL;
	}
	before_end = ring->data + ring->size - (const uint8_t *)header;
	if (header->size <= before_end)
		return header;
	ring->joined =
		xgrow(ring->joined, &ring->joined_capacity, header->size, 1);
	memcpy(ring->joined, header, before_end);
	memcpy(ring->joined + before_end, ring->data,
	       header->size - before_end);
	return (const void *)ring->joined;
}

void perf_ring_pop(struct perf_ring *ring)
{
	set_tail(ring, ring->tail + oldest(ring)->size);
}

bool perf_ring_has_dropped(struct perf_ring *ring)
{
	bool was_damaged = ring->was_damaged;

	ring->was_damaged = false;
	return was_damaged;
}
