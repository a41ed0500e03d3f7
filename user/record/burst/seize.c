// SPDX-License-Identifier: GPL-2.0
/*
 * PTRACE_SEIZE waits for an exec of its process to end, and the exec for the
 * tracer to reap the threads that it has killed. The kernel restarts the call
 * after any signal, so only a handler that jumps can end that wait.
 */
#include <errno.h>
#include <setjmp.h>
#include <time.h>
#include <unistd.h>

#include "record/burst/ptrace.h"
#include "record/burst/seize.h"
#include "util/clock.h"

#define PATIENCE_NS (50 * NS_PER_MS)
#define OPTIONS                                                                \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |    \
	 PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)

static __thread sigjmp_buf *volatile escape;

static void on_alarm(int signal)
{
	(void)signal;
	if (escape)
		siglongjmp(*escape, 1);
}

/* Returns 0, an errno, or EINTR if the alarm came first: then either may be. */
static int try_seizing(pid_t tid)
{
	sigjmp_buf here;
	int error;

	if (sigsetjmp(here, true)) {
		escape = NULL;
		return EINTR;
	}
	escape = &here;
	error = ptrace_call(PTRACE_SEIZE, tid, 0, OPTIONS) ? errno : 0;
	escape = NULL;
	return error;
}

static int seize_unless_awaited(pid_t tid)
{
	struct proc_status status;
	struct stop stop;
	int error;

	while ((error = try_seizing(tid)) == EINTR) {
		if (proc_status(tid, &status) && status.tracer == gettid())
			return 0;
		if (ptrace_peek_stop(0, &stop) && stop.tid)
			return EDEADLK;
	}
	return error;
}

bool ptrace_seize(pid_t tid)
{
	const struct timespec patience = ns_to_timespec(PATIENCE_NS);
	const struct sigaction action = { .sa_handler = on_alarm,
					  .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SIGALRM,
				  ._sigev_un._tid = gettid() };
	timer_t timer;
	bool has_timer = !sigaction(SIGALRM, &action, NULL) &&
			 !timer_create(CLOCK_MONOTONIC, &event, &timer);
	int error;

	if (has_timer)
		timer_settime(timer, 0,
			      &(struct itimerspec){ patience, patience }, NULL);
	error = seize_unless_awaited(tid);
	if (has_timer)
		timer_delete(timer);
	errno = error;
	return !error;
}
