// SPDX-License-Identifier: GPL-2.0
#include "record/burst/context.h"
#include "record/burst/ptrace.h"
#include "record/burst/region.h"
#include "record/burst/release.h"
#include "record/burst/repair.h"
#include "record/burst/space.h"
#include "record/burst/thread.h"
#include "record/burst/trigger.h"
#include "util/clock.h"
#include "x86/insn.h"

/* How long to wait for a trigger's signal, and for any stop at all. */
#define SIGNAL_WAIT_NS (50 * NS_PER_MS)
#define STOP_WAIT_NS NS_PER_S

static void begin(struct space *space)
{
	if (space->release_ns)
		return;
	space->release_ns = now_ns();
	context_recall_all(space,
			   space->refusal ? space->refusal : MST_CAUSE_STOP);
	space_report_mappings(space);
}

/* Lets a later session unmap a region that this one could not. */
static void mark_if_vacated(struct space *space)
{
	if (space->region.header && space_is_vacant(space))
		space->region.header->vacated = true;
}

void release_thread(struct thread *thread)
{
	struct space *space = thread->space;
	struct region *region = &space->region;

	begin(space);
	if (thread->regs.gs_base &&
	    (thread->regs.gs_base == thread->slot_address ||
	     region_overlaps(region, thread->regs.gs_base, 1))) {
		thread->regs.gs_base = 0;
		thread->regs_changed = true;
	}
	if ((region->header || thread->trigger.signal ||
	     space->nr_orphan_timers) &&
	    space_inspect(thread)) {
		trigger_clean_up(thread);
		space_unmap(thread);
	}
	mark_if_vacated(space);
	/* This thread may go on to restrict all of them. */
	if (space->refusal == MST_CAUSE_SECCOMP)
		space_seal(space);
	thread_finish(thread, MST_CAUSE_STOP);
	ptrace_store_regs(thread);
	ptrace_call(PTRACE_DETACH, thread->tid, 0, 0);
	thread_destroy(thread, MST_CAUSE_STOP);
}

/* One that sleeps in the runtime could not be unwound if it were cancelled. */
static bool is_worth_waking(const struct thread *thread,
			    const struct proc_sleep *sleep)
{
	const struct cache *cache = &thread->space->cache;

	if (!cache_contains(cache, sleep->pc))
		return repair_is_perfect(thread->tid, sleep);
	return sleep->pc != cache_runtime(cache, runtime_finish) +
				    X86_SYSCALL_LENGTH &&
	       repair_is_possible(thread, sleep);
}

/* Returns true if a stop is to be expected. */
static bool coax(struct thread *thread, uint64_t waited_ns)
{
	struct proc_sleep sleep;

	if (thread->parked || thread->exited)
		return false;
	if (thread->interrupted)
		return true;
	if (thread->watched && !thread->in_syscall) {
		ptrace_interrupt(thread);
		return true;
	}
	if (!proc_sleep(thread->tid, &sleep)) {
		/* Nothing of ours is in this one. */
		if (!thread->was_stopped &&
		    thread->trigger.kind == TRIGGER_POLL &&
		    !thread->space->refusal)
			return false;
		if (!thread->watched &&
		    (waited_ns > SIGNAL_WAIT_NS || !trigger_hurry(thread)))
			ptrace_interrupt(thread);
		return true;
	}
	if (is_worth_waking(thread, &sleep)) {
		ptrace_interrupt(thread);
		return true;
	}
	/* It may be in a short sleep, or in a stop that we have not seen yet. */
	return waited_ns < SIGNAL_WAIT_NS;
}

bool release_advance(struct space *space, uint64_t now)
{
	struct thread *thread;
	bool waits = false;
	uint64_t waited_ns;

	begin(space);
	waited_ns = now > space->release_ns ? now - space->release_ns : 0;
	for_each_thread_in(thread, space)
		waits |= coax(thread, waited_ns);
	return waits && waited_ns < STOP_WAIT_NS;
}

void release_rest(struct space *space)
{
	bool last;

	mark_if_vacated(space);
	do {
		last = !space->threads->next;
		thread_destroy(space->threads, MST_CAUSE_STOP);
	} while (!last);
}
