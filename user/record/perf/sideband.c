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
#include "record/perf/events.h"
#include "record/perf/processes.h"
#include "record/perf/sideband.h"
#include "record/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define RING_SIZE (256U << 10)
#define RECORD_SIZE_MAX (PATH_MAX + 128)
#define TICK_NS (250 * NS_PER_MS)
#define TICKS_PER_SWEEP 16
#define FLAGS_FIELD 9
#define FLAG_EXITING 4

enum change_type {
	CHANGE_MAP,
	CHANGE_COMM,
	CHANGE_FORK,
	CHANGE_EXIT,
	CHANGE_GONE, /* a process, without a record of its exit */
	CHANGE_REPAIR, /* records are missing: ask /proc */
};

struct change {
	uint64_t time_ns;
	uint64_t serial;
	enum change_type type;
	uint32_t pid;
	uint32_t tid;
	bool is_exec;
	union {
		struct mapping mapping;
		uint32_t parent_pid;
		char name[16];
	};
};

struct sideband {
	const struct source_request *request;
	struct sink *sink;
	struct perf_events *events;
	int timer_fd;
	uint64_t ticks;
	struct processes processes;
	struct map loaded; /* pids looked up in /proc during this tick */
	uint64_t nr_lost;
	bool is_gone;

	/* Drained, and from @nr_applied on still to be applied. */
	struct change *changes;
	size_t nr_changes;
	size_t nr_applied;
	size_t capacity;
	uint64_t serial;
};

static const struct event_specs dummy = {
	.count = 1,
	.specs[0].attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.wakeup_watermark = 1, /* a file may be gone in a moment */
	},
};

/* Without the perf_event controller, a cgroup is watched with all the rest. */
static const struct source_request *
choose_scope(const struct source_request *request)
{
	static const struct source_request all = { .target = TARGET_ALL };
	struct source_reason unused;

	if (request->target == TARGET_CGROUP &&
	    !perf_events_try(request, &dummy, &unused))
		return &all;
	return request;
}

bool sideband_is_allowed(const struct source_request *request,
			 struct source_reason *why)
{
	return perf_events_try(choose_scope(request), &dummy, why);
}

/* Draining */

static struct change *add_change(struct sideband *sideband,
				 enum change_type type, uint64_t time_ns,
				 uint32_t pid)
{
	struct change *change;

	sideband->changes = xgrow(sideband->changes, &sideband->capacity,
				  sideband->nr_changes + 1, sizeof(*change));
	change = &sideband->changes[sideband->nr_changes++];
	*change = (struct change){ time_ns, sideband->serial++, type,
				   .pid = pid };
	return change;
}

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

	add_change(sideband, CHANGE_MAP, record->time, record->pid)->mapping =
		processes_prepare(&sideband->processes, record->tid, &found,
				  record->time);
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
		change = add_change(sideband, CHANGE_COMM, record->time,
				    record->pid);
		change->is_exec = record->comm.exec;
		snprintf(change->name, sizeof(change->name), "%s",
			 record->comm.name);
		break;
	case PERF_RECORD_FORK:
		change = add_change(sideband, CHANGE_FORK, record->time,
				    record->pid);
		change->parent_pid = record->task.parent_pid;
		break;
	case PERF_RECORD_EXIT:
		change = add_change(sideband, CHANGE_EXIT, record->time,
				    record->pid);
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

/*
 * True if records may be missing. The kernel tells of a loss only before the
 * next record that fits, so a full ring is taken as one too.
 */
static bool drain_ring(struct sideband *sideband, struct perf_ring *ring)
{
	size_t waiting = perf_ring_refresh(ring);
	bool has_gap = waiting && waiting + RECORD_SIZE_MAX > ring->size;
	const struct perf_event_header *header;
	struct perf_record record;

	for (; (header = perf_ring_peek(ring)); perf_ring_pop(ring)) {
		if (!perf_record_parse(header, header->size,
				       &dummy.specs[0].attr, false, &record))
			continue;
		if (record.type == PERF_RECORD_LOST) {
			count_lost(sideband, record.lost);
			has_gap = true;
		} else if ((int32_t)record.pid > 0) {
			/* The others are outside our pid namespace. */
			take_record(sideband, &record);
		}
	}
	return has_gap;
}

/* A process that has left the cgroup, for one, ends without a record. */
static void sweep(struct sideband *sideband)
{
	struct processes *processes = &sideband->processes;
	struct address_space *space = NULL;

	while ((space = spaces_next(processes->spaces, space)))
		if (space->pid && kill(space->pid, 0) && errno == ESRCH)
			add_change(sideband, CHANGE_GONE, now_ns(), space->pid);
	code_files_sweep(&processes->files, processes->time_ns);
}

/* True if records may be missing. */
static bool tick(struct sideband *sideband)
{
	const struct source_request *request = sideband->request;
	uint64_t expiries;

	if (read(sideband->timer_fd, &expiries, sizeof(expiries)) <= 0)
		return false;
	map_clear(&sideband->loaded);
	if (++sideband->ticks % TICKS_PER_SWEEP == 0)
		sweep(sideband);
	if (request->target == TARGET_CGROUP && access(request->cgroup, F_OK))
		sideband->is_gone = true;
	return perf_events_follow_cpus(sideband->events);
}

/* The kernel takes every perf event from a task that gains privileges. */
static void check_for_end(struct sideband *sideband)
{
	pid_t pid = sideband->request->pid;
	uint64_t flags;

	sideband->is_gone = perf_events_have_ended(sideband->events);
	if (!sideband->is_gone || !proc_stat_field(pid, FLAGS_FIELD, &flags) ||
	    flags & FLAG_EXITING)
		return;
	sink_add_event(sideband->sink,
		       &(struct mst_event){
			       .type = MST_EVENT_UNSEEN,
			       .pid = pid,
			       .time_ns = now_ns(),
			       .unseen = { MST_CAUSE_SETUID, .count = 1 },
		       });
	sink_warn(
		sideband->sink,
		"process %d ran a setuid or unreadable program, which ends the recording: attach to it as root",
		pid);
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : a->serial > b->serial;
}

static void forget_applied(struct sideband *sideband)
{
	if (!sideband->nr_applied)
		return;
	sideband->nr_changes -= sideband->nr_applied;
	memmove(sideband->changes, sideband->changes + sideband->nr_applied,
		sideband->nr_changes * sizeof(*sideband->changes));
	sideband->nr_applied = 0;
}

uint64_t sideband_drain(struct sideband *sideband)
{
	struct perf_events *events = sideband->events;
	uint64_t known_ns;
	bool has_gap;

	forget_applied(sideband);
	perf_events_acknowledge(events);
	has_gap = tick(sideband);
	if (sideband->request->pid && !sideband->is_gone)
		check_for_end(sideband);
	known_ns = now_ns();
	for (size_t i = 0; i < perf_events_nr_rings(events); i++)
		has_gap |= drain_ring(sideband, perf_events_ring(events, i));
	if (has_gap)
		add_change(sideband, CHANGE_REPAIR, known_ns, 0);
	if (sideband->nr_changes)
		qsort(sideband->changes, sideband->nr_changes,
		      sizeof(*sideband->changes), compare_changes);
	return known_ns;
}

/* Applying */

static bool exec_is_pending(const struct sideband *sideband, uint32_t pid)
{
	for (size_t i = sideband->nr_applied; i < sideband->nr_changes; i++)
		if (sideband->changes[i].pid == pid &&
		    sideband->changes[i].is_exec)
			return true;
	return false;
}

static void load_target(struct sideband *sideband, bool is_repair)
{
	struct source_request running = *sideband->request;
	struct proc_ids list = { 0 };

	running.launched = false;
	target_list_processes(&running, &list);
	for (size_t i = 0; i < list.count; i++)
		if (!exec_is_pending(sideband, list.ids[i]))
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

	while (sideband->nr_applied < sideband->nr_changes) {
		const struct change *change =
			&sideband->changes[sideband->nr_applied];

		if (change->time_ns > time_ns)
			break;
		*applied_ns = MAX(*applied_ns, change->time_ns);
		sideband->nr_applied++;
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
		if (!exec_is_pending(sideband, pid) &&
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
	return perf_events_fd(sideband->events);
}

/* Opening and closing */

static int start_timer(const struct perf_events *events)
{
	struct itimerspec ticks = { ns_to_timespec(TICK_NS),
				    ns_to_timespec(TICK_NS) };
	struct epoll_event watch = { .events = EPOLLIN };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd < 0 ||
	    (!timerfd_settime(fd, 0, &ticks, NULL) &&
	     !epoll_ctl(perf_events_fd(events), EPOLL_CTL_ADD, fd, &watch)))
		return fd;
	close(fd);
	return -1;
}

struct sideband *sideband_open(const struct source_request *request,
			       struct sink *sink, struct source_reason *why)
{
	struct perf_events *events =
		perf_events_open(choose_scope(request), &dummy, RING_SIZE, why);
	struct sideband *sideband;
	int timer_fd;

	if (!events)
		return NULL;
	timer_fd = start_timer(events);
	if (timer_fd < 0) {
		source_refuse(why, "cannot start a timer: %s; see 'ulimit -a'",
			      strerror(errno));
		perf_events_close(events);
		return NULL;
	}
	sideband = xcalloc(1, sizeof(*sideband));
	*sideband = (struct sideband){ request, sink, events,
				       .timer_fd = timer_fd };
	processes_init(&sideband->processes, request, sink);
	if (!request->launched)
		load_target(sideband, false);
	return sideband;
}

void sideband_close(struct sideband *sideband)
{
	uint64_t nr_lost;

	perf_events_disable(sideband->events);
	sideband_advance(sideband, sideband_drain(sideband));
	nr_lost = perf_events_read(sideband->events).lost;
	if (nr_lost > sideband->nr_lost)
		count_lost(sideband, nr_lost - sideband->nr_lost);
	close(sideband->timer_fd);
	perf_events_close(sideband->events);
	processes_finish(&sideband->processes);
	map_clear(&sideband->loaded);
	free(sideband->changes);
	free(sideband);
}
