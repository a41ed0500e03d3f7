// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/syscall.h>

#include "record/burst/context.h"
#include "record/burst/hazard.h"
#include "record/burst/heap.h"
#include "record/burst/inject.h"
#include "record/burst/meter.h"
#include "record/burst/plan.h"
#include "record/burst/repair.h"
#include "record/burst/resume.h"
#include "record/burst/service.h"
#include "record/burst/space.h"
#include "record/burst/stop.h"
#include "record/burst/storm.h"
#include "record/burst/thread.h"
#include "record/burst/trigger.h"
#include "record/burst/unseen.h"
#include "util/clock.h"

/* A miss costs a watched thread two stops too, but misses die down. */
#define RUNTIME_CALL_COST 0.5

static bool is_in_window(const struct thread *thread)
{
	return is_timed(burst_of(thread)) && thread->plan.active &&
	       !is_leaving(thread->space) && context_is_inside(thread);
}

/* At a stop that the program would not have had. */
static void go_on(struct thread *thread, bool due, bool disturbed)
{
	if (is_in_window(thread)) {
		if (due)
			trigger_postpone(thread, meter_next_period(thread));
		resume_as_is(thread, 0);
		return;
	}
	context_evict(thread, MST_CAUSE_STOP);
	if (disturbed && repair_syscall(thread))
		resume_as_is(thread, 0);
	else
		resume_thread(thread, due);
}

static bool program_ignores(const struct thread *thread, int signal)
{
	const uint64_t by_default = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) |
				    SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);
	struct proc_status status;

	return proc_status(thread->tid, &status) &&
	       (status.ignored | (by_default & ~status.caught)) &
		       SIGNAL_BIT(signal);
}

/* A fault that names an instruction must name the native one. */
static void evict_for_signal(struct thread *thread, siginfo_t *info)
{
	uint64_t pc = thread->regs.rip;

	context_evict(thread, MST_CAUSE_SIGNAL);
	if (pc == thread->regs.rip || info->si_code <= 0 ||
	    (uintptr_t)info->si_addr != pc ||
	    (info->si_signo != SIGILL && info->si_signo != SIGFPE &&
	     info->si_signo != SIGTRAP))
		return;
	info->si_addr = (void *)thread->regs.rip;
	ptrace(PTRACE_SETSIGINFO, thread->tid, NULL, info);
}

static void on_signal(struct thread *thread, int signal, bool interrupted)
{
	siginfo_t info = { 0 };

	ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info);
	if (trigger_sent(thread, &info)) {
		go_on(thread, true, true);
		return;
	}
	/* The program's unwind tables have led us astray: the fault is ours. */
	if ((signal == SIGSEGV || signal == SIGBUS) && info.si_code > 0 &&
	    context_is_walking(thread)) {
		context_evict(thread, MST_CAUSE_SIGNAL);
		thread->space->walker.are_unreliable = true;
		space_flush(thread->space);
		resume_thread(thread, false);
		return;
	}
	evict_for_signal(thread, &info);
	thread->passes_syscall = false;
	if (repair_may_apply(thread) && program_ignores(thread, signal)) {
		go_on(thread, false, true);
		return;
	}
	if (!regs_will_restart(&thread->regs))
		thread->timeout_ns = NEVER;
	if (storm_note_signal(thread, &info))
		space_refuse(thread->space, MST_CAUSE_SIGNAL);
	/* This stops it again before the first instruction of its handler. */
	if (interrupted || !is_timed(burst_of(thread)) ||
	    is_leaving(thread->space))
		ptrace_call(PTRACE_INTERRUPT, thread->tid, 0, 0);
	resume_as_is(thread, signal);
}

/* Keeps a thread just before its system call until the recording has ended. */
static void hold(struct thread *thread)
{
	burst_of(thread)->stopping = true;
	thread->parked = true;
	unseen_warn(thread->space, MST_CAUSE_DEBUGGER);
	unseen_add(thread, MST_CAUSE_DEBUGGER, 0);
	ptrace_consume_stop(thread->tid);
}

/* The thread's system call has been put off, so that we can get out of its way. */
static void make_way(struct thread *thread, enum hazard hazard)
{
	struct space *space = thread->space;
	bool alone = !space->threads->next;

	if (hazard == HAZARD_TRACES_OTHERS ||
	    (hazard == HAZARD_TRACES_SELF && !alone)) {
		hold(thread);
		return;
	}
	space_vacate(space);
	if (hazard == HAZARD_LIMIT) {
		space_flush(space);
		thread->passes_syscall = true;
		if (!space_unmap(thread))
			space_refuse(space, MST_CAUSE_NO_ROOM);
	} else if (hazard == HAZARD_TRACES_SELF) {
		space_refuse(space, MST_CAUSE_DEBUGGER);
	} else {
		space_refuse(space, hazard == HAZARD_SECCOMP ?
					    MST_CAUSE_SECCOMP :
					    MST_CAUSE_NO_ROOM);
	}
	resume_thread(thread, false);
}

static void detach_for_exec(struct thread *thread)
{
	unseen_warn(thread->space, MST_CAUSE_SETUID);
	unseen_add(thread, MST_CAUSE_SETUID, 0);
	ptrace_call(PTRACE_DETACH, thread->tid, 0, 0);
	thread_destroy(thread, MST_CAUSE_EXIT);
}

static bool must_make_way(const struct thread *thread, enum hazard hazard)
{
	if (hazard == HAZARD_LIMIT)
		return thread->space->region.header;
	return hazard > HAZARD_LIMIT;
}

/* It is stopped anyway, so its call need not wake the service thread. */
static void answer_directly(struct thread *thread)
{
	uint64_t doorbell = thread->space->region.address + HEADER_DOORBELL;

	service_answer(thread);
	if (thread->regs.orig_rax == SYS_futex &&
	    thread->regs.rdi == doorbell) {
		thread->regs.rdi = thread->slot_address + SLOT_ASKING;
		thread->regs_changed = true;
	}
}

static void on_syscall_entry(struct thread *thread, bool interrupted)
{
	enum hazard hazard;

	thread->in_syscall = true;
	thread->syscall_ns = now_ns();
	if (context_is_inside(thread)) {
		answer_directly(thread);
		thread->interrupted = interrupted && !thread->plan.active;
		resume_as_is(thread, 0);
		return;
	}
	context_evict(thread, MST_CAUSE_SYSCALL);
	thread->passes_syscall = false;
	hazard = hazard_at_entry(thread);
	if (hazard == HAZARD_SETUID) {
		detach_for_exec(thread);
	} else if (must_make_way(thread, hazard) &&
		   inject_postpone_syscall(thread)) {
		make_way(thread, hazard);
	} else if (interrupted && inject_postpone_syscall(thread)) {
		/* Our interrupt is still pending, and would end the call. */
		thread->trigger.due_ns = NEVER;
		resume_thread(thread, false);
	} else {
		heap_before_native_syscall(thread);
		thread->remaps = hazard == HAZARD_REMAP;
		thread->inspected &= hazard <= HAZARD_REMAP;
		thread->interrupted = interrupted;
		resume_as_is(thread, 0);
	}
}

static void on_syscall_exit(struct thread *thread, bool interrupted)
{
	struct trigger *trigger = &thread->trigger;
	bool in_window = is_in_window(thread);
	bool finishing = !in_window && context_is_inside(thread);

	thread->in_syscall = false;
	if (thread->remaps)
		space_refresh(thread->space);
	thread->remaps = false;
	if ((long)thread->regs.rax != -EINTR)
		thread->timeout_ns = NEVER;
	/* Only time in user mode brings the next window nearer. */
	if (trigger->due_ns != NEVER && thread->syscall_ns && !in_window)
		trigger->due_ns += now_ns() - thread->syscall_ns;
	if (trigger_charge_syscall(thread, in_window ? RUNTIME_CALL_COST : 1) &&
	    !in_window)
		trigger->due_ns = NEVER;
	go_on(thread, false, interrupted || finishing);
}

static void on_group_stop(struct thread *thread)
{
	context_evict(thread, MST_CAUSE_SIGNAL);
	/* Being stopped ends such calls without us too. */
	if (repair_may_apply(thread)) {
		thread->regs.orig_rax = NO_SYSCALL;
		thread->regs_changed = true;
		ptrace_store_regs(thread);
	}
	if (is_leaving(thread->space)) {
		resume_thread(thread, false);
		return;
	}
	thread->parked = true;
	thread->parked_ns = now_ns();
	ptrace_call(PTRACE_LISTEN, thread->tid, 0, 0);
}

static bool is_last_alive(const struct thread *thread)
{
	const struct thread *other;

	for_each_thread_in(other, thread->space)
		if (other != thread && !other->exited)
			return false;
	return true;
}

static void on_thread_exit(struct thread *thread)
{
	context_evict(thread, MST_CAUSE_EXIT);
	if (is_last_alive(thread) && !thread->space->release_ns)
		space_report_mappings(thread->space);
	thread_finish(thread, MST_CAUSE_EXIT);
	ptrace_resume(thread, false, 0);
}

/*
 * The clock also runs while a watched thread waits for a processor after a
 * system call. Windows that opened there would favour the code after calls.
 */
static bool is_still_at_syscall(const struct thread *thread)
{
	return is_timed(burst_of(thread)) &&
	       thread->trigger.kind == TRIGGER_WATCH &&
	       regs_show_syscall(&thread->regs) && !is_in_window(thread);
}

static void on_interrupt(struct thread *thread, bool interrupted)
{
	/* An interrupt can outlast the stop that seemed to answer it. */
	bool due = interrupted && now_ns() >= thread->trigger.due_ns;
	uint64_t delay_ns;

	if (due && is_still_at_syscall(thread) &&
	    meter_draw_again(thread, &delay_ns)) {
		trigger_postpone(thread, delay_ns);
		due = false;
	}
	go_on(thread, due, true);
}

static void dispatch(struct thread *thread, const struct stop *stop)
{
	bool interrupted = thread->interrupted;

	thread->interrupted = false;
	/* Time in a group stop does not bring the next window nearer. */
	if (thread->parked && thread->trigger.due_ns != NEVER)
		thread->trigger.due_ns += now_ns() - thread->parked_ns;
	thread->parked = false;
	if (stop->signal == STOP_SYSCALL && thread->in_syscall) {
		on_syscall_exit(thread, interrupted);
	} else if (stop->signal == STOP_SYSCALL) {
		on_syscall_entry(thread, interrupted);
	} else if (!stop->event) {
		on_signal(thread, stop->signal, interrupted);
	} else if (stop->event == PTRACE_EVENT_EXIT) {
		on_thread_exit(thread);
	} else if (stop->event != PTRACE_EVENT_STOP) {
		/* In fork, clone or exec. */
		thread->in_syscall = true;
		if (stop->event != PTRACE_EVENT_CLONE)
			trigger_watch_awhile(thread);
		resume_as_is(thread, 0);
	} else if (stop->signal != SIGTRAP) {
		on_group_stop(thread);
	} else {
		on_interrupt(thread, interrupted);
	}
}

void stop_handle(struct burst *burst, const struct stop *stop)
{
	struct thread *thread = thread_find(burst, stop->tid);
	uint64_t began_ns = now_ns();
	bool logging;

	if (stop->gone) {
		ptrace_consume_stop(stop->tid);
		if (thread)
			thread_destroy(thread, MST_CAUSE_EXIT);
		burst->stopping |= burst->request.launched &&
				   stop->tid == burst->request.pid;
		return;
	}
	if (stop->event == PTRACE_EVENT_EXEC) {
		/* After an exec by another thread, ptrace insists on a real wait. */
		ptrace_consume_stop(stop->tid);
		thread = thread_after_exec(burst, stop->tid);
	} else if (!thread) {
		thread = thread_adopt(burst, stop->tid);
	}
	if (!ptrace_load_regs(thread))
		return;
	thread->was_stopped = true;
	/* The time that it takes to log a window is counted as a whole. */
	logging = is_in_window(thread) && plan_tier(thread) == TIER_LOG;
	dispatch(thread, stop);
	if (!logging)
		burst->stats.stall_ns += now_ns() - began_ns;
}
