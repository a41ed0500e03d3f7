/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that one CPU writes and user space reads. It is never overwritten. */
#ifndef MEMSAMP_RING_H
#define MEMSAMP_RING_H

#include <linux/memsamp.h>
#include <linux/mm_types.h>

struct memsamp_area {
	struct page **pages;
	size_t size; /* a power of two, or 0 */
	u64 head; /* the true one: user space can change the cursor's */
	struct memsamp_cursor *cursor;
};

struct memsamp_ring {
	struct page *control;
	struct memsamp_area data;
	struct memsamp_area aux;
};

/* After a failure too, memsamp_ring_free() frees what there is. */
int memsamp_ring_alloc(struct memsamp_ring *ring, int node, size_t data_size,
		       size_t aux_size);
void memsamp_ring_free(struct memsamp_ring *ring);
int memsamp_ring_mmap(struct memsamp_ring *ring, enum memsamp_area_id id,
		      struct vm_area_struct *vma);

/* The rest is safe in any context, NMI included. */

/* More than the size if the reader has spoilt its tail. */
u64 memsamp_area_unread(const struct memsamp_area *area);
/* Free bytes from the head on; none while the tail is spoilt. */
size_t memsamp_area_room(const struct memsamp_area *area);
void memsamp_area_write(struct memsamp_area *area, u64 position,
			const void *data, size_t size);
/* Hands everything before @head to the reader. */
void memsamp_area_publish(struct memsamp_area *area, u64 head);

#endif
