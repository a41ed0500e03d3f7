/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under ptrace, an interrupt or even an ignored signal ends a blocking system
 * call. The kernel restarts most; this hides the rest from the program.
 */
#ifndef BURST_REPAIR_H
#define BURST_REPAIR_H

#include "record/burst/burst.h"

/* Whether an interrupt of this sleep can be hidden with no trace. */
bool repair_is_perfect(pid_t tid, const struct proc_sleep *sleep);
/* Whether it can be hidden even if the thread is detached right afterwards. */
bool repair_is_possible(const struct thread *thread,
			const struct proc_sleep *sleep);
/* Whether the stopped thread's last call ended as if a signal had come. */
bool repair_may_apply(const struct thread *thread);
/*
 * For such a call, when no signal that the program would see has come. Returns
 * true if it has sent the thread off to transfer the rest.
 */
bool repair_syscall(struct thread *thread);

#endif
