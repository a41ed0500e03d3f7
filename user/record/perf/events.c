// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/perf/events.h"
#include "record/perf/refusal.h"
#include "record/perf/sysfs.h"
#include "record/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define FORMAT_LOST (1U << 4)
#define ANY_CPU (-1)
/* Room for a record with the longest path. */
#define RING_SIZE_MIN 8192
#define ATTACH_TRIES 4

/* All that is open on one CPU. */
struct station {
	int cpu;
	uint64_t epoch;
	struct perf_ring ring;
	int *fds;
	size_t nr_fds;
	size_t capacity;
};

struct perf_events {
	const struct source_request *request;
	struct event_specs specs;
	size_t ring_size;
	bool is_trial;
	int cgroup_fd;
	int epoll_fd;
	struct station *stations;
	size_t nr_stations;
	size_t nr_ended; /* of the first station's descriptors */
	struct map spec_ids; /* an event's id to 1 + its spec's index */
	bool lacks_lost_format;
	bool may_miss_threads;
};

static bool follows_tasks(const struct perf_events *events)
{
	return events->request->target == TARGET_PROCESS;
}

static struct perf_event_attr complete_attr(const struct perf_events *events,
					    const struct event_spec *spec)
{
	struct perf_event_attr attr = spec->attr;
	bool waits = events->request->launched && !spec->is_member;

	attr.size = sizeof(attr);
	attr.inherit = follows_tasks(events);
	attr.disabled = waits || events->is_trial;
	attr.enable_on_exec = waits;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING |
			   (events->lacks_lost_format ? 0 : FORMAT_LOST);
	attr.watermark = 1;
	if (!attr.wakeup_watermark)
		attr.wakeup_watermark = events->ring_size / 4;
	return attr;
}

static int open_event(struct perf_events *events, const struct event_spec *spec,
		      pid_t tid, int cpu, int leader)
{
	struct perf_event_attr attr = complete_attr(events, spec);
	bool in_cgroup = events->request->target == TARGET_CGROUP;
	int fd = syscall(SYS_perf_event_open, &attr,
			 in_cgroup ? events->cgroup_fd : tid, cpu, leader,
			 PERF_FLAG_FD_CLOEXEC |
				 (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));

	if (fd >= 0 || errno != EINVAL || events->lacks_lost_format)
		return fd;
	events->lacks_lost_format = true;
	return open_event(events, spec, tid, cpu, leader);
}

/* Returns 0 or an errno, as do the functions below. */
static int connect_to_ring(struct perf_events *events, struct station *station,
			   int fd)
{
	/* By edge, since an event whose tasks have ended stays hung up. */
	struct epoll_event watch = { .events = EPOLLIN | EPOLLET };

	if (station->ring.control)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, station->fds[0]) ?
			       errno :
			       0;
	if (!perf_ring_map(&station->ring, fd, events->ring_size))
		return errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;
	return epoll_ctl(events->epoll_fd, EPOLL_CTL_ADD, fd, &watch) ? errno :
									0;
}

static int add_descriptor(struct perf_events *events, struct station *station,
			  int fd, size_t spec)
{
	int error =
		events->ring_size ? connect_to_ring(events, station, fd) : 0;
	uint64_t id;

	if (error) {
		close(fd);
		return error;
	}
	station->fds = xgrow(station->fds, &station->capacity,
			     station->nr_fds + 1, sizeof(fd));
	station->fds[station->nr_fds++] = fd;
	if (!ioctl(fd, PERF_EVENT_IOC_ID, &id))
		map_put(&events->spec_ids, id, spec + 1);
	return 0;
}

static int open_at(struct perf_events *events, struct station *station,
		   pid_t tid)
{
	int cpu = station->cpu, fd = -1, error = 0;

	for (size_t i = 0; !error && i < events->specs.count; i++) {
		const struct event_spec *spec = &events->specs.specs[i];

		if (*spec->cpus && cpu != ANY_CPU &&
		    list_next(spec->cpus, cpu - 1) != cpu)
			continue;
		fd = open_event(events, spec, tid, cpu,
				spec->is_member ? fd : -1);
		error = fd < 0 ? errno : add_descriptor(events, station, fd, i);
	}
	return error;
}

/* @tid is -1 for whatever runs. A task's events may wait on an offline CPU. */
static int open_everywhere(struct perf_events *events, pid_t tid)
{
	for (size_t i = 0; i < events->nr_stations; i++) {
		struct station *station = &events->stations[i];
		int error = open_at(events, station, tid);

		if (error && (error != ENODEV || station->epoch))
			return error;
	}
	return 0;
}

/* Opens them on the threads not yet in @known, or only counts those. */
static int visit_threads(struct perf_events *events, struct map *known,
			 bool opens)
{
	struct proc_ids processes = { 0 }, threads = { 0 };
	size_t nr_own = 0;
	int error = 0;

	target_list_processes(events->request, &processes);
	for (size_t i = 0; i < processes.count; i++) {
		proc_list_threads(processes.ids[i], &threads);
		nr_own = i ? nr_own : threads.count;
	}
	for (size_t i = 0; !error && i < threads.count; i++) {
		if (opens)
			error = open_everywhere(events, threads.ids[i]);
		/* A thread may have ended, and a child be another user's. */
		if (error == ESRCH || (error == EACCES && i >= nr_own))
			error = 0;
		map_put(known, threads.ids[i], true);
	}
	free(processes.ids);
	free(threads.ids);
	return error;
}

/*
 * A thread that is born meanwhile may or may not have inherited the events, and
 * with two of each it would count twice. So it is left alone, and noted.
 */
static int open_on_threads(struct perf_events *events)
{
	struct map known = { 0 };
	int error = visit_threads(events, &known, true);
	size_t nr_opened = known.count;

	if (!error) {
		visit_threads(events, &known, false);
		events->may_miss_threads = known.count > nr_opened;
	}
	map_clear(&known);
	return error;
}

static void add_station(struct perf_events *events, int cpu)
{
	events->stations =
		xreallocarray(events->stations, events->nr_stations + 1,
			      sizeof(*events->stations));
	events->stations[events->nr_stations++] =
		(struct station){ .cpu = cpu, .epoch = cpu_epoch(cpu) };
}

static void add_new_cpus(struct perf_events *events)
{
	char present[CPU_LIST_SIZE];
	size_t count = events->nr_stations;
	int cpu = count ? events->stations[count - 1].cpu : -1;

	cpus_present(present);
	while ((cpu = list_next(present, cpu)) >= 0)
		add_station(events, cpu);
}

static struct perf_events *create(const struct source_request *request,
				  const struct event_specs *specs,
				  size_t ring_size)
{
	struct perf_events *events = xcalloc(1, sizeof(*events));

	events->request = request;
	events->specs = *specs;
	events->ring_size = ring_size;
	events->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	events->cgroup_fd =
		request->target == TARGET_CGROUP ?
			open(request->cgroup, O_RDONLY | O_CLOEXEC) :
			-1;
	return events;
}

void perf_events_close(struct perf_events *events)
{
	if (!events)
		return;
	for (size_t i = 0; i < events->nr_stations; i++) {
		struct station *station = &events->stations[i];

		perf_ring_unmap(&station->ring);
		while (station->nr_fds)
			close(station->fds[--station->nr_fds]);
		free(station->fds);
	}
	if (events->cgroup_fd >= 0)
		close(events->cgroup_fd);
	if (events->epoll_fd >= 0)
		close(events->epoll_fd);
	map_clear(&events->spec_ids);
	free(events->stations);
	free(events);
}

bool perf_events_try(const struct source_request *request,
		     const struct event_specs *specs, struct source_reason *why)
{
	struct perf_events *events = create(request, specs, 0);
	const char *cpus = specs->specs[0].cpus;
	pid_t tid = follows_tasks(events) ? 0 : -1;
	struct proc_status status;
	int error;

	events->is_trial = true;
	add_station(events, *cpus ? list_next(cpus, -1) : sched_getcpu());
	if (request->pid)
		tid = proc_living_thread(request->pid, &status) ?: request->pid;
	error = open_at(events, events->stations, tid);
	perf_events_close(events);
	return !error || perf_refuse(request, specs, error, why);
}

static int open_on_target(struct perf_events *events)
{
	/* Only events with a ring need one for each CPU to be inherited. */
	if (follows_tasks(events) && !events->ring_size)
		add_station(events, ANY_CPU);
	else
		add_new_cpus(events);
	if (follows_tasks(events))
		return open_on_threads(events);
	return open_everywhere(events, -1);
}

struct perf_events *perf_events_open(const struct source_request *request,
				     const struct event_specs *specs,
				     size_t ring_size,
				     struct source_reason *why)
{
	size_t least_size = MAX(RING_SIZE_MIN, sysconf(_SC_PAGESIZE));
	bool was_short = false;
	int tries = 0;

	for (;;) {
		struct perf_events *events = create(request, specs, ring_size);
		int error = open_on_target(events);
		/* The first size to fit would leave nothing for other events. */
		bool shrinks = (error == ENOBUFS || (!error && was_short)) &&
			       ring_size > least_size;

		if (!error && !events->spec_ids.count)
			error = follows_tasks(events) ? ESRCH : ENODEV;
		if (!error && !shrinks &&
		    (!events->may_miss_threads || ++tries == ATTACH_TRIES))
			return events;
		perf_events_close(events);
		was_short = error == ENOBUFS;
		if (shrinks) {
			ring_size /= 2;
		} else if (error) {
			perf_refuse(request, specs, error, why);
			return NULL;
		}
	}
}

int perf_events_fd(const struct perf_events *events)
{
	return events->epoll_fd;
}

void perf_events_acknowledge(struct perf_events *events)
{
	struct epoll_event ready[64];
	const int most = ARRAY_SIZE(ready);

	while (epoll_wait(events->epoll_fd, ready, most, 0) == most)
		;
}

size_t perf_events_nr_rings(const struct perf_events *events)
{
	return events->nr_stations;
}

struct perf_ring *perf_events_ring(struct perf_events *events, size_t index)
{
	return &events->stations[index].ring;
}

size_t perf_events_spec_of(const struct perf_events *events, uint64_t id)
{
	uint64_t found = map_get(&events->spec_ids, id);

	return found ? found - 1 : 0;
}

bool perf_events_may_miss_threads(const struct perf_events *events)
{
	return events->may_miss_threads;
}

/* An event hangs up once its task and all that inherited it have ended. */
bool perf_events_have_ended(struct perf_events *events)
{
	const struct station *station = events->stations;

	while (!station->nr_fds)
		station++;
	for (; events->nr_ended < station->nr_fds; events->nr_ended++) {
		struct pollfd watch = { .fd = station->fds[events->nr_ended] };

		if (poll(&watch, 1, 0) != 1)
			return false;
	}
	return true;
}

static void control(const struct station *station, unsigned long command,
		    const void *argument)
{
	for (size_t i = 0; i < station->nr_fds; i++)
		ioctl(station->fds[i], command, argument);
}

/* The kernel ends a CPU's own events when it goes offline, but not a task's. */
bool perf_events_follow_cpus(struct perf_events *events)
{
	size_t nr_known = events->nr_stations;
	bool were_missing = false;

	if (follows_tasks(events))
		return false;
	add_new_cpus(events);
	for (size_t i = 0; i < events->nr_stations; i++) {
		struct station *station = &events->stations[i];
		uint64_t epoch = cpu_epoch(station->cpu);

		if (i >= nr_known)
			station->epoch = 0;
		if (!epoch || epoch == station->epoch)
			continue;
		control(station, PERF_EVENT_IOC_DISABLE, NULL);
		/* A CPU that is only half-way up is tried again. */
		if (open_at(events, station, -1) != ENODEV)
			station->epoch = epoch;
		were_missing = true;
	}
	return were_missing;
}

void perf_events_set_period(struct perf_events *events, uint64_t period)
{
	for (size_t i = 0; i < events->specs.count; i++)
		if (events->specs.specs[i].attr.sample_period)
			events->specs.specs[i].attr.sample_period = period;
	for (size_t i = 0; i < events->nr_stations; i++)
		control(&events->stations[i], PERF_EVENT_IOC_PERIOD, &period);
}

void perf_events_disable(struct perf_events *events)
{
	for (size_t i = 0; i < events->nr_stations; i++)
		control(&events->stations[i], PERF_EVENT_IOC_DISABLE, NULL);
}

struct event_totals perf_events_read(const struct perf_events *events)
{
	struct event_totals sum = { 0 };

	for (size_t i = 0; i < events->nr_stations; i++) {
		const struct station *station = &events->stations[i];

		for (size_t fd = 0; fd < station->nr_fds; fd++) {
			struct event_totals one = { 0 };

			if (read(station->fds[fd], &one, sizeof(one)) <= 0)
				continue;
			sum.count += one.count;
			sum.enabled_ns += one.enabled_ns;
			sum.running_ns += one.running_ns;
			sum.lost += one.lost;
		}
	}
	return sum;
}
