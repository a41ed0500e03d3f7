// SPDX-License-Identifier: GPL-2.0
#include "record/burst/context.h"
#include "record/burst/meter.h"
#include "record/burst/plan.h"
#include "record/burst/ptrace.h"
#include "record/burst/region.h"
#include "record/burst/release.h"
#include "record/burst/repair.h"
#include "record/burst/resume.h"
#include "record/burst/roi.h"
#include "record/burst/rseq.h"
#include "record/burst/scan.h"
#include "record/burst/space.h"
#include "record/burst/translate.h"
#include "record/burst/trigger.h"
#include "record/burst/unseen.h"
#include "util/clock.h"

/* How soon a thread that could not be counted is tried again. */
#define RETRY_MIN_NS (200 * NS_PER_US)
#define RETRY_MAX_NS (10 * NS_PER_MS)

void resume_as_is(struct thread *thread, int signal)
{
	struct space *space = thread->space;
	/* In the cache, the runtime reports the system calls that matter. */
	bool reports = thread->plan.active && !is_timed(space->burst);
	bool watch = !reports && !space->dormant &&
		     (thread->trigger.kind == TRIGGER_WATCH ||
		      thread->timeout_ns != NEVER ||
		      (thread->in_cache && !thread->plan.active &&
		       thread->slot->place == PLACE_SYSCALL));

	if (!watch && !reports) {
		space->blind = true;
		thread->syscall_ns = 0;
	}
	ptrace_resume(thread, watch, signal);
}

/* Readies the thread's way into the cache, or says what blocks it. */
static enum mst_cause prepare(struct thread *thread)
{
	struct space *space = thread->space;
	enum mst_cause barrier;

	if (!space_inspect(thread))
		return space->refusal;
	if (thread->regs.eflags & TRAP_FLAG)
		return MST_CAUSE_DEBUGGER;
	if (rseq_holds_thread(&space->image, thread->tid, &thread->regs))
		return MST_CAUSE_RSEQ;
	if (!space_equip(thread))
		return MST_CAUSE_NO_ROOM;
	if (!region_may_set_gs(thread))
		return MST_CAUSE_GS;
	if (!cache_has_room(&space->cache))
		space_flush(space);
	barrier = scan_barrier(&space->image, thread->regs.rip);
	/* Code that was translated before a sequence was known may run into it. */
	if (space->image.sequences_changed) {
		space->image.sequences_changed = false;
		context_recall_all(space, MST_CAUSE_RSEQ);
		cache_clear(&space->cache);
	}
	return barrier;
}

static void enter(struct thread *thread)
{
	struct space *space = thread->space;

	plan_make(thread);
	thread->slot->target =
		translate(&space->cache, &space->image, plan_tier(thread),
			  thread->regs.rip, false);
	context_enter(thread, runtime_answered);
}

static void continue_counted(struct thread *thread)
{
	struct trigger *trigger = &thread->trigger;
	enum mst_cause barrier;
	uint64_t retry_ns;

	roi_take_mark(thread);
	/* Its next instruction is a system call, and we stop after that. */
	if (thread->passes_syscall || regs_will_restart(&thread->regs)) {
		trigger_arm(thread, RETRY_MAX_NS);
		return;
	}
	barrier = prepare(thread);
	if (!barrier) {
		unseen_end(thread);
		trigger_arm(thread, 0);
		trigger->due_ns = NEVER;
		enter(thread);
		return;
	}
	unseen_begin(thread, barrier);
	retry_ns = 2 * trigger->period_ns + RETRY_MIN_NS;
	trigger_arm(thread, retry_ns < RETRY_MAX_NS ? retry_ns : RETRY_MAX_NS);
}

/* Returns true if the thread should enter the cache for a window. */
static bool open_window(struct thread *thread)
{
	struct burst *burst = burst_of(thread);
	enum mst_cause barrier;
	uint64_t elapsed_ns;

	/* The slowest part goes on while the target runs: hold back instead. */
	if (sink_is_congested(burst->sink)) {
		sampler_send(&thread->sampler, (struct mst_event){
						       .type = MST_EVENT_LOSS,
						       .loss.windows = 1,
					       });
		return false;
	}
	elapsed_ns = meter_elapsed(thread);
	barrier = prepare(thread);
	meter_open_window(thread, elapsed_ns);
	if (barrier) {
		thread->meter.age_ns += elapsed_ns;
		unseen_add(thread, barrier, elapsed_ns);
	}
	return !barrier;
}

static void continue_timed(struct thread *thread, bool due)
{
	bool opens =
		due && !regs_will_restart(&thread->regs) && open_window(thread);

	if (due || thread->trigger.due_ns == NEVER) {
		/* A signal is chosen by how the thread treats signals now. */
		thread->inspected &= thread->trigger.credit > 0 || opens;
		if (opens || space_inspect(thread))
			trigger_arm(thread, meter_next_period(thread));
	}
	if (opens)
		enter(thread);
}

/* If a signal has ended its system call, the next stop tells which. */
static bool awaits_repair(const struct thread *thread)
{
	struct proc_status status;

	return repair_may_apply(thread) && proc_status(thread->tid, &status) &&
	       (status.pending | status.shared_pending) & ~status.blocked;
}

void resume_thread(struct thread *thread, bool due)
{
	struct space *space = thread->space;

	if (!is_leaving(space) && !space->dormant) {
		if (is_timed(space->burst))
			continue_timed(thread, due);
		else
			continue_counted(thread);
	}
	if (is_leaving(space) && !thread->in_cache && !awaits_repair(thread))
		release_thread(thread);
	else
		resume_as_is(thread, 0);
}
