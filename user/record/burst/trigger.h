/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stops a native thread when its next window is due, without breaking into one
 * of its system calls. In order of preference:
 *
 *   watch  The thread stops at each system call, so the tracer knows when an
 *          interrupt is harmless. Too costly where those are frequent.
 *   perf   A task-clock event sends a signal that is ignored by default, and
 *          only in user mode. The tracer swallows it.
 *   timer  The same from a CPU-time timer in the target, where perf is denied.
 *   poll   An interrupt if the thread is running, for one that blocks or catches
 *          those signals. It can hit a system call: see repair.h.
 */
#ifndef BURST_TRIGGER_H
#define BURST_TRIGGER_H

#include <signal.h>

#include "record/burst/inject.h"

void trigger_init(struct trigger *trigger);
/* For the first stop of a thread that was just attached. */
void trigger_attach(struct thread *thread);
/* For a stopped thread that is in native code. */
void trigger_arm(struct thread *thread, uint64_t period_ns);
/* For one that has fired while the last window is still open. */
void trigger_postpone(struct thread *thread, uint64_t period_ns);
/* What follows a fork is worth seeing, such as a debugger taking its child. */
void trigger_watch_awhile(struct thread *thread);
/* Returns true if watching has just become too costly. */
bool trigger_charge_syscall(struct thread *thread, double calls);
/* The tracer's part, once the thread's due_ns has come. */
void trigger_expire(struct thread *thread, uint64_t now);
bool trigger_sent(const struct thread *thread, const siginfo_t *info);

/* Makes a signal come soon, if that is this thread's trigger. */
bool trigger_hurry(struct thread *thread);
/* Takes what triggers have left in the process out, through a stopped thread. */
void trigger_clean_up(struct thread *thread);
/* For a thread that will not stop again: another one cleans up after it. */
void trigger_abandon(struct thread *thread);

#endif
