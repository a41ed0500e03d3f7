/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a source puts what it sees. Calls come from any thread and only queue
 * a copy: naming sites, compressing and writing happen on the sink's own
 * thread, where the target does not wait for them.
 */
#ifndef RECORD_SINK_H
#define RECORD_SINK_H

#include <memsamp/model.h>

#include "record/figures.h"
#include "record/objects/heap_op.h"
#include "symbol/symbol.h"
#include "util/map.h"

struct sink;

struct sink_site {
	uint32_t module;
	uint64_t offset; /* of the instruction in the module's file */
	uint64_t ip;
	uint32_t size;
	enum mst_kind kind;
	enum mst_class static_class;
	uint32_t implied_loads;
};

/* The sites and code blocks that a space uses. All zero is none. */
struct holdings {
	struct map sites;
	struct map blocks;
};

/* The sink owns @file and keeps it open until the sink is closed. */
uint32_t sink_add_module(struct sink *sink, struct symbol_file *file);

/* Equal sites get the same id, which is valid until @holdings are released. */
uint32_t sink_hold_site(struct sink *sink, struct holdings *holdings,
			const struct sink_site *site);
/* So do equal code blocks. @holdings must have their sites. */
uint32_t sink_hold_code_block(struct sink *sink, struct holdings *holdings,
			      const struct mst_code_block *block);
/* This comes after the last window that refers to any of them. */
void sink_release(struct sink *sink, struct holdings *holdings);

/* The ids of these two stay valid for good. */
static inline uint32_t sink_add_site(struct sink *sink,
				     const struct sink_site *site)
{
	return sink_hold_site(sink, NULL, site);
}

static inline uint32_t sink_add_code_block(struct sink *sink,
					   const struct mst_code_block *block)
{
	return sink_hold_code_block(sink, NULL, block);
}

/* Waits while the queue is full. After a write error it discards. */
void sink_add_window(struct sink *sink, const struct mst_window *window);
void sink_add_hashed(struct sink *sink, const struct mst_hashed *hashed);
void sink_add_event(struct sink *sink, const struct mst_event *event);

/* Gives a new id, which holds until HEAP_DROP_STACK. See objects/stack_set.h. */
uint32_t sink_add_stack(struct sink *sink, const struct call_stack *stack);
/*
 * Operations of all threads of a space, in order: after the events of the code
 * that their stacks are in, and before the windows that they precede or lie in.
 */
void sink_add_heap(struct sink *sink, uint32_t space, uint32_t pid,
		   const struct heap_op *ops, size_t count);

/*
 * Notes which pages in this range are resident. Call it while thread @tid
 * waits to unmap them, to exit or to exec.
 */
void sink_take_residency(struct sink *sink, uint32_t space, uint32_t pid,
			 uint32_t tid, uint64_t start, uint64_t end);

/* For `status`: events other than accesses that happened, sampled or not. */
void sink_count_events(struct sink *sink, int64_t count);

/* For `status`: the loads that the sites of a window imply. */
void sink_count_implied(struct sink *sink, uint64_t count);

/* True if a window might have to wait: a source may hold back instead. */
bool sink_is_congested(struct sink *sink);

/* One line for the user, on stderr or through `status` and `stop`. */
void sink_warn(struct sink *sink, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The session's side. */

/* It is called on the source's threads, and may add events. */
struct sink_observer {
	void (*see_window)(struct sink_observer *observer,
			   const struct mst_window *window);
	void (*take_residency)(struct sink_observer *observer,
			       const struct mst_event *request);
	struct sink_observer *next;
};

/*
 * Writes the head of the file to @fd, which stays the caller's. The sink has no
 * thread yet, so it may cross a fork. Returns 0 or a negative errno.
 */
int sink_open(int fd, const struct mst_info *info, struct sink **opened);
/* This comes before sink_start(). */
void sink_add_table(struct sink *sink, const struct mst_table *table);
/* These come before the source starts, and must last until it has stopped. */
void sink_observe(struct sink *sink, struct sink_observer *observer);
/* As in objects/arena.h. The table must last as long as the sink. */
void sink_share_user_calls(struct sink *sink, uint64_t *user_calls);
/* So does this. A file of @bytes or more is news, unless that is 0. */
void sink_watch_size(struct sink *sink, uint64_t bytes);
/* The eventfd @news_fd is written after a warning or a write error. */
int sink_start(struct sink *sink, int news_fd);
void sink_get_figures(struct sink *sink, struct figures *figures);
uint64_t sink_get_events(struct sink *sink);
uint64_t sink_get_implied(struct sink *sink);
/* Writes all that is queued, which settles the counts. Nothing may follow. */
void sink_finish(struct sink *sink);
/* Completes the file and frees @sink; @figures has the error, if any. */
void sink_close(struct sink *sink, struct figures *figures);

#endif
