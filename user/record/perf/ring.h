/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the records in a perf event's mapped ring. */
#ifndef PERF_RING_H
#define PERF_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is a ring that is not mapped, and always empty. */
struct perf_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head;
	uint64_t tail;
	uint8_t *joined; /* a record that wraps round the end */
	size_t joined_capacity;
	bool was_damaged;
};

/* @size is a power of two, of a page or more. False with errno set. */
bool perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

/* Takes in what has been written so far. Returns the bytes that wait. */
size_t perf_ring_refresh(struct perf_ring *ring);
/*
 * The oldest of those records, in one piece, or NULL. A size that no record has
 * hides where the next one starts, so all that waits is then dropped.
 */
const struct perf_event_header *perf_ring_peek(struct perf_ring *ring);
/* Gives that record's room back to the kernel. */
void perf_ring_pop(struct perf_ring *ring);
/* Whether records were dropped since the last call. */
bool perf_ring_has_dropped(struct perf_ring *ring);

#endif
