// SPDX-License-Identifier: GPL-2.0
#include "record/burst/release.h"
#include "record/burst/stop.h"
#include "record/burst/thread.h"
#include "record/burst/tracer.h"
#include "record/burst/trigger.h"
#include "util/clock.h"

#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
#define RELEASE_INTERVAL_NS NS_PER_MS
/* Stops can come without end, and timers must have their turn. */
#define STOPS_PER_ROUND 64

struct round {
	uint64_t now;
	uint64_t next_ns;
	bool releasing;
};

static void wake_by(struct round *round, uint64_t ns)
{
	if (ns < round->next_ns)
		round->next_ns = ns;
}

static void tend_thread(struct thread *thread, struct round *round)
{
	struct trigger *trigger = &thread->trigger;

	if (thread->interrupted || thread->parked || thread->exited)
		return;
	if (thread->escalated ||
	    (thread->in_syscall && round->now >= thread->timeout_ns)) {
		ptrace_interrupt(thread);
		return;
	}
	if (thread->in_syscall) {
		wake_by(round, thread->timeout_ns);
		return;
	}
	if (is_leaving(thread->space))
		return;
	if (round->now >= trigger->due_ns)
		trigger_expire(thread, round->now);
	if (!thread->interrupted)
		wake_by(round, trigger->due_ns);
}

static void tend_spaces(struct burst *burst, struct round *round)
{
	struct thread *thread;
	struct space *space;

	for_each_space(space, burst) {
		if (is_leaving(space) && release_advance(space, round->now)) {
			round->releasing = true;
			wake_by(round, round->now + RELEASE_INTERVAL_NS);
		}
		for_each_thread_in(thread, space)
			tend_thread(thread, round);
	}
}

static void flush_threads(struct burst *burst)
{
	struct thread *thread;
	struct space *space;

	for_each_thread(thread, space, burst)
		thread_flush(thread);
}

/* Returns how many it handled. With nothing left to trace, the recording ends. */
static int handle_stops(struct burst *burst)
{
	struct stop stop;
	int count;

	for (count = 0; count < STOPS_PER_ROUND; count++) {
		if (!ptrace_peek_stop(0, &stop)) {
			burst->stopping = true;
			break;
		}
		if (!stop.tid)
			break;
		stop_handle(burst, &stop);
	}
	return count;
}

/* Service threads get the lock only here. */
static void rest_until(struct burst *burst, uint64_t deadline_ns)
{
	pthread_mutex_unlock(&burst->lock);
	ptrace_sleep(deadline_ns);
	__atomic_store_n(&burst->tracer_waits, 1, __ATOMIC_RELAXED);
	pthread_mutex_lock(&burst->lock);
	__atomic_store_n(&burst->tracer_waits, 0, __ATOMIC_RELAXED);
}

void tracer_run(struct burst *burst)
{
	uint64_t flush_ns = now_ns() + FLUSH_INTERVAL_NS;

	pthread_mutex_lock(&burst->lock);
	for (;;) {
		bool busy = handle_stops(burst) == STOPS_PER_ROUND;
		struct round round = { .now = now_ns(), .next_ns = NEVER };

		if (round.now >= flush_ns) {
			flush_threads(burst);
			flush_ns = round.now + FLUSH_INTERVAL_NS;
		}
		wake_by(&round, busy ? round.now : flush_ns);
		tend_spaces(burst, &round);
		if (burst->stopping && !round.releasing && !handle_stops(burst))
			break;
		if (!burst->stopping || round.releasing)
			rest_until(burst, round.next_ns);
	}
	pthread_mutex_unlock(&burst->lock);
}
