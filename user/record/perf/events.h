/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A few perf events, opened wherever a request's target runs: on each CPU and,
 * for a process, on each thread, whose future threads and children inherit them.
 * All that are on one CPU write to one ring, with times on CLOCK_MONOTONIC.
 */
#ifndef PERF_EVENTS_H
#define PERF_EVENTS_H

#include "record/perf/ring.h"
#include "record/source.h"

#define EVENT_SPECS_MAX 4

struct event_spec {
	struct perf_event_attr attr;
	char cpus[256]; /* a list of those that have the event; empty: all */
	bool is_member; /* of a group that the one before it leads */
};

struct event_specs {
	struct event_spec specs[EVENT_SPECS_MAX];
	size_t count;
};

/* Sums over all descriptors, laid out as one of them reads. */
struct event_totals {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t lost; /* records; always 0 before Linux 6.0 */
};

struct perf_events;

/* Whether perf_events_open() can be expected to work. It samples nothing. */
bool perf_events_try(const struct source_request *request,
		     const struct event_specs *specs,
		     struct source_reason *why);
/*
 * Rings shrink from @ring_size if locked memory is short; 0 is for events that
 * only count. A launched target's events begin at its exec. NULL on failure.
 */
struct perf_events *perf_events_open(const struct source_request *request,
				     const struct event_specs *specs,
				     size_t ring_size,
				     struct source_reason *why);
void perf_events_close(struct perf_events *events);

/* Readable when a ring has passed its watermark, until it is acknowledged. */
int perf_events_fd(const struct perf_events *events);
void perf_events_acknowledge(struct perf_events *events);

size_t perf_events_nr_rings(const struct perf_events *events);
struct perf_ring *perf_events_ring(struct perf_events *events, size_t index);
/* The index of the spec whose event has this id. */
size_t perf_events_spec_of(const struct perf_events *events, uint64_t id);

/* Whether new threads came so fast that some may have escaped the attach. */
bool perf_events_may_miss_threads(const struct perf_events *events);
/* Whether no task of a process target is left. Needs rings. */
bool perf_events_have_ended(struct perf_events *events);
/* Opens them on CPUs that have come online. True if some were missing. */
bool perf_events_follow_cpus(struct perf_events *events);

/* Events that a task has inherited already keep their period. */
void perf_events_set_period(struct perf_events *events, uint64_t period);
void perf_events_disable(struct perf_events *events);
struct event_totals perf_events_read(const struct perf_events *events);

#endif
