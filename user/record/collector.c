// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "record/collector.h"
#include "record/objects/watcher.h"
#include "record/registry.h"
#include "record/survey/machine.h"
#include "record/survey/survey.h"
#include "util/alloc.h"
#include "util/clock.h"

enum watch {
	WATCH_DONE,
	WATCH_NEWS,
	WATCH_TIMER,
	WATCH_FRONT,
	WATCH_CLIENTS,
	NR_WATCHES,
};

struct collector {
	const struct collector_plan *plan;
	struct session_state state;
	struct pollfd watches[NR_WATCHES];
	struct source_run *run;
	struct survey *survey;
	struct watcher *watcher;
	uint64_t start_ns;
	sigset_t idle_mask; /* lets in the signals that end the session */
	int stopper; /* the client that waits for the end, or -1 */
};

/* An inherited pipe that stayed open would keep its reader waiting. */
static void close_inherited(const struct collector_plan *plan)
{
	DIR *open_files = opendir("/proc/self/fd");
	const struct dirent *file;
	int null;

	while (open_files && (file = readdir(open_files))) {
		int fd = atoi(file->d_name);

		if (fd > STDERR_FILENO && fd != dirfd(open_files) &&
		    fd != plan->output && fd != plan->channel &&
		    fd != plan->folder)
			close(fd);
	}
	if (open_files)
		closedir(open_files);
	null = open("/dev/null", O_RDWR);
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	if (!getenv("MEMSAMP_DEBUG"))
		dup2(null, STDERR_FILENO);
	close(null);
}

static void interrupt_wait(int number)
{
	(void)number;
}

/* Not by signalfd, which would wake us at each SIGCHLD of a traced thread. */
static void take_signals(sigset_t *idle_mask)
{
	static const int ending[] = { SIGTERM, SIGINT, SIGHUP };
	sigset_t blocked;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(idle_mask);
	sigaddset(idle_mask, SIGCHLD);
	sigaddset(idle_mask, SIGUSR1);
	sigaddset(idle_mask, SIGUSR2);
	blocked = *idle_mask;
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&blocked, ending[i]);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		signal(ending[i], interrupt_wait);
}

/* A source holds descriptors for each thread and each module. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

static bool open_watches(struct collector *collector)
{
	struct pollfd *watches = collector->watches;

	watches[WATCH_DONE].fd = eventfd(0, EFD_CLOEXEC);
	watches[WATCH_NEWS].fd = eventfd(0, EFD_CLOEXEC);
	watches[WATCH_TIMER].fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	watches[WATCH_FRONT].fd = collector->plan->channel;
	watches[WATCH_CLIENTS].fd = -1;
	for (int i = 0; i < NR_WATCHES; i++) {
		watches[i].events = POLLIN;
		if (watches[i].fd < 0 && i != WATCH_CLIENTS)
			return false;
	}
	return true;
}

static bool set_up(struct collector *collector)
{
	const struct collector_plan *plan = collector->plan;
	int *listener = &collector->watches[WATCH_CLIENTS].fd;
	struct machine machine;

	if (!open_watches(collector))
		return false;
	if (plan->folder >= 0) {
		*listener = registry_join(plan->folder, &collector->state);
		if (*listener < 0)
			return false;
	}
	machine_describe(&machine, !plan->request->launched);
	sink_add_table(plan->sink, &machine.table);
	sink_watch_size(plan->sink, plan->max_bytes);
	errno = -sink_start(plan->sink, collector->watches[WATCH_NEWS].fd);
	if (errno)
		return false;
	/* Sources without modes learn of every mapping from the kernel. */
	collector->survey =
		survey_start(plan->sink, plan->source->options & OPTION_MODE);
	if (collector->survey && watcher_is_needed(plan->source, plan->request))
		collector->watcher = watcher_start(plan->request, plan->sink);
	return collector->survey;
}

static bool begin(struct collector *collector)
{
	const struct collector_plan *plan = collector->plan;
	struct itimerspec limit = { .it_value =
					    ns_to_timespec(plan->duration_ns) };
	struct source_reason why = { "" };

	if (set_up(collector))
		collector->run = plan->source->start(
			plan->request, plan->sink,
			collector->watches[WATCH_DONE].fd, &why);
	else
		source_refuse(&why, "cannot set up the collector: %s",
			      strerror(errno));
	if (!collector->run) {
		snprintf(collector->state.refusal, MESSAGE_SIZE, "%s",
			 why.text);
		return false;
	}
	collector->start_ns = now_ns();
	timerfd_settime(collector->watches[WATCH_TIMER].fd, 0, &limit, NULL);
	return true;
}

static void tell(struct collector *collector, int listener)
{
	struct session_state *state = &collector->state;

	if (state->end == END_NONE) {
		sink_get_figures(collector->plan->sink, &state->figures);
		state->events = sink_get_events(collector->plan->sink);
		state->implied = sink_get_implied(collector->plan->sink);
		state->elapsed_ns = now_ns() - collector->start_ns;
	}
	if (listener >= 0)
		state_write(listener, state);
}

static enum session_end serve_clients(struct collector *collector)
{
	enum request request;
	int client;

	while ((client = registry_accept(collector->watches[WATCH_CLIENTS].fd,
					 &request)) >= 0) {
		if (request == REQUEST_STOP &&
		    collector->state.end == END_NONE) {
			collector->stopper = client;
			return END_STOP;
		}
		tell(collector, client);
		close(client);
	}
	return END_NONE;
}

/* A front that died before it published the file has left it to us. */
static bool take_order(const struct collector_plan *plan, enum order expected)
{
	char order;
	ssize_t got = read(plan->channel, &order, 1);

	/* The front left with news of ours unread, and its order still waits. */
	if (got < 0 && errno == ECONNRESET)
		got = read(plan->channel, &order, 1);
	if (got == 1 && order == (char)expected)
		return true;
	unlink(plan->draft);
	return false;
}

static enum session_end hear_front(struct collector *collector)
{
	if (!take_order(collector->plan, ORDER_DETACH))
		return END_STOP;
	close(collector->plan->channel);
	collector->watches[WATCH_FRONT].fd = -1;
	return END_NONE;
}

static enum session_end pass_on_news(struct collector *collector)
{
	const struct figures *figures = &collector->state.figures;
	uint64_t max_bytes = collector->plan->max_bytes;
	eventfd_t count;

	eventfd_read(collector->watches[WATCH_NEWS].fd, &count);
	tell(collector, collector->watches[WATCH_FRONT].fd);
	if (figures->write_error)
		return END_STOP;
	return max_bytes && figures->file_bytes >= max_bytes ? END_SIZE :
							       END_NONE;
}

static enum session_end handle(struct collector *collector, enum watch watch)
{
	switch (watch) {
	case WATCH_DONE:
		return END_TARGET;
	case WATCH_NEWS:
		return pass_on_news(collector);
	case WATCH_TIMER:
		return END_DURATION;
	case WATCH_FRONT:
		return hear_front(collector);
	default:
		return serve_clients(collector);
	}
}

static enum session_end wait_for_end(struct collector *collector)
{
	enum session_end end = END_NONE;

	while (end == END_NONE) {
		if (ppoll(collector->watches, NR_WATCHES, NULL,
			  &collector->idle_mask) < 0)
			return END_SIGNAL;
		for (int i = 0; i < NR_WATCHES && end == END_NONE; i++)
			if (collector->watches[i].revents)
				end = handle(collector, i);
	}
	return end;
}

static void finish(struct collector *collector, enum session_end end)
{
	const struct collector_plan *plan = collector->plan;
	struct session_state *state = &collector->state;

	plan->source->stop(collector->run);
	watcher_stop(collector->watcher);
	survey_stop(collector->survey);
	state->elapsed_ns = now_ns() - collector->start_ns;
	state->end = end;
	sink_finish(plan->sink);
	state->events = sink_get_events(plan->sink);
	state->implied = sink_get_implied(plan->sink);
	sink_close(plan->sink, &state->figures);
	/* A network file system may keep an error back until now. */
	if (close(plan->output) && !state->figures.write_error)
		state->figures.write_error = errno;

	/* The front of a launched target tells the user, and needs no note. */
	if (plan->request->launched)
		registry_forget(plan->folder, state->id);
	else
		registry_leave(plan->folder, state);
	tell(collector, collector->watches[WATCH_FRONT].fd);
	tell(collector, collector->stopper);
	serve_clients(collector);
}

void collector_run(const struct collector_plan *plan)
{
	struct collector collector = { plan, *plan->state, .stopper = -1 };

	setsid();
	prctl(PR_SET_NAME, "msctl");
	close_inherited(plan);
	allow_many_files();
	take_signals(&collector.idle_mask);
	collector.state.id = getpid();
	if (!take_order(plan, ORDER_BEGIN))
		_exit(EXIT_FAILURE);
	if (!begin(&collector)) {
		collector.state.end = END_REFUSED;
		registry_forget(plan->folder, collector.state.id);
		tell(&collector, plan->channel);
		_exit(EXIT_FAILURE);
	}
	tell(&collector, plan->channel);
	finish(&collector, wait_for_end(&collector));
	_exit(EXIT_SUCCESS);
}
