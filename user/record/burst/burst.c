// SPDX-License-Identifier: GPL-2.0
/* burst as a source: starts and ends the tracer thread. */
#include <inttypes.h>
#include <malloc.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/burst/attach.h"
#include "record/burst/ptrace.h"
#include "record/burst/release.h"
#include "record/burst/tracer.h"
#include "record/burst/tsc.h"
#include "util/alloc.h"

#define HEAP_STEP_BYTES (16 << 20)

struct source_run {
	struct burst burst;
	sem_t started;
	bool attached;
	struct source_reason *why;
};

/* ptrace binds tracees to this thread: when it ends, all are detached. */
static void *trace(void *argument)
{
	struct source_run *run = argument;
	struct burst *burst = &run->burst;
	bool attached;

	burst->tracer = pthread_self();
	burst->tracer_tid = gettid();
	attached = attach_target(burst, run->why);
	run->attached = attached;
	sem_post(&run->started);
	if (attached) {
		tracer_run(burst);
		eventfd_write(burst->done_fd, 1);
	}
	return NULL;
}

static void free_run(struct source_run *run)
{
	modules_finish(&run->burst.modules);
	free(run);
}

static struct source_run *start(const struct source_request *request,
				struct sink *sink, int done_fd,
				struct source_reason *why)
{
	struct source_run *run = xcalloc(1, sizeof(*run));
	struct burst *burst = &run->burst;
	pthread_t tracer;

	*burst = (struct burst){
		.request = *request,
		.sink = sink,
		.done_fd = done_fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.sampling = { .request = &burst->request, .sink = sink },
		.first_ns = now_ns(),
		.first_tsc = tsc_now(),
	};
	subset_init(&burst->sampling.subset, request->seed);
	modules_init(&burst->modules, &burst->request, sink);
	/* An arena for each service thread would use up a limited address space. */
	mallopt(M_ARENA_MAX, 2);
	/* Otherwise a thread's arena grows by a system call for each page. */
	mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
	mallopt(M_MMAP_THRESHOLD, HEAP_STEP_BYTES / 2);
	run->why = why;
	sem_init(&run->started, 0, 0);
	if (pthread_create(&tracer, NULL, trace, run)) {
		source_refuse(
			why, "cannot start a thread: check `ulimit -u` and -v");
		free_run(run);
		return NULL;
	}
	while (sem_wait(&run->started))
		;
	if (run->attached)
		return run;
	pthread_join(tracer, NULL);
	free_run(run);
	return NULL;
}

static void report_stats(const struct burst *burst)
{
	sink_warn(burst->sink,
		  "stats: windows=%" PRIu64 " misses=%" PRIu64
		  " stall_ns=%" PRIu64 " collector_ns=%" PRIu64,
		  burst->sampling.windows, burst->stats.misses,
		  burst->stats.stall_ns, clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static void stop(struct source_run *run)
{
	struct burst *burst = &run->burst;

	pthread_mutex_lock(&burst->lock);
	burst->stopping = true;
	pthread_mutex_unlock(&burst->lock);
	ptrace_wake(burst);
	pthread_join(burst->tracer, NULL);
	/* A join returns a moment before the kernel has detached its tracees. */
	while (!tgkill(getpid(), burst->tracer_tid, 0))
		usleep(100);
	pthread_mutex_lock(&burst->lock);
	while (burst->spaces)
		release_rest(burst->spaces);
	pthread_mutex_unlock(&burst->lock);

	if (burst->request.roi && !burst->saw_mark)
		sink_warn(
			burst->sink,
			"no region mark was passed, so nothing was recorded: put the marks of memsamp/roi.h around the code, or leave out --roi");
	if (getenv("MEMSAMP_STATS"))
		report_stats(burst);
	free_run(run);
}

const struct source burst_source = {
	.name = "burst",
	.capabilities = MST_CAN_STORES | MST_CAN_ORDER | MST_CAN_TOTALS,
	.options = OPTION_MODE | OPTION_ROI | OPTION_CALLEES | OPTION_FUNCTION |
		   OPTION_RATIO | OPTION_WINDOW | OPTION_LOADS | OPTION_STORES,
	.is_exclusive = true,
	.probe = attach_probe,
	.honours = attach_honours,
	.start = start,
	.stop = stop,
};
