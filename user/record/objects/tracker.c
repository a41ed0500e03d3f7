// SPDX-License-Identifier: GPL-2.0
/*
 * Operations wait in one queue until a window needs them, so that its accesses
 * meet the blocks as they were at the time.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/objects/arena.h"
#include "record/objects/own.h"
#include "record/objects/touch.h"
#include "record/objects/tracker.h"
#include "util/alloc.h"
#include "util/clock.h"

/* How late a window may be. Sources drain their rings four times a second. */
#define WAIT_NS (600 * NS_PER_MS)
/* A timed window comes when it ends, and a busy machine can draw it out. */
#define LONG_WAIT_NS (4 * NS_PER_S)
#define WAITING_MAX (1 << 19)
#define EARLY_MAX (1 << 15)
#define PREFETCH_OPS 16
#define SWEEP_NS (5 * NS_PER_S)

struct tracker {
	struct pen pen;
	struct owners owners;
	struct heap_owner *last_owner;
	struct touches touches;
	struct own_accesses own;

	struct heap_op *waiting;
	size_t first, end, capacity;
	uint64_t serial; /* of the last one to leave the queue */
	/* Those that may have come after any access of the current window. */
	struct early_op *late;
	size_t nr_late, late_capacity;
	uint64_t sweep_ns;
	bool has_long_windows;
	uint64_t due_ns; /* operations before it are applied for good */
	bool was_late;
};

struct tracker *tracker_new(struct scribe *scribe)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->pen.writer = scribe->writer;
	tracker->pen.names.files.scribe = scribe;
	tracker->pen.born_by_ns = UINT64_MAX;
	tracker->sweep_ns = now_ns() + SWEEP_NS;
	touches_forget_all(&tracker->touches);
	return tracker;
}

void tracker_share(struct tracker *tracker, uint64_t *user_calls)
{
	tracker->pen.names.user_calls = user_calls;
}

static void enqueue(struct tracker *tracker, const struct heap_batch *batch)
{
	size_t count = tracker->end - tracker->first;
	struct heap_op *ops;

	if (tracker->first > count) {
		memmove(tracker->waiting, tracker->waiting + tracker->first,
			count * sizeof(*ops));
		tracker->first = 0;
		tracker->end = count;
	}
	tracker->waiting = xgrow(tracker->waiting, &tracker->capacity,
				 tracker->end + batch->count, sizeof(*ops));
	ops = memcpy(tracker->waiting + tracker->end, batch->ops,
		     batch->count * sizeof(*ops));
	tracker->end += batch->count;
	tracker->owners.by_pid = batch->space == MST_NO_ID;
	if (tracker->owners.by_pid)
		return;
	owners_space(&tracker->owners, batch->space, batch->pid);
	for (size_t i = 0; i < batch->count; i++)
		ops[i].owner = batch->space;
}

static struct heap_owner *owner_of(struct tracker *tracker,
				   const struct heap_op *op)
{
	struct heap_owner *owner = tracker->last_owner;

	if (op->type == HEAP_START || op->type == HEAP_FORK)
		owner = NULL;
	else if (!owner || owner->key != op->owner)
		owner = owners_find(&tracker->owners, op->owner);
	if (!owner)
		owner = owners_begin(&tracker->owners, &tracker->pen,
				     op->owner);
	tracker->last_owner = owner;
	return owner;
}

static struct early_ops *early_ops_of(struct heap_owner *owner, uint32_t tid)
{
	struct early_ops *early = owner->early;

	while (early && early->tid != tid)
		early = early->next;
	return early;
}

static void drop_early(struct early_ops *early, size_t count)
{
	early->count -= count;
	memmove(early->ops, early->ops + count,
		early->count * sizeof(*early->ops));
}

/* Only a translator knows whether a window is open. */
static void keep_for_window(struct tracker *tracker, struct heap_owner *owner,
			    const struct early_op *op)
{
	bool by_pid = tracker->owners.by_pid;
	struct early_ops *early;

	if (by_pid ? !tracker->has_long_windows : !op->op.position)
		return;
	early = early_ops_of(owner, op->op.tid);
	if (!early) {
		early = xcalloc(1, sizeof(*early));
		*early = (struct early_ops){ owner->early, .tid = op->op.tid };
		owner->early = early;
	}
	if (by_pid && early->count == EARLY_MAX) {
		early->dropped_ns = early->ops[EARLY_MAX / 2 - 1].op.time_ns;
		drop_early(early, EARLY_MAX / 2);
	}
	early->ops = xgrow(early->ops, &early->capacity, early->count + 1,
			   sizeof(*op));
	early->ops[early->count] = *op;
	early->ops[early->count++].block.written_by = 0;
}

static void apply_rare(struct tracker *tracker, struct heap_owner *owner,
		       const struct heap_op *op)
{
	struct pen *pen = &tracker->pen;
	struct heap_owner *parent;
	struct live_block block;

	switch (op->type) {
	case HEAP_MAP:
		block = heap_count(&owner->heap, pen, op, tracker->serial);
		heap_add(&owner->heap, pen, LAYER_MAPPED, &block);
		break;
	case HEAP_UNMAP:
		heap_unmap(&owner->heap, pen, op->address,
			   op->address + op->bytes, op->time_ns);
		break;
	case HEAP_FORK:
		parent = owners_find(&tracker->owners, op->address);
		if (!parent || parent == owner)
			break;
		heap_inherit(&owner->heap, &parent->heap, pen);
		owner->anchor = parent->anchor;
		owner->arena = parent->arena;
		break;
	case HEAP_START:
		owner->anchor = op->address;
		owner->arena = op->bytes;
		break;
	default:
		heap_forget_small(&owner->heap, pen, op->time_ns);
	}
}

/* @is_due: no window that is still to come can have it inside. */
static void apply_next(struct tracker *tracker, bool is_due)
{
	const struct heap_op *op = &tracker->waiting[tracker->first++];
	uint64_t serial = ++tracker->serial;
	struct pen *pen = &tracker->pen;
	struct heap_owner *owner;
	struct live_block block;

	if (op->type == HEAP_DROP_STACK) {
		origins_drop_stack(&pen->names, op->stack);
		return;
	}
	owner = owner_of(tracker, op);
	if (owner->heap.nursery && tracker->end - tracker->first > PREFETCH_OPS)
		nursery_prefetch(owner->heap.nursery, op[PREFETCH_OPS].address);
	touches_forget_heap(&tracker->touches);
	if (op->type == HEAP_ALLOCATE) {
		block = heap_count(&owner->heap, pen, op, serial);
		/* It may overlap a block whose free was put off. */
		if (pen->position || tracker->nr_late)
			heap_add(&owner->heap, pen, LAYER_HEAP, &block);
		else
			heap_add_young(&owner->heap, pen, &block);
	} else if (op->type != HEAP_FREE) {
		apply_rare(tracker, owner, op);
		return;
	} else if (!heap_end(&owner->heap, pen, op, serial, &block)) {
		return;
	}
	if (!is_due)
		keep_for_window(tracker, owner,
				&(struct early_op){ *op, serial, block });
}

static uint32_t position_of(struct tracker *tracker, const struct heap_op *op)
{
	return tracker->owners.by_pid ?
		       own_position(&tracker->own, tracker->touches.window,
				    op) :
		       op->position;
}

/* Takes back what another thread's window needed, and does it again in place. */
static void replay_early(struct tracker *tracker, struct heap_owner *owner)
{
	struct early_ops *early = early_ops_of(owner, tracker->pen.tid);
	struct pen *pen = &tracker->pen;
	struct live_block unused;
	size_t past = 0;

	if (!early)
		return;
	while (tracker->owners.by_pid && past < early->count &&
	       early->ops[past].op.time_ns < tracker->touches.window->start_ns)
		past++;
	drop_early(early, past);
	if (!early->count)
		return;
	heap_settle(&owner->heap, pen);
	for (size_t i = early->count; i--;) {
		const struct early_op *op = &early->ops[i];

		if (op->op.type == HEAP_FREE)
			heap_add(&owner->heap, pen, LAYER_HEAP, &op->block);
		else
			heap_end(&owner->heap, pen, &op->op, op->serial,
				 &unused);
	}
	for (size_t i = 0; i < early->count; i++) {
		const struct early_op *op = &early->ops[i];

		touches_forget_heap(&tracker->touches);
		touches_advance(&tracker->touches, pen,
				position_of(tracker, &op->op));
		if (op->op.type == HEAP_FREE)
			heap_end(&owner->heap, pen, &op->op, op->serial,
				 &unused);
		else
			heap_add(&owner->heap, pen, LAYER_HEAP, &op->block);
	}
	touches_forget_heap(&tracker->touches);
	if (!tracker->owners.by_pid)
		early->count = 0;
}

static void put_off_next(struct tracker *tracker)
{
	struct early_op op = { tracker->waiting[tracker->first++],
			       .serial = ++tracker->serial };
	struct heap_owner *owner = owner_of(tracker, &op.op);

	if (!heap_find(&owner->heap, &tracker->pen, op.op.address, op.serial,
		       &op.block))
		return;
	keep_for_window(tracker, owner, &op);
	tracker->late = xgrow(tracker->late, &tracker->late_capacity,
			      tracker->nr_late + 1, sizeof(op));
	tracker->late[tracker->nr_late++] = op;
}

/* Call it once the window is in the file. */
static void apply_late(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->nr_late; i++) {
		struct early_op *late = &tracker->late[i];

		touches_forget_heap(&tracker->touches);
		heap_end(&owner_of(tracker, &late->op)->heap, &tracker->pen,
			 &late->op, late->serial, &late->block);
	}
	tracker->nr_late = 0;
}

/* @tid has a window that starts then, or is 0 if all windows do. */
static void apply_before(struct tracker *tracker, uint64_t time_ns,
			 uint32_t tid)
{
	while (tracker->first < tracker->end &&
	       tracker->waiting[tracker->first].time_ns < time_ns)
		apply_next(
			tracker,
			tracker->owners.by_pid &&
				(!tid ||
				 tracker->waiting[tracker->first].tid == tid));
}

static void apply_within(struct tracker *tracker, struct named_space *space,
			 const struct mst_window *window, bool is_hashed)
{
	bool by_pid = tracker->owners.by_pid;

	while (tracker->first < tracker->end) {
		const struct heap_op *op = &tracker->waiting[tracker->first];
		bool is_here = op->owner == (by_pid ? space->pid : space->id);
		bool is_own = is_here && op->tid == window->tid && !is_hashed;

		if (by_pid && op->time_ns > window->end_ns)
			break;
		if (is_own && (by_pid || op->position)) {
			owners_match(&tracker->owners, space);
			touches_advance(&tracker->touches, &tracker->pen,
					position_of(tracker, op));
		}
		if (is_here && !is_own && op->type == HEAP_FREE &&
		    op->time_ns >= window->start_ns)
			put_off_next(tracker);
		else
			apply_next(tracker, is_own);
	}
}

/* Whether operations since its start can no longer be taken back. */
static bool is_late(const struct tracker *tracker, struct heap_owner *owner,
		    const struct mst_window *window)
{
	const struct early_ops *early = early_ops_of(owner, window->tid);

	return window->start_ns < tracker->due_ns ||
	       (early && window->start_ns < early->dropped_ns);
}

/* The blocks that a late window touched may have successors by now. */
static void limit_births(struct tracker *tracker, struct heap_owner *owner,
			 const struct mst_window *window)
{
	bool late = is_late(tracker, owner, window);

	tracker->pen.born_by_ns = late ? window->start_ns : window->end_ns;
	tracker->was_late |= late;
}

static uint32_t take_window(struct tracker *tracker, struct mst_window *window,
			    bool is_hashed)
{
	struct named_space *space =
		owners_space(&tracker->owners, window->space, window->pid);
	struct pen *pen = &tracker->pen;
	uint32_t count = window->count;

	tracker->has_long_windows |= count > 1;
	if (tracker->owners.by_pid)
		apply_before(tracker, window->start_ns, window->tid);
	owners_match(&tracker->owners, space);
	own_remove(&tracker->own, window, pen->names.files.scribe, space);
	if (!window->count)
		return count;
	touches_begin(&tracker->touches, space, window, pen);
	if (space->owner && tracker->owners.by_pid)
		limit_births(tracker, space->owner, window);
	if (space->owner && !is_hashed)
		replay_early(tracker, space->owner);
	apply_within(tracker, space, window, is_hashed);
	owners_match(&tracker->owners, space);
	touches_advance(&tracker->touches, pen, window->count);
	if (pen->has_passed_over)
		touches_forget_heap(&tracker->touches);
	pen->has_passed_over = false;
	pen->tid = pen->position = 0;
	return count - window->count;
}

static void take_mapping(struct tracker *tracker, const struct mst_event *event)
{
	struct named_space *space =
		owners_space(&tracker->owners, event->space, event->pid);

	if (images_map(&space->images, event))
		touches_forget_all(&tracker->touches);
}

uint32_t tracker_take(struct tracker *tracker, struct item *item)
{
	apply_late(tracker);
	if (item->type == ITEM_WINDOW || item->type == ITEM_HASHED)
		return take_window(tracker, &item->window,
				   item->type == ITEM_HASHED);
	if (item->type == ITEM_STACK)
		origins_add_stack(&tracker->pen.names, item->stack_id,
				  &item->stack);
	else if (item->type == ITEM_HEAP && item->heap.count)
		enqueue(tracker, &item->heap);
	else if (item->type == ITEM_EVENT &&
		 item->event.type == MST_EVENT_MAPPING)
		take_mapping(tracker, &item->event);
	return 0;
}

static void sweep(struct tracker *tracker, bool is_last)
{
	owners_sweep(&tracker->owners, &tracker->pen, is_last);
	tracker->last_owner = NULL;
	tracker->touches.space = NULL;
	tracker->sweep_ns = now_ns() + SWEEP_NS;
}

void tracker_rest(struct tracker *tracker, uint64_t known_ns)
{
	bool is_timed = tracker->owners.by_pid && tracker->has_long_windows;
	uint64_t wait_ns = is_timed ? LONG_WAIT_NS : WAIT_NS;
	size_t first;

	apply_late(tracker);
	first = tracker->first;
	if (known_ns > wait_ns)
		apply_before(tracker, known_ns - wait_ns, 0);
	if (tracker->first > first)
		tracker->due_ns =
			MAX(tracker->due_ns,
			    tracker->waiting[tracker->first - 1].time_ns);
	while (tracker->end - tracker->first > WAITING_MAX)
		apply_next(tracker, false);
	if (known_ns >= tracker->sweep_ns)
		sweep(tracker, false);
}

bool tracker_was_late(const struct tracker *tracker)
{
	return tracker->was_late;
}

void tracker_free(struct tracker *tracker)
{
	apply_late(tracker);
	while (tracker->first < tracker->end)
		apply_next(tracker, true);
	sweep(tracker, true);
	origins_free(&tracker->pen.names);
	free(tracker->own.records);
	free(tracker->waiting);
	free(tracker->late);
	free(tracker);
}
