// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "record/catalog.h"
#include "record/objects/tracker.h"
#include "record/rank.h"
#include "record/scribe.h"
#include "record/sink.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

/* The thread sleeps until this much is queued, or a flush is due. */
#define WAKE_BYTES (256U << 10)
#define FULL_BYTES (16U << 20)
/* The first flush is early, and each later one twice as far, up to the last. */
#define FIRST_FLUSH_NS (100 * NS_PER_MS)
#define LAST_FLUSH_NS (900 * NS_PER_MS)
/* To introduce a space twice does no harm. */
#define SPACES_REMEMBERED 4096

struct sink {
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_cond_t has_room;
	struct queue queue;
	struct figures figures;
	int64_t events;
	uint64_t implied;
	bool is_closing;
	uint32_t nr_modules;
	uint32_t nr_stacks;
	struct catalog catalog;
	struct map spaces; /* those whose rank has been looked up */

	struct sink_observer *observer;
	int news_fd;
	uint64_t watched_bytes;
	bool has_thread;
	pthread_t thread;
	struct scribe scribe; /* the thread's */
	struct tracker *tracker; /* likewise */
};

int sink_open(int fd, const struct mst_info *info, struct sink **opened)
{
	struct mst_writer *writer;
	int error = mst_writer_open(fd, info, &writer);
	struct sink *sink;

	if (error)
		return error;
	sink = xcalloc(1, sizeof(*sink));
	pthread_mutex_init(&sink->lock, NULL);
	pthread_cond_init(&sink->has_work, NULL);
	pthread_cond_init(&sink->has_room, NULL);
	sink->news_fd = -1;
	sink->scribe.writer = writer;
	sink->tracker = tracker_new(&sink->scribe);
	*opened = sink;
	return 0;
}

uint32_t sink_add_module(struct sink *sink, struct symbol_file *file)
{
	uint32_t id;

	pthread_mutex_lock(&sink->lock);
	id = sink->nr_modules++;
	queue_add_module(&sink->queue, file);
	pthread_mutex_unlock(&sink->lock);
	return id;
}

uint32_t sink_hold_site(struct sink *sink, struct holdings *holdings,
			const struct sink_site *site)
{
	uint32_t id;

	pthread_mutex_lock(&sink->lock);
	if (catalog_site(&sink->catalog, holdings, site, &id))
		queue_add_site(&sink->queue, id, site);
	pthread_mutex_unlock(&sink->lock);
	return id;
}

uint32_t sink_hold_code_block(struct sink *sink, struct holdings *holdings,
			      const struct mst_code_block *block)
{
	uint32_t id;

	pthread_mutex_lock(&sink->lock);
	if (catalog_block(&sink->catalog, holdings, block, &id))
		queue_add_code_block(&sink->queue, block);
	pthread_mutex_unlock(&sink->lock);
	return id;
}

void sink_release(struct sink *sink, struct holdings *holdings)
{
	pthread_mutex_lock(&sink->lock);
	catalog_release(&sink->catalog, holdings);
	pthread_mutex_unlock(&sink->lock);
}

/* Takes the lock; false if nothing more can be written. */
static bool begin_adding(struct sink *sink, size_t limit)
{
	pthread_mutex_lock(&sink->lock);
	while (sink->queue.size >= limit && !sink->figures.write_error) {
		pthread_cond_signal(&sink->has_work);
		pthread_cond_wait(&sink->has_room, &sink->lock);
	}
	return !sink->figures.write_error;
}

static void end_adding(struct sink *sink)
{
	bool wake = sink->queue.size >= WAKE_BYTES;

	pthread_mutex_unlock(&sink->lock);
	if (wake)
		pthread_cond_signal(&sink->has_work);
}

/* Before the first record of a space, says which rank it belongs to, if any. */
static void introduce(struct sink *sink, uint32_t space, uint32_t pid,
		      uint64_t time_ns)
{
	struct mst_event event = { .type = MST_EVENT_PROCESS,
				   .space = space,
				   .pid = pid,
				   .tid = pid,
				   .time_ns = time_ns };

	if (!pid || map_get(&sink->spaces, space))
		return;
	if (sink->spaces.count == SPACES_REMEMBERED)
		map_clear(&sink->spaces);
	map_put(&sink->spaces, space, 1);
	event.process.rank = rank_of_process((pid_t)pid);
	if (event.process.rank != MST_NO_ID)
		queue_add_event(&sink->queue, &event);
}

void sink_add_window(struct sink *sink, const struct mst_window *window)
{
	for (struct sink_observer *each = sink->observer; each;
	     each = each->next)
		each->see_window(each, window);
	if (begin_adding(sink, FULL_BYTES)) {
		introduce(sink, window->space, window->pid, window->start_ns);
		queue_add_window(&sink->queue, window);
		figures_add_window(&sink->figures, window);
	}
	end_adding(sink);
}

void sink_add_hashed(struct sink *sink, const struct mst_hashed *hashed)
{
	const struct mst_window *window = hashed->accesses;

	if (begin_adding(sink, FULL_BYTES)) {
		introduce(sink, window->space, window->pid, window->start_ns);
		queue_add_hashed(&sink->queue, hashed);
	}
	end_adding(sink);
}

void sink_add_event(struct sink *sink, const struct mst_event *event)
{
	/* Events have room of their own, and do not wait behind windows. */
	if (begin_adding(sink, 2 * FULL_BYTES)) {
		introduce(sink, event->space, event->pid, event->time_ns);
		queue_add_event(&sink->queue, event);
		figures_add_event(&sink->figures, event);
	}
	end_adding(sink);
}

uint32_t sink_add_stack(struct sink *sink, const struct call_stack *stack)
{
	uint32_t id;

	pthread_mutex_lock(&sink->lock);
	id = sink->nr_stacks++;
	queue_add_stack(&sink->queue, id, stack);
	pthread_mutex_unlock(&sink->lock);
	return id;
}

void sink_add_heap(struct sink *sink, uint32_t space, uint32_t pid,
		   const struct heap_op *ops, size_t count)
{
	if (begin_adding(sink, FULL_BYTES))
		queue_add_heap(&sink->queue,
			       &(struct heap_batch){ space, pid, count, ops });
	end_adding(sink);
}

void sink_take_residency(struct sink *sink, uint32_t space, uint32_t pid,
			 uint32_t tid, uint64_t start, uint64_t end)
{
	const struct mst_event request = { .space = space,
					   .pid = pid,
					   .tid = tid,
					   .resident = { .start = start,
							 .end = end } };

	for (struct sink_observer *each = sink->observer; each;
	     each = each->next)
		if (each->take_residency)
			each->take_residency(each, &request);
}

void sink_count_events(struct sink *sink, int64_t count)
{
	__atomic_add_fetch(&sink->events, count, __ATOMIC_RELAXED);
}

void sink_count_implied(struct sink *sink, uint64_t count)
{
	__atomic_add_fetch(&sink->implied, count, __ATOMIC_RELAXED);
}

uint64_t sink_get_implied(struct sink *sink)
{
	return __atomic_load_n(&sink->implied, __ATOMIC_RELAXED);
}

uint64_t sink_get_events(struct sink *sink)
{
	int64_t events = __atomic_load_n(&sink->events, __ATOMIC_RELAXED);

	return events > 0 ? events : 0;
}

bool sink_is_congested(struct sink *sink)
{
	bool congested;

	pthread_mutex_lock(&sink->lock);
	congested = sink->queue.size >= FULL_BYTES / 2;
	pthread_mutex_unlock(&sink->lock);
	return congested;
}

void sink_warn(struct sink *sink, const char *format, ...)
{
	char text[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pthread_mutex_lock(&sink->lock);
	if (figures_add_warning(&sink->figures, text))
		eventfd_write(sink->news_fd, 1);
	pthread_mutex_unlock(&sink->lock);
}

void sink_get_figures(struct sink *sink, struct figures *figures)
{
	pthread_mutex_lock(&sink->lock);
	*figures = sink->figures;
	pthread_mutex_unlock(&sink->lock);
}

/* Swaps the queue for the empty @batch. False once the sink is closing. */
static bool take_batch(struct sink *sink, struct queue *batch,
		       uint64_t deadline_ns)
{
	struct timespec deadline = ns_to_timespec(deadline_ns);
	struct queue empty = *batch;
	bool goes_on;

	pthread_mutex_lock(&sink->lock);
	while (!sink->is_closing && sink->queue.size < WAKE_BYTES)
		if (pthread_cond_clockwait(&sink->has_work, &sink->lock,
					   CLOCK_MONOTONIC, &deadline))
			break;
	*batch = sink->queue;
	sink->queue = empty;
	goes_on = !sink->is_closing;
	pthread_mutex_unlock(&sink->lock);
	pthread_cond_broadcast(&sink->has_room);
	return goes_on;
}

/* What the file's format cannot hold is counted as lost. */
static int write_loss(struct sink *sink, const struct item *item)
{
	bool is_window = item->type == ITEM_WINDOW;
	struct mst_event event = {
		.type = MST_EVENT_LOSS,
		.time_ns = now_ns(),
		.loss = { is_window ? item->window.count : 1, is_window },
	};

	pthread_mutex_lock(&sink->lock);
	figures_add_event(&sink->figures, &event);
	if (is_window) {
		sink->figures.seen -= item->window.count;
		sink->figures.windows--;
	}
	pthread_mutex_unlock(&sink->lock);
	return mst_writer_add_event(sink->scribe.writer, &event);
}

static int write_item(struct sink *sink, struct item *item)
{
	double weight = item->type == ITEM_WINDOW ? item->window.weight : 0;
	uint32_t removed = tracker_take(sink->tracker, item);

	if (removed) {
		if (item->window.unit == MST_UNIT_EVENTS)
			sink_count_events(
				sink, -llround(weight - item->window.weight));
		pthread_mutex_lock(&sink->lock);
		sink->figures.seen -= removed;
		sink->figures.windows -= !item->window.count;
		pthread_mutex_unlock(&sink->lock);
		if (!item->window.count)
			return 0;
	}
	return scribe_write(&sink->scribe, item);
}

/* Goes on after an error, since the batch may own modules. */
static int write_batch(struct sink *sink, struct queue *batch)
{
	uint64_t begun_ns = now_ns();
	struct item *item;
	size_t place = 0;
	int failure = 0;

	while ((item = queue_next(batch, &place))) {
		int error = write_item(sink, item);

		if (error == -EINVAL)
			error = write_loss(sink, item);
		if (error)
			failure = error;
	}
	if (tracker_was_late(sink->tracker))
		sink_warn(
			sink,
			"samples came too late to meet the heap blocks of their time, so some have no name, and a few may have a later block's; the machine is overloaded: use --mode counted");
	tracker_rest(sink->tracker, begun_ns);
	batch->size = 0;
	return failure;
}

static void publish(struct sink *sink, int error)
{
	pthread_mutex_lock(&sink->lock);
	sink->figures.file_bytes = mst_writer_size(sink->scribe.writer);
	if (sink->watched_bytes &&
	    sink->figures.file_bytes >= sink->watched_bytes)
		eventfd_write(sink->news_fd, 1);
	if (error && !sink->figures.write_error) {
		sink->figures.write_error = -error;
		pthread_cond_broadcast(&sink->has_room);
		eventfd_write(sink->news_fd, 1);
	}
	pthread_mutex_unlock(&sink->lock);
}

static void *write_until_closed(void *argument)
{
	uint64_t interval = FIRST_FLUSH_NS, flush_ns = now_ns() + interval;
	struct sink *sink = argument;
	struct queue batch = { 0 };
	bool goes_on;

	do {
		int error;

		goes_on = take_batch(sink, &batch, flush_ns);
		error = write_batch(sink, &batch);
		if (!goes_on || now_ns() >= flush_ns) {
			error = mst_writer_flush(sink->scribe.writer);
			interval = MIN(2 * interval, LAST_FLUSH_NS);
			flush_ns = now_ns() + interval;
		}
		publish(sink, error);
	} while (goes_on);
	free(batch.bytes);
	return NULL;
}

void sink_add_table(struct sink *sink, const struct mst_table *table)
{
	mst_writer_add_table(sink->scribe.writer, table);
}

void sink_observe(struct sink *sink, struct sink_observer *observer)
{
	observer->next = sink->observer;
	sink->observer = observer;
}

void sink_share_user_calls(struct sink *sink, uint64_t *user_calls)
{
	tracker_share(sink->tracker, user_calls);
}

void sink_watch_size(struct sink *sink, uint64_t bytes)
{
	sink->watched_bytes = bytes;
}

int sink_start(struct sink *sink, int news_fd)
{
	int error;

	sink->news_fd = news_fd;
	error = pthread_create(&sink->thread, NULL, write_until_closed, sink);
	sink->has_thread = !error;
	return -error;
}

void sink_finish(struct sink *sink)
{
	if (sink->is_closing)
		return;
	pthread_mutex_lock(&sink->lock);
	sink->is_closing = true;
	pthread_mutex_unlock(&sink->lock);
	pthread_cond_signal(&sink->has_work);
	if (sink->has_thread)
		pthread_join(sink->thread, NULL);
	else
		write_until_closed(sink);
}

void sink_close(struct sink *sink, struct figures *figures)
{
	int error;

	sink_finish(sink);
	tracker_free(sink->tracker);
	error = mst_writer_close(sink->scribe.writer);
	*figures = sink->figures;
	if (!figures->write_error)
		figures->write_error = -error;

	scribe_free(&sink->scribe);
	catalog_free(&sink->catalog);
	map_clear(&sink->spaces);
	free(sink->queue.bytes);
	free(sink);
}
