// SPDX-License-Identifier: GPL-2.0
/* A session of the module, from its start to its last record. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/module/driver.h"
#include "record/module/offer.h"
#include "record/perf/counter.h"
#include "record/target.h"
#include "util/alloc.h"
#include "util/clock.h"

#define FIRST_RATIO 256
#define UPKEEP_NS (200 * NS_PER_MS)
#define PAUSE_MS 2

struct source_run {
	const struct module_driver *driver;
	struct module_feed feed;
	int done_fd;
	int stop_fd;
	pthread_t reader;

	int device;
	struct control *control;
	struct module_session session;
	struct rings *rings;
	struct counter *counter;
	void *decoder;

	uint64_t records;
	uint64_t told[MEMSAMP_COUNT_MAX + 1]; /* of the counts, to the sink */
	uint64_t halvings;
	uint64_t code_changes;
	uint64_t upkeep_ns;
};

static void take_record(void *context, const struct module_record *record)
{
	struct source_run *run = context;

	run->records++;
	sideband_advance(run->feed.sideband, record->head->end_ns);
	run->driver->decode(run->decoder, record);
}

static bool read_until(struct source_run *run, uint64_t time_ns)
{
	if (rings_read(run->rings, time_ns, take_record, run))
		return true;
	sink_warn(
		run->feed.sink,
		"a ring of the module holds a damaged record, so the recording ends here");
	return false;
}

static uint64_t news_of(struct source_run *run, enum memsamp_count count)
{
	uint64_t news = run->session.counts[count] - run->told[count];

	run->told[count] += news;
	return news;
}

static void tell(struct source_run *run, struct mst_event event)
{
	event.pid = run->feed.request->pid;
	event.time_ns = now_ns();
	sink_add_event(run->feed.sink, &event);
}

static void tell_unseen(struct source_run *run, enum mst_cause cause,
			uint64_t count)
{
	if (count)
		tell(run, (struct mst_event){ .type = MST_EVENT_UNSEEN,
					      .unseen = { cause, count, 0 } });
}

static void tell_counts(struct source_run *run, uint64_t unread)
{
	struct mst_loss loss = {
		.records = news_of(run, MEMSAMP_COUNT_LOST) + unread,
		.windows = news_of(run, MEMSAMP_COUNT_HELD_BACK),
	};
	uint64_t denied = news_of(run, MEMSAMP_COUNT_DENIED);

	if (loss.records || loss.windows)
		tell(run, (struct mst_event){ .type = MST_EVENT_LOSS,
					      .loss = loss });
	if (denied)
		sink_warn(
			run->feed.sink,
			"a process goes on unrecorded: it is setuid, not dumpable or another user's; record as root to see it");
	tell_unseen(run, MST_CAUSE_SETUID, denied);
	tell_unseen(run, MST_CAUSE_NO_ROOM, news_of(run, MEMSAMP_COUNT_MISSED));
}

/* So that the file grows with the logarithm of the time. */
static void thin_out(struct source_run *run)
{
	struct module_settings *settings = &run->session.settings;
	struct source_reason why;
	struct figures figures;

	sink_get_figures(run->feed.sink, &figures);
	if (figures.seen / ACCESSES_PER_HALVING <= run->halvings)
		return;
	run->halvings++;
	if (run->driver->has_budget)
		settings->budget -= settings->budget / 2;
	else if (settings->ratio <= UINT32_MAX / 2)
		settings->ratio *= 2;
	control_set_pace(run->control, run->device, settings, &why);
}

static size_t find_guards(struct source_run *run, pid_t pid,
			  struct address_range **ranges)
{
	if (run->driver->find_guards)
		return run->driver->find_guards(run->decoder, pid, ranges);
	return sideband_function_ranges(run->feed.sideband, pid, ranges);
}

/*
 * Guards spend the windows on the wanted code. They only ever help: a process
 * that gets none is sampled everywhere, and the decoder filters either way.
 */
static void update_guards(struct source_run *run)
{
	uint64_t changes = sideband_code_changes(run->feed.sideband);
	struct memsamp_guard guards[MEMSAMP_GUARDS_MAX];
	struct proc_ids processes = { 0 };
	struct source_reason why;
	size_t count = 0;

	if (!run->feed.request->nr_functions || changes == run->code_changes)
		return;
	run->code_changes = changes;
	target_list_processes(run->feed.request, &processes);
	for (size_t i = 0; i < processes.count; i++) {
		struct address_range *ranges = NULL;
		size_t found = find_guards(run, processes.ids[i], &ranges);

		if (found > MEMSAMP_GUARDS_MAX - count)
			found = 0;
		for (size_t at = 0; at < found; at++)
			guards[count++] = (struct memsamp_guard){
				.pid = processes.ids[i],
				.start = ranges[at].start,
				.end = ranges[at].end,
			};
		free(ranges);
	}
	free(processes.ids);
	control_set_guards(run->control, run->device, guards, count, &why);
}

static void keep_up(struct source_run *run)
{
	struct source_reason why;

	if (now_ns() < run->upkeep_ns)
		return;
	run->upkeep_ns = now_ns() + UPKEEP_NS;
	if (control_ask(run->control, MEMSAMP_CMD_GET, &run->session, &why))
		tell_counts(run, 0);
	if (!run->feed.request->ratio)
		thin_out(run);
	update_guards(run);
	counter_update(run->counter);
}

/* Returns when the session is over, or is to be stopped. */
static void follow(struct source_run *run)
{
	struct sideband *sideband = run->feed.sideband;
	struct pollfd watches[] = {
		{ .fd = run->device, .events = POLLIN },
		{ .fd = run->stop_fd, .events = POLLIN },
		{ .fd = sideband_fd(sideband), .events = POLLIN },
	};

	while (!(watches[0].revents & (POLLHUP | POLLERR)) &&
	       !watches[1].revents && !sideband_target_is_gone(sideband)) {
		uint64_t known_ns = sideband_drain(sideband);
		uint64_t before = run->records;

		if (!read_until(run, known_ns))
			return;
		sideband_advance(sideband, known_ns);
		keep_up(run);
		/* The ring stays readable while its records are too new. */
		if (watches[0].revents && run->records == before)
			poll(NULL, 0, PAUSE_MS);
		poll(watches, ARRAY_SIZE(watches), -1);
	}
}

static void finish(struct source_run *run)
{
	const uint64_t *counts = run->session.counts;
	struct source_reason why;

	if (control_ask(run->control, MEMSAMP_CMD_GET, &run->session, &why) &&
	    run->session.is_stopped)
		sink_warn(
			run->feed.sink,
			"another program has stopped the module's session, so the recording ended before its target");
	if (!control_ask(run->control, MEMSAMP_CMD_STOP, &run->session, &why))
		sink_warn(run->feed.sink, "%s", why.text);
	sideband_drain(run->feed.sideband);
	read_until(run, UINT64_MAX);
	tell_counts(run, counts[MEMSAMP_COUNT_WINDOWS] > run->records ?
				 counts[MEMSAMP_COUNT_WINDOWS] - run->records :
				 0);
	if (getenv("MEMSAMP_STATS"))
		sink_warn(run->feed.sink,
			  "stats: opened=%" PRIu64 " read=%" PRIu64
			  " held_back=%" PRIu64 " invalid=%" PRIu64
			  " target_ns=%" PRIu64 " cost_ns=%" PRIu64
			  " collector_ns=%" PRIu64,
			  counts[MEMSAMP_COUNT_WINDOWS], run->records,
			  counts[MEMSAMP_COUNT_HELD_BACK],
			  counts[MEMSAMP_COUNT_INVALID],
			  counts[MEMSAMP_COUNT_TARGET_NS],
			  counts[MEMSAMP_COUNT_COST_NS],
			  clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static void *read_session(void *argument)
{
	struct source_run *run = argument;

	run->decoder = run->driver->open(&run->feed);
	follow(run);
	finish(run);
	run->driver->close(run->decoder);
	eventfd_write(run->done_fd, 1);
	return NULL;
}

static uint32_t round_to_u32(double value)
{
	return (uint32_t)fmin(fmax(round(value), 1), UINT32_MAX);
}

static struct module_settings settings_of(const struct module_driver *driver,
					  const struct source_request *request)
{
	struct module_settings settings = {
		.event = module_event_of(request),
		.min_latency = request->min_latency,
		.window = request->window,
		.ratio = driver->has_budget ? 0 : FIRST_RATIO,
		.seed = request->seed,
	};

	if (request->ratio)
		settings.ratio = round_to_u32(1 / request->ratio);
	if (request->budget)
		settings.budget =
			round_to_u32(request->budget * MEMSAMP_BUDGET_WHOLE);
	driver->configure(request, &settings);
	return settings;
}

/* Only a process whose user has asked for it is slowed down without limit. */
static void limit_density(struct source_run *run)
{
	const struct source_request *request = run->feed.request;
	struct module_settings *settings = &run->session.settings;
	uint32_t densest = run->driver->densest_ratio ?
				   run->driver->densest_ratio(settings) :
				   0;

	if (settings->ratio >= densest)
		return;
	if (request->ratio && request->target == TARGET_PROCESS) {
		sink_warn(
			run->feed.sink,
			"a --ratio denser than 1/%u may slow the target down many times over",
			densest);
		return;
	}
	if (request->ratio)
		sink_warn(
			run->feed.sink,
			"a cgroup or a machine is sampled at 1/%u at most, so as not to bring it to a halt; use --pid for more",
			densest);
	settings->ratio = densest;
}

static void free_run(struct source_run *run)
{
	counter_close(run->counter);
	rings_unmap(run->rings);
	if (run->device >= 0)
		close(run->device);
	if (run->stop_fd >= 0)
		close(run->stop_fd);
	control_close(run->control);
	if (run->feed.sideband)
		sideband_close(run->feed.sideband);
	free(run->session.cpus);
	free(run);
}

static bool begin(struct source_run *run, struct source_reason *why)
{
	const struct source_request *request = run->feed.request;

	run->device = module_open_device(why);
	if (run->device < 0)
		return false;
	run->control = control_open(why);
	if (!run->control)
		return false;
	run->feed.sideband = sideband_open(request, run->feed.sink, why);
	if (!run->feed.sideband ||
	    !control_start(run->control, run->device, run->driver->id, request,
			   &run->session, why))
		return false;
	run->rings = rings_map(run->device, &run->session, why);
	if (!run->rings)
		return false;
	if (!run->driver->is_hardware)
		run->counter = counter_open(request, run->feed.sink);
	run->stop_fd = eventfd(0, EFD_CLOEXEC);
	return (run->stop_fd >= 0 &&
		!pthread_create(&run->reader, NULL, read_session, run)) ||
	       source_refuse(why, "cannot start a thread; see 'ulimit -a'");
}

struct source_run *module_start(const struct module_driver *driver,
				const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	struct source_run *run = xcalloc(1, sizeof(*run));

	*run = (struct source_run){
		.driver = driver,
		.feed = { .request = request, .sink = sink },
		.done_fd = done_fd,
		.stop_fd = -1,
		.session.settings = settings_of(driver, request),
		.code_changes = UINT64_MAX,
	};
	limit_density(run);
	if (begin(run, why))
		return run;
	free_run(run);
	return NULL;
}

void module_stop(struct source_run *run)
{
	eventfd_write(run->stop_fd, 1);
	pthread_join(run->reader, NULL);
	free_run(run);
}
