// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "record/perf/counter.h"
#include "record/perf/recipe.h"
#include "record/perf/sysfs.h"
#include "util/alloc.h"
#include "util/clock.h"

#define INTERVAL_NS NS_PER_S
/* The clocks of several descriptors are not read at one instant. */
#define ALWAYS_RUNNING 0.99

struct counter {
	const struct source_request *request;
	struct sink *sink;
	struct perf_events *events;
	/* A task is on one kind of core at a time, and enabled on all of them. */
	unsigned int nr_core_kinds;
	struct event_totals told;
	uint64_t told_ns;
};

struct counter *counter_open(const struct source_request *request,
			     struct sink *sink)
{
	struct source_reason unused;
	struct perf_events *events;
	struct event_specs specs;
	struct counter *counter;

	if (!recipe_for_totals(PMU_ROOT, request, &specs))
		return NULL;
	events = perf_events_open(request, &specs, 0, &unused);
	if (!events)
		return NULL;
	counter = xcalloc(1, sizeof(*counter));
	*counter =
		(struct counter){ request, sink, events, .nr_core_kinds = 1 };
	for (size_t i = 1; i < specs.count; i++)
		counter->nr_core_kinds += request->target == TARGET_PROCESS &&
					  specs.specs[i].attr.type !=
						  specs.specs[i - 1].attr.type;
	return counter;
}

static void tell_accesses(const struct counter *counter,
			  const struct event_totals *now)
{
	const struct event_totals *told = &counter->told;
	double running = (double)(now->running_ns - told->running_ns);
	double enabled = (double)(now->enabled_ns - told->enabled_ns) /
			 counter->nr_core_kinds;
	struct mst_event event = {
		.type = MST_EVENT_TOTALS,
		.pid = counter->request->pid,
		.time_ns = counter->told_ns,
		.totals = { now->count - told->count, MST_ORIGIN_PMU },
	};

	if (running > 0 && running < enabled * ALWAYS_RUNNING)
		event.totals = (struct mst_totals){
			llround(event.totals.accesses * enabled / running),
			MST_ORIGIN_TIMED,
		};
	sink_add_event(counter->sink, &event);
}

static void tell(struct counter *counter)
{
	struct event_totals now = perf_events_read(counter->events);

	counter->told_ns = now_ns();
	if (now.count <= counter->told.count)
		return;
	if (counter->request->event == EVENT_ACCESSES)
		tell_accesses(counter, &now);
	else
		sink_count_events(counter->sink,
				  now.count - counter->told.count);
	counter->told = now;
}

void counter_update(struct counter *counter)
{
	if (!counter || now_ns() - counter->told_ns < INTERVAL_NS)
		return;
	perf_events_follow_cpus(counter->events);
	tell(counter);
}

void counter_close(struct counter *counter)
{
	if (!counter)
		return;
	tell(counter);
	perf_events_close(counter->events);
	free(counter);
}
