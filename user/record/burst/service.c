// SPDX-License-Identifier: GPL-2.0
#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/burst/hazard.h"
#include "record/burst/heap.h"
#include "record/burst/plan.h"
#include "record/burst/ptrace.h"
#include "record/burst/roi.h"
#include "record/burst/scan.h"
#include "record/burst/service.h"
#include "record/burst/translate.h"
#include "util/clock.h"

/* Measuring a window's speed is worth only so much translation. */
#define STRETCH_MISSES_MAX 2
#define NO_ANSWER 0
#define STACK_BYTES (1 << 20)

static void futex(uint32_t *word, int operation, uint32_t value)
{
	syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

static uint64_t translate_pc(struct thread *thread, bool indirect)
{
	struct space *space = thread->space;

	if (!cache_has_room(&space->cache))
		return NO_ANSWER;
	space->burst->stats.misses++;
	return translate(&space->cache, &space->image, plan_tier(thread),
			 thread->slot->pc, indirect);
}

static uint64_t replan(struct thread *thread)
{
	plan_account(thread);
	plan_make(thread);
	return translate_pc(thread, false);
}

static uint64_t make_room(struct thread *thread)
{
	plan_take_notes(thread);
	return plan_is_idle(thread) ? replan(thread) :
				      translate_pc(thread, false);
}

static uint64_t answer_timed(struct thread *thread, uint32_t reason)
{
	struct space *space = thread->space;
	uint64_t target = NO_ANSWER;

	if (!thread->plan.active)
		return cache_runtime(&space->cache, runtime_leave);
	if (reason == REASON_SPENT) {
		target = replan(thread);
	} else if (reason == REASON_FULL) {
		target = make_room(thread);
	} else if (reason == REASON_MISS || reason == REASON_TABLE_MISS) {
		bool logs = plan_tier(thread) != TIER_COUNT;

		if (!logs)
			plan_account(thread);
		if (logs || ++thread->meter.misses <= STRETCH_MISSES_MAX)
			target = translate_pc(thread,
					      reason == REASON_TABLE_MISS);
	}
	if (target)
		return target;
	thread->native_cause = scan_barrier(&space->image, thread->slot->pc);
	return cache_runtime(&space->cache, runtime_leave);
}

static uint64_t answer_syscall(struct thread *thread)
{
	const uint64_t *regs = thread->slot->regs;
	const uint64_t args[] = { regs[RDI], regs[RSI], regs[RDX], regs[R10] };

	if (hazard_needs_stop(thread->space, (int)regs[RAX], args)) {
		thread->passes_syscall = true;
		return NO_ANSWER;
	}
	heap_before_syscall(thread, (int)regs[RAX], args);
	return cache_runtime(&thread->space->cache, runtime_run_syscall);
}

static uint64_t learn_frame(struct thread *thread)
{
	struct space *space = thread->space;
	struct slot *slot = thread->slot;

	if (!cache_has_room(&space->cache))
		return NO_ANSWER;
	if (!walker_learn(&space->walker, &space->cache, &space->image,
			  slot->frame_parent, slot->frame_return))
		slot->call_sp = 0;
	return translate_pc(thread, false);
}

static uint64_t answer_counted(struct thread *thread, uint32_t reason)
{
	/* Only one that slept through its recall can still be asking. */
	if (is_leaving(thread->space))
		return cache_runtime(&thread->space->cache, runtime_leave);
	if (reason == REASON_MARK) {
		/* Other threads can only be switched by the tracer. */
		if (roi_mark_stops_others(thread))
			return NO_ANSWER;
		plan_close(thread, MST_CAUSE_GUARD);
		roi_take_mark(thread);
	}
	if (!thread->plan.active || plan_is_spent(thread))
		return replan(thread);
	if (reason == REASON_SYSCALL)
		return answer_syscall(thread);
	if (reason == REASON_FULL)
		return make_room(thread);
	if (reason == REASON_FRAME)
		return learn_frame(thread);
	if (reason == REASON_BARRIER)
		return NO_ANSWER;
	return translate_pc(thread, reason == REASON_TABLE_MISS);
}

void service_answer(struct thread *thread)
{
	struct burst *burst = burst_of(thread);
	struct slot *slot = thread->slot;
	uint64_t target;

	if (!thread->in_cache || thread->escalated ||
	    !__atomic_load_n(&slot->asking, __ATOMIC_ACQUIRE))
		return;
	target = is_timed(burst) ? answer_timed(thread, slot->reason) :
				   answer_counted(thread, slot->reason);
	if (target == NO_ANSWER) {
		thread->escalated = true;
		ptrace_wake(burst);
		return;
	}
	slot->target = target;
	__atomic_store_n(&slot->asking, 0, __ATOMIC_RELEASE);
	if (!pthread_equal(pthread_self(), burst->tracer))
		futex(&slot->asking, FUTEX_WAKE, 1);
}

struct startup {
	struct space *space;
	sem_t done;
};

/* Returns false when the service is to end. */
static bool answer_all(struct space *space)
{
	struct burst *burst = space->burst;
	struct thread *thread;
	bool goes_on;

	while (__atomic_load_n(&burst->tracer_waits, __ATOMIC_RELAXED))
		sched_yield();
	pthread_mutex_lock(&burst->lock);
	goes_on = !space->service_ends;
	if (goes_on)
		for_each_thread_in(thread, space)
			service_answer(thread);
	pthread_mutex_unlock(&burst->lock);
	return goes_on;
}

static void *serve(void *argument)
{
	struct startup *startup = argument;
	struct space *space = startup->space;
	struct header *header = space->region.header;
	/* The list is ours alone: only the word lies where the target writes. */
	struct robust_list_head head;
	struct robust_list entry = { &head.list };
	uint32_t rung;

	head = (struct robust_list_head){
		.list.next = &entry,
		.futex_offset = (char *)&header->alive - (char *)&entry,
	};
	if (!syscall(SYS_set_robust_list, &head, sizeof(head)))
		header->alive = gettid();
	sem_post(&startup->done);

	for (;;) {
		rung = __atomic_load_n(&header->doorbell, __ATOMIC_ACQUIRE);
		if (!answer_all(space))
			break;
		futex(&header->doorbell, FUTEX_WAIT, rung);
	}
	header->alive = 0;
	syscall(SYS_set_robust_list, NULL, sizeof(head));
	return NULL;
}

bool service_start(struct space *space)
{
	struct startup startup = { .space = space };
	pthread_attr_t attributes;
	int error;

	sem_init(&startup.done, 0, 0);
	space->service_ends = false;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	error = pthread_create(&space->service, &attributes, serve, &startup);
	pthread_attr_destroy(&attributes);
	if (error)
		return false;
	while (sem_wait(&startup.done))
		;
	return true;
}

void service_stop(struct space *space)
{
	struct header *header = space->region.header;

	space->service_ends = true;
	__atomic_add_fetch(&header->doorbell, 1, __ATOMIC_RELEASE);
	futex(&header->doorbell, FUTEX_WAKE, 1);
	pthread_mutex_unlock(&space->burst->lock);
	pthread_join(space->service, NULL);
	pthread_mutex_lock(&space->burst->lock);
}
