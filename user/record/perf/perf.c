// SPDX-License-Identifier: GPL-2.0
/* The source for sites that allow no module: points from perf events. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/perf/counter.h"
#include "record/perf/points.h"
#include "record/perf/sysfs.h"
#include "util/alloc.h"
#include "util/clock.h"

#define RING_SIZE (512U << 10)

/* The oldest record of a ring, while the rings are merged. */
struct cursor {
	struct perf_ring *ring;
	struct perf_record record;
};

struct source_run {
	struct source_request request;
	struct sink *sink;
	struct recipe recipe;
	struct sideband *sideband;
	struct perf_events *events;
	struct counter *counter;
	struct points points;
	uint64_t period; /* as the kernel has it */
	uint64_t followed_ns;

	struct cursor *heap; /* by time */
	size_t heap_capacity;
	struct mst_loss untold;
	uint64_t lost_to_full_rings;

	pthread_t thread;
	int stop_fd;
	int done_fd;
};

static bool probe(struct source_reason *why)
{
	const struct source_request own = { .loads = true, .stores = true };
	const struct source_request slow = { .event = EVENT_LATENCY,
					     .loads = true };
	const struct source_request all = { .target = TARGET_ALL };
	struct source_reason unused;
	struct recipe recipe;
	bool follows_tasks;

	if (!recipe_for_samples(PMU_ROOT, &own, &recipe, why) &&
	    !recipe_for_samples(PMU_ROOT, &slow, &recipe, &unused))
		return false;
	/* Linux 6.1 has IBS only for whole CPUs. */
	follows_tasks = perf_events_try(&own, &recipe.events, why);
	if (!follows_tasks && !perf_events_try(&all, &recipe.events, &unused))
		return false;
	snprintf(why->text, sizeof(why->text),
		 "single accesses from %s, without a module%s", recipe.hardware,
		 follows_tasks ? "" : "; only for --all and --cgroup");
	return true;
}

static bool honours(const struct source_request *request,
		    struct source_reason *why)
{
	struct recipe recipe;

	return recipe_for_samples(PMU_ROOT, request, &recipe, why) &&
	       sideband_is_allowed(request, why) &&
	       perf_events_try(request, &recipe.events, why);
}

static void describe(const struct source_request *request,
		     struct mst_info *info)
{
	struct source_reason unused;
	struct recipe recipe;

	if (recipe_for_samples(PMU_ROOT, request, &recipe, &unused))
		info->capabilities = recipe.capabilities;
	if (request->event == EVENT_PAGE_FAULTS)
		info->mode = "page-faults";
}

static void take_sample(struct source_run *run,
			const struct perf_record *record)
{
	size_t event = perf_events_spec_of(run->events, record->id);
	struct perf_point point;
	struct place place;

	if (!points_select(&run->points, record, event, &point))
		return;
	sideband_advance(run->sideband, record->time);
	place = sideband_locate(run->sideband, record->pid, record->sample.ip);
	if (place.is_wanted)
		points_add(&run->points, record, &point, &place);
}

static void take_record(struct source_run *run,
			const struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(run, record);
		break;
	case PERF_RECORD_LOST:
		run->lost_to_full_rings += record->lost;
		run->untold.records += record->lost;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		run->untold.records += record->lost;
		break;
	case PERF_RECORD_THROTTLE:
		run->untold.windows++;
		break;
	default:
		break;
	}
}

/* False once the ring has nothing more up to @limit_ns. */
static bool load_cursor(struct source_run *run, struct cursor *cursor,
			uint64_t limit_ns)
{
	const struct event_specs *events = &run->recipe.events;
	/* Not the first, which may only lead a group and have no period. */
	const struct perf_event_attr *attr =
		&events->specs[events->count - 1].attr;
	const struct perf_event_header *header;

	for (; (header = perf_ring_peek(cursor->ring));
	     perf_ring_pop(cursor->ring))
		if (perf_record_parse(header, header->size, attr, false,
				      &cursor->record))
			return cursor->record.time <= limit_ns;
	run->untold.records += perf_ring_has_dropped(cursor->ring);
	return false;
}

static void sift_down(struct cursor *heap, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		struct cursor parent = heap[at];

		child += child + 1 < count &&
			 heap[child + 1].record.time < heap[child].record.time;
		if (parent.record.time <= heap[child].record.time)
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static void merge_rings(struct source_run *run, uint64_t limit_ns)
{
	size_t nr_rings = perf_events_nr_rings(run->events), count = 0;
	struct cursor *heap;

	heap = run->heap =
		xgrow(run->heap, &run->heap_capacity, nr_rings, sizeof(*heap));
	for (size_t i = 0; i < nr_rings; i++) {
		heap[count].ring = perf_events_ring(run->events, i);
		perf_ring_refresh(heap[count].ring);
		count += load_cursor(run, &heap[count], limit_ns);
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	while (count) {
		take_record(run, &heap->record);
		perf_ring_pop(heap->ring);
		if (!load_cursor(run, heap, limit_ns))
			*heap = heap[--count];
		sift_down(heap, count, 0);
	}
}

/* The kernel does not say how many samples a throttled event has skipped. */
static void tell_losses(struct source_run *run)
{
	if (!run->untold.records && !run->untold.windows)
		return;
	sink_add_event(run->sink, &(struct mst_event){ .type = MST_EVENT_LOSS,
						       .time_ns = now_ns(),
						       .loss = run->untold });
	if (run->untold.windows)
		sink_warn(
			run->sink,
			"the kernel throttled the sampling: lower --ratio, or raise kernel.perf_event_max_sample_rate");
	run->untold = (struct mst_loss){ 0 };
}

static void collect(struct source_run *run)
{
	uint64_t known_ns;

	perf_events_acknowledge(run->events);
	known_ns = sideband_drain(run->sideband);
	merge_rings(run, known_ns);
	sideband_advance(run->sideband, known_ns);
	tell_losses(run);
}

static void keep_up(struct source_run *run)
{
	counter_update(run->counter);
	if (run->period != run->points.period) {
		run->period = run->points.period;
		perf_events_set_period(run->events, run->period);
	}
	if (now_ns() - run->followed_ns > NS_PER_S / 5) {
		run->followed_ns = now_ns();
		perf_events_follow_cpus(run->events);
	}
}

static void *collect_until_stopped(void *argument)
{
	struct source_run *run = argument;
	struct pollfd watches[] = {
		{ .fd = run->stop_fd, .events = POLLIN },
		{ .fd = sideband_fd(run->sideband), .events = POLLIN },
		{ .fd = perf_events_fd(run->events), .events = POLLIN },
	};

	while (!watches[0].revents && !sideband_target_is_gone(run->sideband)) {
		poll(watches, ARRAY_SIZE(watches), -1);
		collect(run);
		keep_up(run);
	}
	eventfd_write(run->done_fd, 1);
	return NULL;
}

static void free_run(struct source_run *run)
{
	counter_close(run->counter);
	perf_events_close(run->events);
	if (run->sideband)
		sideband_close(run->sideband);
	if (run->stop_fd >= 0)
		close(run->stop_fd);
	free(run->heap);
	free(run);
}

static bool begin(struct source_run *run, struct source_reason *why)
{
	const struct source_request *request = &run->request;

	if (!recipe_for_samples(PMU_ROOT, request, &run->recipe, why))
		return false;
	points_init(&run->points, request, &run->recipe, run->sink);
	run->period = run->recipe.period;
	run->sideband = sideband_open(request, run->sink, why);
	if (!run->sideband)
		return false;
	run->events =
		perf_events_open(request, &run->recipe.events, RING_SIZE, why);
	if (!run->events)
		return false;
	if (perf_events_may_miss_threads(run->events))
		sink_warn(
			run->sink,
			"the target kept starting threads or processes while it was attached to; one of them may go unseen");
	run->counter = counter_open(request, run->sink);
	run->stop_fd = eventfd(0, EFD_CLOEXEC);
	return (run->stop_fd >= 0 &&
		!pthread_create(&run->thread, NULL, collect_until_stopped,
				run)) ||
	       source_refuse(why, "cannot start a thread: see 'ulimit -a'");
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	struct source_run *run = xcalloc(1, sizeof(*run));

	run->request = *request;
	run->sink = sink;
	run->stop_fd = -1;
	run->done_fd = done_fd;
	if (begin(run, why))
		return run;
	free_run(run);
	return NULL;
}

static void stop(struct source_run *run)
{
	uint64_t lost;

	eventfd_write(run->stop_fd, 1);
	pthread_join(run->thread, NULL);
	perf_events_disable(run->events);
	counter_close(run->counter);
	run->counter = NULL;
	collect(run);
	/* A loss at the very end has no later record to bring news of it. */
	lost = perf_events_read(run->events).lost;
	if (lost > run->lost_to_full_rings)
		run->untold.records += lost - run->lost_to_full_rings;
	tell_losses(run);
	points_finish(&run->points);
	free_run(run);
}

const struct source perf_source = {
	.name = "perf",
	.options = OPTION_ALL | OPTION_CGROUP | OPTION_LATENCY |
		   OPTION_L1_MISS | OPTION_LLC_MISS | OPTION_PAGE_FAULTS |
		   OPTION_LOADS | OPTION_STORES | OPTION_FUNCTION |
		   OPTION_RATIO,
	.probe = probe,
	.honours = honours,
	.describe = describe,
	.start = start,
	.stop = stop,
};
