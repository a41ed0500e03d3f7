/* SPDX-License-Identifier: GPL-2.0 */
/* The live blocks of one address space, and what the trace was told of them. */
#ifndef OBJECTS_HEAP_H
#define OBJECTS_HEAP_H

#include "record/objects/nursery.h"
#include "record/objects/origins.h"

/* Where in the trace the events of objects belong just now. */
struct pen {
	struct mst_writer *writer;
	struct origin_names names;
	uint32_t tid; /* of the window that comes next, or 0 */
	uint32_t position; /* in it */
	uint64_t born_by_ns; /* it cannot be known to touch a younger block */
	bool has_passed_over; /* such a block */
};

/* Blocks of the heap may lie in those from mmap. */
enum layer {
	LAYER_HEAP,
	LAYER_MAPPED,
	NR_LAYERS,
};

struct heap {
	/* The next three are the caller's; @images is NULL until it knows. */
	struct code_images *images;
	uint32_t space;
	uint32_t pid;

	struct block_tree layers[NR_LAYERS];
	uint64_t ceiling; /* no block has ever reached it */
	struct origin *origins;
	size_t nr_origins, origins_capacity;
	/* These give 1 + an index. A stack that was dropped comes with a new id. */
	struct map origin_by_id, origin_by_hash;
	uint32_t forks; /* between the first heap of its family and this one */
	struct nursery *nursery; /* or NULL */
	size_t misses; /* of heap_touch() among the young, since they settled */
};

/* @heap is all zero. */
void heap_inherit(struct heap *heap, struct heap *parent, struct pen *pen);
void heap_free(struct heap *heap);

/* Counts an allocation. Its block is then for one of the next two. */
struct live_block heap_count(struct heap *heap, struct pen *pen,
			     const struct heap_op *op, uint64_t serial);
void heap_add(struct heap *heap, struct pen *pen, enum layer layer,
	      const struct live_block *block);
/* Cheaper, for a block that is not expected to overlap another. */
void heap_add_young(struct heap *heap, struct pen *pen,
		    const struct live_block *block);
/* Moves the young blocks into the tree. */
void heap_settle(struct heap *heap, struct pen *pen);

/*
 * The block at @start, unless it is newer than @serial. False if there is none.
 * It is settled, so that a successor replaces it even if it is not ended first.
 */
bool heap_find(struct heap *heap, struct pen *pen, uint64_t start,
	       uint64_t serial, struct live_block *found);
/* Finds the block that @op frees, and ends it. */
bool heap_end(struct heap *heap, struct pen *pen, const struct heap_op *op,
	      uint64_t serial, struct live_block *ended);
void heap_unmap(struct heap *heap, struct pen *pen, uint64_t start,
		uint64_t end, uint64_t time_ns);
/* After a loss: small blocks are likely to have changed hands. */
void heap_forget_small(struct heap *heap, struct pen *pen, uint64_t time_ns);

/*
 * Writes the block around @address if the trace lacks it, and narrows
 * [*@low, *@high) to addresses with the same answer. True for a heap block.
 */
bool heap_touch(struct heap *heap, struct pen *pen, uint64_t address,
		uint64_t *low, uint64_t *high);
void heap_write_totals(struct heap *heap, struct pen *pen);

#endif
