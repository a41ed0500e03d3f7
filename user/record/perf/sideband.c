// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "decode/perf_record.h"
#include "record/perf/changes.h"
#include "record/perf/events.h"
#include "record/perf/processes.h"
#include "record/perf/sideband.h"
#include "record/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define RING_SIZE (128U << 10)
#define RECORD_SIZE_MAX (PATH_MAX + 128)
#define TICK_NS (250 * NS_PER_MS)
#define TICKS_PER_SWEEP 8
#define FLAGS_FIELD 9
#define FLAG_EXITING 4

/*
 * Code is reported at once, since its file may be gone in a moment. A wake-up
 * costs the target more than an mmap does, so data has rings that fill up first.
 */
enum feed {
	FEED_CODE,
	FEED_DATA,
	NR_FEEDS,
};

struct sideband {
	const struct source_request *request;
	struct sink *sink;
	struct perf_events *feeds[NR_FEEDS];
	int timer_fd;
	uint64_t ticks;
	struct processes processes;
	struct map loaded; /* pids looked up in /proc during this tick */
	uint64_t nr_lost;
	bool is_gone;
	struct changes changes;
};

static struct event_specs specs_of(enum feed feed)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap2 = 1,
		.mmap_data = feed == FEED_DATA,
	};

	if (feed == FEED_CODE) {
		attr.mmap = attr.comm = attr.comm_exec = attr.task = 1;
		attr.wakeup_watermark = 1;
	}
	return (struct event_specs){ .specs[0].attr = attr, .count = 1 };
}

/* Without the perf_event controller, a cgroup is watched with all the rest. */
static const struct source_request *
choose_scope(const struct source_request *request)
{
	static const struct source_request all = { .target = TARGET_ALL };
	struct event_specs specs = specs_of(FEED_CODE);
	struct source_reason unused;

	if (request->target == TARGET_CGROUP &&
	    !perf_events_try(request, &specs, &unused))
		return &all;
	return request;
}

bool sideband_is_allowed(const struct source_request *request,
			 struct source_reason *why)
{
	struct event_specs specs = specs_of(FEED_CODE);

	return perf_events_try(choose_scope(request), &specs, why);
}

/* Draining */

static void take_mapping(struct sideband *sideband,
			 const struct perf_record *record)
{
	const struct perf_mmap *map = &record->mmap;
	struct proc_mapping found = {
		.start = map->start,
		.end = map->start + map->length,
		.offset = map->offset,
		.protection = map->protection,
		.device = map->device,
		.inode = map->inode,
		.path = map->path,
	};

	changes_add(&sideband->changes, CHANGE_MAP, record->time, record->pid)
		->mapping = processes_prepare(&sideband->processes, record->tid,
					      &found, record->time);
}

static void take_record(struct sideband *sideband,
			const struct perf_record *record)
{
	struct change *change;

	switch (record->type) {
	case PERF_RECORD_MMAP2:
		take_mapping(sideband, record);
		return;
	case PERF_RECORD_COMM:
		change = changes_add(&sideband->changes, CHANGE_COMM,
				     record->time, record->pid);
		change->is_exec = record->comm.exec;
		snprintf(change->name, sizeof(change->name), "%s",
			 record->comm.name);
		break;
	case PERF_RECORD_FORK:
		change = changes_add(&sideband->changes, CHANGE_FORK,
				     record->time, record->pid);
		change->parent_pid = record->task.parent_pid;
		break;
	case PERF_RECORD_EXIT:
		change = changes_add(&sideband->changes, CHANGE_EXIT,
				     record->time, record->pid);
		break;
	default:
		return;
	}
	change->tid = record->tid;
}

static void count_lost(struct sideband *sideband, uint64_t count)
{
	sideband->nr_lost += count;
	sink_add_event(sideband->sink, &(struct mst_event){
					       .type = MST_EVENT_LOSS,
					       .time_ns = now_ns(),
					       .loss.records = count,
				       });
	sink_warn(
		sideband->sink,
		"records of mappings and processes were lost; /proc made up for them, but code that ran briefly may lack its name");
}

/* The kernel sends all but names to both feeds; and pid 0 is not in our view. */
static bool is_news(enum feed feed, const struct perf_record *record)
{
	bool is_data = record->type == PERF_RECORD_MMAP2 &&
		       !(record->mmap.protection & MST_PROT_EXEC);

	return (int32_t)record->pid > 0 && is_data == (feed == FEED_DATA);
}

/*
 * True if records may be missing. The kernel tells of a loss only before the
 * next record that fits, so a full ring is taken as one too.
 */
static bool drain_ring(struct sideband *sideband, enum feed feed,
		       const struct perf_event_attr *attr,
		       struct perf_ring *ring)
{
	size_t waiting = perf_ring_refresh(ring);
	bool has_gap = waiting && waiting + RECORD_SIZE_MAX > ring->size;
	const struct perf_event_header *header;
	struct perf_record record;

	for (; (header = perf_ring_peek(ring)); perf_ring_pop(ring)) {
		if (!perf_record_parse(header, header->size, attr, false,
				       &record))
			continue;
		if (record.type == PERF_RECORD_LOST) {
			count_lost(sideband, record.lost);
			has_gap = true;
		} else if (is_news(feed, &record)) {
			take_record(sideband, &record);
		}
	}
	return perf_ring_has_dropped(ring) || has_gap;
}

static bool drain_feed(struct sideband *sideband, enum feed feed)
{
	struct perf_events *events = sideband->feeds[feed];
	struct event_specs specs = specs_of(feed);
	bool has_gap = false;

	for (size_t i = 0; i < perf_events_nr_rings(events); i++)
		has_gap |= drain_ring(sideband, feed, &specs.specs[0].attr,
				      perf_events_ring(events, i));
	return has_gap;
}

/* A process that has been reaped can be in no later sample. */
static void sweep(struct sideband *sideband)
{
	struct processes *processes = &sideband->processes;
	struct address_space *space = NULL;

	while ((space = spaces_next(processes->spaces, space)))
		if (space->pid && kill(space->pid, 0) && errno == ESRCH)
			changes_add(&sideband->changes, CHANGE_GONE, now_ns(),
				    space->pid);
	code_files_sweep(&processes->files, processes->time_ns);
}

/* True if records may be missing. */
static bool tick(struct sideband *sideband)
{
	const struct source_request *request = sideband->request;
	bool has_gap = false;
	uint64_t expiries;

	if (read(sideband->timer_fd, &expiries, sizeof(expiries)) <= 0)
		return false;
	map_clear(&sideband->loaded);
	if (++sideband->ticks % TICKS_PER_SWEEP == 0)
		sweep(sideband);
	if (request->target == TARGET_CGROUP && access(request->cgroup, F_OK))
		sideband->is_gone = true;
	for (enum feed feed = 0; feed < NR_FEEDS; feed++)
		has_gap |= perf_events_follow_cpus(sideband->feeds[feed]);
	return has_gap;
}

static void tell_unseen(const struct sideband *sideband, enum mst_cause cause)
{
	struct mst_event event = {
		.type = MST_EVENT_UNSEEN,
		.pid = sideband->request->pid,
		.time_ns = now_ns(),
		.unseen = { cause, .count = 1 },
	};

	sink_add_event(sideband->sink, &event);
}

/* The kernel takes every perf event from a task that gains privileges. */
static void check_for_end(struct sideband *sideband)
{
	pid_t pid = sideband->request->pid;
	uint64_t flags;

	sideband->is_gone = perf_events_have_ended(sideband->feeds[FEED_CODE]);
	if (!sideband->is_gone || !proc_stat_field(pid, FLAGS_FIELD, &flags) ||
	    flags & FLAG_EXITING)
		return;
	tell_unseen(sideband, MST_CAUSE_SETUID);
	sink_warn(
		sideband->sink,
		"process %d ran a setuid or unreadable program, which ends the recording: attach to it as root",
		pid);
}

uint64_t sideband_drain(struct sideband *sideband)
{
	uint64_t known_ns;
	bool has_gap;

	for (enum feed feed = NR_FEEDS; feed--;)
		perf_events_acknowledge(sideband->feeds[feed]);
	has_gap = tick(sideband);
	if (sideband->request->pid && !sideband->is_gone)
		check_for_end(sideband);
	known_ns = now_ns();
	for (enum feed feed = 0; feed < NR_FEEDS; feed++)
		has_gap |= drain_feed(sideband, feed);
	if (has_gap)
		changes_add(&sideband->changes, CHANGE_REPAIR, known_ns, 0);
	changes_sort(&sideband->changes);
	return known_ns;
}

/* Applying */

static void load_target(struct sideband *sideband, bool is_repair)
{
	struct source_request running = *sideband->request;
	struct proc_ids list = { 0 };

	running.launched = false;
	target_list_processes(&running, &list);
	for (size_t i = 0; i < list.count; i++)
		if (!changes_hold_exec(&sideband->changes, list.ids[i]))
			processes_load(&sideband->processes, list.ids[i],
				       is_repair);
	free(list.ids);
}

static void apply(struct sideband *sideband, const struct change *change)
{
	struct processes *processes = &sideband->processes;

	switch (change->type) {
	case CHANGE_MAP:
		processes_map(processes, change->pid, &change->mapping);
		break;
	case CHANGE_COMM:
		processes_comm(processes, change->pid, change->tid,
			       change->name, change->is_exec);
		break;
	case CHANGE_FORK:
		processes_fork(processes, change->pid, change->tid,
			       change->parent_pid);
		break;
	case CHANGE_EXIT:
		processes_exit(processes, change->pid, change->tid);
		break;
	case CHANGE_GONE:
		spaces_remove(processes->spaces, change->pid);
		break;
	case CHANGE_REPAIR:
		load_target(sideband, true);
		break;
	}
}

void sideband_advance(struct sideband *sideband, uint64_t time_ns)
{
	uint64_t *applied_ns = &sideband->processes.time_ns;
	const struct change *change;

	while ((change = changes_take(&sideband->changes, time_ns))) {
		*applied_ns = MAX(*applied_ns, change->time_ns);
		apply(sideband, change);
	}
	*applied_ns = MAX(*applied_ns, time_ns);
}

/* Asking */

static const struct mapping *find_code(struct address_space *space, uint64_t ip)
{
	const struct mapping *mapping = space_find(space, ip);

	return mapping && mapping->protection & MST_PROT_EXEC ? mapping : NULL;
}

struct place sideband_locate(struct sideband *sideband, uint32_t pid,
			     uint64_t ip)
{
	struct processes *processes = &sideband->processes;
	struct address_space *space = spaces_get(processes->spaces, pid);
	const struct mapping *mapping = find_code(space, ip);
	struct place place = { space->id, MST_NO_ID, .fd = -1,
			       .is_wanted = !sideband->request->nr_functions };

	/* It may have joined the cgroup, or moved its code with mremap(). */
	if (!mapping && pid && !map_get(&sideband->loaded, pid)) {
		map_put(&sideband->loaded, pid, true);
		if (!changes_hold_exec(&sideband->changes, pid) &&
		    processes_load(processes, pid, false))
			mapping = find_code(space, ip);
	}
	if (mapping && !place.is_wanted)
		place.is_wanted = guarded_range_at(
			code_guards(&processes->files, mapping->file),
			mapping_file_offset(mapping, ip));
	if (place.is_wanted)
		processes_announce(processes, space);
	if (mapping)
		place.module = code_module_id(&processes->files, mapping->file);
	if (place.module != MST_NO_ID) {
		place.offset = mapping_file_offset(mapping, ip);
		place.fd = code_fd(mapping->file);
	}
	return place;
}

size_t sideband_function_ranges(struct sideband *sideband, uint32_t pid,
				struct address_range **ranges)
{
	return processes_function_ranges(&sideband->processes, pid, ranges);
}

uint64_t sideband_code_changes(const struct sideband *sideband)
{
	return sideband->processes.code_changes;
}

bool sideband_target_is_gone(const struct sideband *sideband)
{
	return sideband->is_gone;
}

int sideband_fd(const struct sideband *sideband)
{
	return perf_events_fd(sideband->feeds[FEED_CODE]);
}

/* Opening and closing */

static bool watch(struct sideband *sideband, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return !epoll_ctl(sideband_fd(sideband), EPOLL_CTL_ADD, fd, &event);
}

static bool open_feeds(struct sideband *sideband, struct source_reason *why)
{
	const struct source_request *scope = choose_scope(sideband->request);
	struct itimerspec ticks = { ns_to_timespec(TICK_NS),
				    ns_to_timespec(TICK_NS) };

	for (enum feed feed = 0; feed < NR_FEEDS; feed++) {
		struct event_specs specs = specs_of(feed);

		sideband->feeds[feed] =
			perf_events_open(scope, &specs, RING_SIZE, why);
		if (!sideband->feeds[feed])
			return false;
	}
	sideband->timer_fd =
		timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return (sideband->timer_fd >= 0 &&
		!timerfd_settime(sideband->timer_fd, 0, &ticks, NULL) &&
		watch(sideband, sideband->timer_fd) &&
		watch(sideband, perf_events_fd(sideband->feeds[FEED_DATA]))) ||
	       source_refuse(why,
			     "cannot wait for perf events: %s; see 'ulimit -a'",
			     strerror(errno));
}

static void free_sideband(struct sideband *sideband)
{
	if (sideband->timer_fd >= 0)
		close(sideband->timer_fd);
	for (enum feed feed = 0; feed < NR_FEEDS; feed++)
		perf_events_close(sideband->feeds[feed]);
	processes_finish(&sideband->processes);
	map_clear(&sideband->loaded);
	free(sideband->changes.items);
	free(sideband);
}

struct sideband *sideband_open(const struct source_request *request,
			       struct sink *sink, struct source_reason *why)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));

	*sideband = (struct sideband){ request, sink, .timer_fd = -1 };
	processes_init(&sideband->processes, request, sink);
	if (!open_feeds(sideband, why)) {
		free_sideband(sideband);
		return NULL;
	}
	if (!request->launched)
		load_target(sideband, false);
	return sideband;
}

void sideband_close(struct sideband *sideband)
{
	uint64_t nr_lost = 0;

	for (enum feed feed = 0; feed < NR_FEEDS; feed++) {
		perf_events_disable(sideband->feeds[feed]);
		nr_lost += perf_events_read(sideband->feeds[feed]).lost;
	}
	sideband_advance(sideband, sideband_drain(sideband));
	if (nr_lost > sideband->nr_lost)
		count_lost(sideband, nr_lost - sideband->nr_lost);
	/* A launched program's figures are taken for those of its whole run. */
	if (sideband->request->launched && !sideband->is_gone)
		tell_unseen(sideband, MST_CAUSE_STOP);
	free_sideband(sideband);
}
