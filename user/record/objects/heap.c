// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/objects/heap.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SMALL_BLOCK (128 << 10)
#define CEILING_STEP (UINT64_C(1) << 24)
/* Naming a busy origin lets the target unwind less. */
#define BUSY_ORIGIN 256
/* To settle a young block costs about as much as so many searches in vain. */
#define MISSES_PER_SETTLING 4

/* A child has its parent's blocks, but must write its own records of them. */
static uint32_t generation(const struct heap *heap)
{
	return heap->forks + 1;
}

static uint64_t hash_stack(const struct call_stack *stack)
{
	return hash_returns(stack->returns, CALL_STACK_MAX);
}

static void add_origin(struct heap *heap, struct origin origin)
{
	heap->origins = xgrow(heap->origins, &heap->origins_capacity,
			      heap->nr_origins + 1, sizeof(origin));
	origin.count = origin.bytes = 0;
	heap->origins[heap->nr_origins++] = origin;
	map_put(&heap->origin_by_hash, hash_stack(&origin.stack),
		heap->nr_origins);
}

static struct origin *origin_of(struct heap *heap, struct pen *pen, uint32_t id)
{
	uint64_t found = map_get(&heap->origin_by_id, id);
	struct call_stack stack;

	if (found)
		return &heap->origins[found - 1];
	stack = origins_get_stack(&pen->names, id);
	found = map_get(&heap->origin_by_hash, hash_stack(&stack));
	if (!found) {
		add_origin(heap, (struct origin){ .stack = stack });
		found = heap->nr_origins;
	}
	if (heap->origin_by_id.count > 2 * heap->nr_origins)
		map_clear(&heap->origin_by_id);
	map_put(&heap->origin_by_id, id, found);
	return &heap->origins[found - 1];
}

void heap_inherit(struct heap *heap, struct heap *parent, struct pen *pen)
{
	heap_settle(parent, pen);
	for (enum layer layer = 0; layer < NR_LAYERS; layer++)
		heap->layers[layer] = tree_copy(&parent->layers[layer]);
	for (size_t i = 0; i < parent->nr_origins; i++)
		add_origin(heap, parent->origins[i]);
	heap->ceiling = parent->ceiling;
	heap->forks = parent->forks + 1;
}

void heap_free(struct heap *heap)
{
	for (enum layer layer = 0; layer < NR_LAYERS; layer++)
		tree_clear(&heap->layers[layer]);
	map_clear(&heap->origin_by_id);
	map_clear(&heap->origin_by_hash);
	free(heap->origins);
	free(heap->nursery);
}

struct live_block heap_count(struct heap *heap, struct pen *pen,
			     const struct heap_op *op, uint64_t serial)
{
	struct origin *origin = origin_of(heap, pen, op->stack);

	origin->bytes += op->bytes;
	if (++origin->count >= BUSY_ORIGIN && !origin->is_named && heap->images)
		origins_name(&pen->names, heap->images, origin);
	return (struct live_block){ op->address, op->address + op->bytes,
				    op->time_ns, serial,
				    .origin = origin - heap->origins };
}

static void write_block(struct heap *heap, struct pen *pen, enum layer layer,
			const struct live_block *block, uint64_t freed_ns)
{
	struct origin *origin = &heap->origins[block->origin];
	struct mst_event event = {
		.type = MST_EVENT_ALLOCATION,
		.space = heap->space,
		.pid = heap->pid,
		.tid = pen->tid ? pen->tid : heap->pid,
		.time_ns = block->born_ns,
	};

	origins_name(&pen->names, heap->images, origin);
	event.allocation = (struct mst_allocation){
		.storage = layer == LAYER_HEAP ? MST_STORAGE_HEAP :
						 MST_STORAGE_MMAP,
		.start = block->start,
		.bytes = block->end - block->start,
		.freed_ns = freed_ns,
		.site = origin->site,
		.caller = origin->caller,
		.first_access = pen->position,
	};
	mst_writer_add_event(pen->writer, &event);
}

static void end_block(struct heap *heap, struct pen *pen, enum layer layer,
		      const struct live_block *block, uint64_t time_ns)
{
	if (block->written_by == generation(heap))
		write_block(heap, pen, layer, block,
			    MAX(time_ns, block->born_ns + 1));
	tree_remove(&heap->layers[layer], block->start);
}

static const struct live_block *
last_overlap(struct heap *heap, enum layer layer, uint64_t start, uint64_t end)
{
	uint64_t unused;
	const struct live_block *block =
		tree_floor(&heap->layers[layer], end - 1, &unused);

	return block && block->end > start ? block : NULL;
}

void heap_unmap(struct heap *heap, struct pen *pen, uint64_t start,
		uint64_t end, uint64_t time_ns)
{
	const struct live_block *found;

	end = roundup(end, getpagesize());
	while (start < end &&
	       (found = last_overlap(heap, LAYER_MAPPED, start, end))) {
		struct live_block below = *found, above = *found;

		end_block(heap, pen, LAYER_MAPPED, found, time_ns);
		below.written_by = above.written_by = 0;
		below.end = start;
		above.start = end;
		if (below.start < below.end)
			tree_insert(&heap->layers[LAYER_MAPPED], &below);
		if (above.start < above.end)
			tree_insert(&heap->layers[LAYER_MAPPED], &above);
	}
}

static void raise_ceiling(struct heap *heap, uint64_t end)
{
	if (end > heap->ceiling)
		heap->ceiling = end | (CEILING_STEP - 1);
}

void heap_add(struct heap *heap, struct pen *pen, enum layer layer,
	      const struct live_block *block)
{
	const struct live_block *old;

	if (block->end <= block->start)
		return;
	if (layer == LAYER_MAPPED)
		heap_unmap(heap, pen, block->start, block->end, block->born_ns);
	while ((old = last_overlap(heap, layer, block->start, block->end))) {
		if (old->serial > block->serial)
			return;
		end_block(heap, pen, layer, old, block->born_ns);
	}
	tree_insert(&heap->layers[layer], block);
	raise_ceiling(heap, block->end);
}

static void settle_one(struct heap *heap, struct pen *pen,
		       const struct live_block *young)
{
	if (!young)
		return;
	nursery_remove(heap->nursery, young);
	heap_add(heap, pen, LAYER_HEAP, young);
}

void heap_add_young(struct heap *heap, struct pen *pen,
		    const struct live_block *block)
{
	if (block->end <= block->start ||
	    block->end - block->start > YOUNG_BYTES_MAX) {
		heap_add(heap, pen, LAYER_HEAP, block);
		return;
	}
	if (!heap->nursery)
		heap->nursery = xcalloc(1, sizeof(*heap->nursery));
	settle_one(heap, pen, nursery_at(heap->nursery, block->start));
	nursery_put(heap->nursery, block);
	raise_ceiling(heap, block->end);
}

static bool has_young(const struct heap *heap)
{
	return heap->nursery && heap->nursery->count;
}

void heap_settle(struct heap *heap, struct pen *pen)
{
	for (size_t index = 0; has_young(heap);)
		settle_one(heap, pen, nursery_next(heap->nursery, &index));
	heap->misses = 0;
}

static const struct live_block *find_young(struct heap *heap, uint64_t start,
					   uint64_t serial)
{
	const struct live_block *block =
		heap->nursery ? nursery_at(heap->nursery, start) : NULL;

	return block && block->start == start && block->serial <= serial ?
		       block :
		       NULL;
}

bool heap_find(struct heap *heap, struct pen *pen, uint64_t start,
	       uint64_t serial, struct live_block *found)
{
	const struct live_block *block;

	settle_one(heap, pen, find_young(heap, start, serial));
	block = last_overlap(heap, LAYER_HEAP, start, start + 1);
	if (!block || block->start != start || block->serial > serial)
		return false;
	*found = *block;
	return true;
}

bool heap_end(struct heap *heap, struct pen *pen, const struct heap_op *op,
	      uint64_t serial, struct live_block *ended)
{
	const struct live_block *young = find_young(heap, op->address, serial);

	if (young) {
		*ended = *young;
		nursery_remove(heap->nursery, young);
		return true;
	}
	if (!heap_find(heap, pen, op->address, serial, ended))
		return false;
	end_block(heap, pen, LAYER_HEAP, ended, op->time_ns);
	return true;
}

void heap_forget_small(struct heap *heap, struct pen *pen, uint64_t time_ns)
{
	const struct live_block *block;
	uint64_t end = UINT64_MAX;

	heap_settle(heap, pen);
	while (end && (block = last_overlap(heap, LAYER_HEAP, 0, end))) {
		end = block->start;
		if (block->end - block->start < SMALL_BLOCK)
			end_block(heap, pen, LAYER_HEAP, block, time_ns);
	}
}

/* Whether the layer has a block there. The rest is as for heap_touch(). */
static bool touch_layer(struct heap *heap, struct pen *pen, enum layer layer,
			uint64_t address, uint64_t *low, uint64_t *high)
{
	struct block_tree *tree = &heap->layers[layer];
	uint64_t next;
	const struct live_block *block = tree_floor(tree, address, &next);

	*high = MIN(*high, next);
	if (!block)
		return false;
	if (block->end <= address) {
		*low = MAX(*low, block->end);
		return false;
	}
	*low = MAX(*low, block->start);
	*high = MIN(*high, block->end);
	if (block->born_ns > pen->born_by_ns) {
		pen->has_passed_over = true;
	} else if (block->written_by != generation(heap)) {
		write_block(heap, pen, layer, block, 0);
		tree_edit(tree, block->start)->written_by = generation(heap);
	}
	return true;
}

/* A gap in the tree may have young blocks, though not at @address. */
static void avoid_young(struct heap *heap, struct pen *pen, uint64_t address,
			uint64_t *low, uint64_t *high)
{
	const struct nursery *nursery = heap->nursery;

	if (address < nursery->low) {
		*high = MIN(*high, nursery->low);
	} else if (address >= nursery->high) {
		*low = MAX(*low, nursery->high);
	} else {
		*low = address;
		*high = address + 1;
		if (++heap->misses > MISSES_PER_SETTLING * nursery->count)
			heap_settle(heap, pen);
	}
}

bool heap_touch(struct heap *heap, struct pen *pen, uint64_t address,
		uint64_t *low, uint64_t *high)
{
	if (has_young(heap))
		settle_one(heap, pen, nursery_around(heap->nursery, address));
	if (touch_layer(heap, pen, LAYER_HEAP, address, low, high))
		return true;
	if (has_young(heap))
		avoid_young(heap, pen, address, low, high);
	touch_layer(heap, pen, LAYER_MAPPED, address, low, high);
	return false;
}

/* Stacks that differ further out have the same site and caller. */
static void merge_counts(struct heap *heap, struct pen *pen)
{
	struct map firsts = { 0 };

	for (size_t i = 0; i < heap->nr_origins; i++) {
		struct origin *origin = &heap->origins[i];
		uint64_t key, first;

		if (!origin->count)
			continue;
		origins_name(&pen->names, heap->images, origin);
		key = (uint64_t)origin->site << 32 | origin->caller;
		first = map_get(&firsts, key);
		if (!first) {
			map_put(&firsts, key, i + 1);
			continue;
		}
		heap->origins[first - 1].count += origin->count;
		heap->origins[first - 1].bytes += origin->bytes;
		origin->count = origin->bytes = 0;
	}
	map_clear(&firsts);
}

void heap_write_totals(struct heap *heap, struct pen *pen)
{
	struct mst_event event = { .type = MST_EVENT_ALLOCATION_TOTALS,
				   .space = heap->space,
				   .pid = heap->pid,
				   .tid = heap->pid,
				   .time_ns = now_ns() };

	if (!heap->images)
		return;
	merge_counts(heap, pen);
	for (size_t i = 0; i < heap->nr_origins; i++) {
		struct origin *origin = &heap->origins[i];

		if (!origin->count)
			continue;
		event.allocation_totals = (struct mst_allocation_totals){
			origin->site, origin->caller, origin->count,
			origin->bytes
		};
		mst_writer_add_event(pen->writer, &event);
		origin->count = origin->bytes = 0;
	}
}
