// SPDX-License-Identifier: GPL-2.0
#include <linux/gfp.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "compat.h"
#include "ring.h"

/* Charged to the caller's cgroup; failing is better than an OOM kill. */
#define RING_GFP                                                               \
	(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Single pages in the direct map, which an NMI can touch without a fault. */
static int area_alloc(struct memsamp_area *area, int node, size_t size,
		      struct memsamp_cursor *cursor)
{
	size_t nr_pages = size >> PAGE_SHIFT;

	area->cursor = cursor;
	if (!size)
		return 0;
	area->pages =
		kvzalloc_node(nr_pages * sizeof(*area->pages), RING_GFP, node);
	if (!area->pages)
		return -ENOMEM;
	area->size = size;
	for (size_t i = 0; i < nr_pages; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		area->pages[i] = alloc_pages_node(node, RING_GFP, 0);
		if (!area->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void area_free(struct memsamp_area *area)
{
	for (size_t i = 0; i < area->size >> PAGE_SHIFT && area->pages[i]; i++)
		put_page(area->pages[i]);
	kvfree(area->pages);
}

int memsamp_ring_alloc(struct memsamp_ring *ring, int node, size_t data_size,
		       size_t aux_size)
{
	struct memsamp_control *control;

	ring->control = alloc_pages_node(node, RING_GFP, 0);
	if (!ring->control)
		return -ENOMEM;
	control = page_address(ring->control);
	return area_alloc(&ring->data, node, data_size, &control->data) ?:
		       area_alloc(&ring->aux, node, aux_size, &control->aux);
}

void memsamp_ring_free(struct memsamp_ring *ring)
{
	area_free(&ring->aux);
	area_free(&ring->data);
	if (ring->control)
		put_page(ring->control);
}

static int map_pages(struct vm_area_struct *vma, struct page **pages,
		     size_t size, vm_flags_t denied)
{
	int err = 0;

	if (vma->vm_end - vma->vm_start != size ||
	    !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & denied)
		return -EPERM;
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP,
		     VM_MAYEXEC | (denied & VM_WRITE ? VM_MAYWRITE : 0));
	for (size_t at = 0; at < size && !err; at += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + at, *pages++);
	return err;
}

int memsamp_ring_mmap(struct memsamp_ring *ring, enum memsamp_area_id id,
		      struct vm_area_struct *vma)
{
	struct memsamp_area *area;

	switch (id) {
	case MEMSAMP_AREA_CONTROL:
		return map_pages(vma, &ring->control, PAGE_SIZE, VM_EXEC);
	case MEMSAMP_AREA_DATA:
		area = &ring->data;
		break;
	case MEMSAMP_AREA_AUX:
		area = &ring->aux;
		break;
	default:
		return -EINVAL;
	}
	return map_pages(vma, area->pages, area->size, VM_EXEC | VM_WRITE);
}

u64 memsamp_area_unread(const struct memsamp_area *area)
{
	/*
	 * Pairs with the reader's release: it is done with what lies before the
	 * tail. The tail comes first, or it could pass a head that we had read.
	 */
	u64 tail = smp_load_acquire(&area->cursor->tail);

	return READ_ONCE(area->head) - tail;
}

size_t memsamp_area_room(const struct memsamp_area *area)
{
	u64 unread = memsamp_area_unread(area);

	return unread > area->size ? 0 : area->size - unread;
}

void memsamp_area_write(struct memsamp_area *area, u64 position,
			const void *data, size_t size)
{
	while (size) {
		size_t at = position & (area->size - 1);
		size_t part =
			min_t(size_t, size, PAGE_SIZE - offset_in_page(at));
		void *page = page_address(area->pages[at >> PAGE_SHIFT]);

		memcpy(page + offset_in_page(at), data, part);
		position += part;
		data += part;
		size -= part;
	}
}

void memsamp_area_publish(struct memsamp_area *area, u64 head)
{
	WRITE_ONCE(area->head, head);
	/* Pairs with the reader's acquire: the data come before the head. */
	smp_store_release(&area->cursor->head, head);
}
