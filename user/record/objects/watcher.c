// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdlib.h>

#include "record/objects/watcher.h"
#include "util/alloc.h"
#include "util/clock.h"

#define BUSY_PAUSE_NS (4 * NS_PER_MS)
#define IDLE_PAUSE_NS (20 * NS_PER_MS)

struct watcher {
	struct sink_observer observer;
	struct heap_feed *feed;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stops;
	bool is_stopping;
	uint64_t drained_ns;
};

bool watcher_is_needed(const struct source *source,
		       const struct source_request *request)
{
	return request->objects && (!(source->options & OPTION_MODE) ||
				    request->mode == MODE_TIMED);
}

static bool drain(struct watcher *watcher)
{
	watcher->drained_ns = now_ns();
	return watcher->feed->drain(watcher->feed);
}

/* The sink needs the operations before the window that follows them. */
static void see_window(struct sink_observer *observer,
		       const struct mst_window *window)
{
	struct watcher *watcher = (struct watcher *)observer;

	pthread_mutex_lock(&watcher->lock);
	if (window->end_ns >= watcher->drained_ns)
		drain(watcher);
	pthread_mutex_unlock(&watcher->lock);
}

static void *drain_until_stopped(void *argument)
{
	struct watcher *watcher = argument;

	pthread_mutex_lock(&watcher->lock);
	while (!watcher->is_stopping) {
		uint64_t pause_ns =
			drain(watcher) ? BUSY_PAUSE_NS : IDLE_PAUSE_NS;
		struct timespec due = ns_to_timespec(now_ns() + pause_ns);

		pthread_cond_clockwait(&watcher->stops, &watcher->lock,
				       CLOCK_MONOTONIC, &due);
	}
	drain(watcher);
	pthread_mutex_unlock(&watcher->lock);
	return NULL;
}

static struct heap_feed *open_feed(const struct source_request *request,
				   struct sink *sink, struct source_reason *why)
{
	if (request->arena)
		return arena_feed_open(request->arena, sink);
	if (request->launched)
		source_refuse(why, "there is no room: see 'ulimit -v' and -f");
	else if (request->target != TARGET_PROCESS)
		source_refuse(why, "--objects needs --pid");
	else
#ifdef __x86_64__
		return uprobe_feed_open(request, sink, why);
#else
		source_refuse(why, "uprobes need x86-64: use 'msctl record'");
#endif
	return NULL;
}

struct watcher *watcher_start(const struct source_request *request,
			      struct sink *sink)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	struct source_reason why = { "no thread is left: see 'ulimit -u'" };

	*watcher = (struct watcher){ .observer.see_window = see_window,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .stops = PTHREAD_COND_INITIALIZER };
	watcher->feed = open_feed(request, sink, &why);
	if (watcher->feed && !pthread_create(&watcher->thread, NULL,
					     drain_until_stopped, watcher)) {
		sink_observe(sink, &watcher->observer);
		return watcher;
	}
	sink_warn(sink, "allocations cannot be watched, " ONLY_MAPPINGS "; %s",
		  why.text);
	if (watcher->feed)
		watcher->feed->close(watcher->feed);
	free(watcher);
	return NULL;
}

void watcher_stop(struct watcher *watcher)
{
	if (!watcher)
		return;
	pthread_mutex_lock(&watcher->lock);
	watcher->is_stopping = true;
	pthread_mutex_unlock(&watcher->lock);
	pthread_cond_signal(&watcher->stops);
	pthread_join(watcher->thread, NULL);
	watcher->feed->close(watcher->feed);
	free(watcher);
}
