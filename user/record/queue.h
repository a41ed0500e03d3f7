/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of a source's records, on their way to the sink's thread. */
#ifndef RECORD_QUEUE_H
#define RECORD_QUEUE_H

#include "record/sink.h"

enum item_type {
	ITEM_MODULE,
	ITEM_SITE,
	ITEM_CODE_BLOCK,
	ITEM_WINDOW,
	ITEM_HASHED,
	ITEM_EVENT,
	ITEM_STACK,
	ITEM_HEAP,
};

struct heap_batch {
	uint32_t space;
	uint32_t pid;
	size_t count;
	const struct heap_op *ops;
};

struct item {
	enum item_type type;
	size_t size; /* with the columns or strings that follow it */
	union {
		struct symbol_file *module;
		struct {
			struct sink_site site;
			uint32_t site_id; /* the next, or one to use again */
		};
		struct mst_code_block block;
		struct {
			struct mst_window window;
			struct mst_hashed hashed; /* of that window */
		};
		struct mst_event event;
		struct {
			struct call_stack stack;
			uint32_t stack_id;
		};
		struct heap_batch heap;
	};
};

/* All zero is empty. */
struct queue {
	char *bytes;
	size_t size;
	size_t capacity;
};

void queue_add_module(struct queue *queue, struct symbol_file *module);
void queue_add_site(struct queue *queue, uint32_t id,
		    const struct sink_site *site);
void queue_add_code_block(struct queue *queue,
			  const struct mst_code_block *block);
void queue_add_hashed(struct queue *queue, const struct mst_hashed *hashed);
void queue_add_window(struct queue *queue, const struct mst_window *window);
void queue_add_event(struct queue *queue, const struct mst_event *event);
void queue_add_stack(struct queue *queue, uint32_t id,
		     const struct call_stack *stack);
void queue_add_heap(struct queue *queue, const struct heap_batch *batch);

/* The item at *@place, which starts at 0 and is advanced; NULL at the end. */
struct item *queue_next(struct queue *queue, size_t *place);

#endif
