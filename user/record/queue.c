// SPDX-License-Identifier: GPL-2.0
#include <stdalign.h>
#include <string.h>

#include "record/queue.h"
#include "util/alloc.h"

#define MAX_PARTS 8

/* A pointer in an item, and the size of what it points to. */
struct part {
	void *pointer;
	size_t size;
};

static size_t aligned(size_t size)
{
	return (size + alignof(struct item) - 1) & -alignof(struct item);
}

static size_t window_parts(struct mst_window *window, struct part *parts)
{
	size_t column = window->count * sizeof(uint32_t);
	const struct part all[MAX_PARTS] = {
		{ &window->addr, window->count * sizeof(uint64_t) },
		{ &window->site, column },
		{ &window->size, column },
		{ &window->latency, column },
		{ &window->level, column },
		{ &window->outcome, column },
		{ &window->path, window->path_length * sizeof(uint32_t) },
		{ &window->stack, window->stack_depth * sizeof(uint32_t) },
	};

	memcpy(parts, all, sizeof(all));
	return MAX_PARTS;
}

static size_t block_parts(struct mst_code_block *block, struct part *parts)
{
	const struct part all[] = {
		{ &block->instructions,
		  block->nr_instructions * sizeof(struct mst_instruction) },
		{ &block->sites, block->nr_sites * sizeof(uint32_t) },
		{ &block->successors, block->nr_successors * sizeof(uint64_t) },
	};

	memcpy(parts, all, sizeof(all));
	return ARRAY_SIZE(all);
}

/* A string's size is taken from the string. */
static size_t event_parts(struct mst_event *event, struct part *parts)
{
	switch (event->type) {
	case MST_EVENT_MAPPING:
		parts[0].pointer = &event->mapping.path;
		return 1;
	case MST_EVENT_ALLOCATION:
		parts[0].pointer = &event->allocation.name;
		return 1;
	case MST_EVENT_PROCESS:
		parts[0].pointer = &event->process.host;
		parts[1].pointer = &event->process.command;
		return 2;
	default:
		return 0;
	}
}

static size_t list_parts(struct item *item, struct part *parts)
{
	if (item->type == ITEM_HEAP) {
		parts[0].pointer = &item->heap.ops;
		parts[0].size = item->heap.count * sizeof(struct heap_op);
		return 1;
	}
	if (item->type == ITEM_CODE_BLOCK)
		return block_parts(&item->block, parts);
	if (item->type == ITEM_WINDOW || item->type == ITEM_HASHED)
		return window_parts(&item->window, parts);
	return item->type == ITEM_EVENT ? event_parts(&item->event, parts) : 0;
}

static void *get_pointer(const struct part *part)
{
	void *value;

	memcpy(&value, part->pointer, sizeof(value));
	return value;
}

static void set_pointer(const struct part *part, void *value)
{
	memcpy(part->pointer, &value, sizeof(value));
}

/* The queue moves as it grows, so pointers in it are offsets from the item. */
static void append(struct queue *queue, struct item *item)
{
	struct part parts[MAX_PARTS] = { 0 };
	size_t count = list_parts(item, parts);

	item->size = sizeof(*item);
	for (size_t i = 0; i < count; i++) {
		const char *from = get_pointer(&parts[i]);
		size_t at = queue->size + item->size, size = parts[i].size;

		if (!from)
			continue;
		if (item->type == ITEM_EVENT)
			size = strlen(from) + 1;
		queue->bytes = xgrow(queue->bytes, &queue->capacity,
				     at + aligned(size), 1);
		memcpy(queue->bytes + at, from, size);
		set_pointer(&parts[i], (void *)item->size);
		item->size += aligned(size);
	}
	queue->bytes = xgrow(queue->bytes, &queue->capacity,
			     queue->size + item->size, 1);
	memcpy(queue->bytes + queue->size, item, sizeof(*item));
	queue->size += item->size;
}

void queue_add_module(struct queue *queue, struct symbol_file *module)
{
	append(queue, &(struct item){ .type = ITEM_MODULE, .module = module });
}

void queue_add_site(struct queue *queue, uint32_t id,
		    const struct sink_site *site)
{
	append(queue, &(struct item){ .type = ITEM_SITE,
				      .site = *site,
				      .site_id = id });
}

void queue_add_code_block(struct queue *queue,
			  const struct mst_code_block *block)
{
	append(queue,
	       &(struct item){ .type = ITEM_CODE_BLOCK, .block = *block });
}

void queue_add_hashed(struct queue *queue, const struct mst_hashed *hashed)
{
	append(queue, &(struct item){ .type = ITEM_HASHED,
				      .window = *hashed->accesses,
				      .hashed = *hashed });
}

void queue_add_window(struct queue *queue, const struct mst_window *window)
{
	append(queue, &(struct item){ .type = ITEM_WINDOW, .window = *window });
}

void queue_add_event(struct queue *queue, const struct mst_event *event)
{
	append(queue, &(struct item){ .type = ITEM_EVENT, .event = *event });
}

void queue_add_stack(struct queue *queue, uint32_t id,
		     const struct call_stack *stack)
{
	append(queue, &(struct item){ .type = ITEM_STACK,
				      .stack = *stack,
				      .stack_id = id });
}

void queue_add_heap(struct queue *queue, const struct heap_batch *batch)
{
	append(queue, &(struct item){ .type = ITEM_HEAP, .heap = *batch });
}

struct item *queue_next(struct queue *queue, size_t *place)
{
	struct part parts[MAX_PARTS];
	struct item *item;

	if (*place == queue->size)
		return NULL;
	item = (struct item *)(queue->bytes + *place);
	*place += item->size;
	for (size_t i = list_parts(item, parts); i--;) {
		size_t offset = (size_t)get_pointer(&parts[i]);

		if (offset)
			set_pointer(&parts[i], (char *)item + offset);
	}
	return item;
}
