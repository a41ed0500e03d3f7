// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/ptrace.h"
#include "record/burst/storm.h"
#include "util/clock.h"

#define SIGNALS_JUDGED 256
/* Slower ones may find a spin loop in the same place, but do not starve it. */
#define INTERVAL_MAX_NS (400 * NS_PER_US)
/* A busy machine starves a thread for a while, and then it catches up. */
#define ROUNDS_STALLED_MAX 8

/* Those come only as fast as the thread gets on. */
static bool is_own_doing(const struct thread *thread, const siginfo_t *info)
{
	const uint64_t faults = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) |
				SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
				SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS);

	return faults & SIGNAL_BIT(info->si_signo) ||
	       regs_show_syscall(&thread->regs);
}

static bool is_starved(struct storm *storm, uint64_t cpu_ns)
{
	const uint64_t round_ns = SIGNALS_JUDGED * INTERVAL_MAX_NS;

	if (storm->repeats > SIGNALS_JUDGED * 3 / 4 &&
	    now_ns() - storm->since_ns < round_ns)
		return true;
	/* Where stops are slow, only CPU time tells a storm from a spin loop. */
	if (storm->repeats > SIGNALS_JUDGED * 15 / 16 &&
	    cpu_ns - storm->since_cpu_ns < round_ns)
		return ++storm->rounds_stalled >= ROUNDS_STALLED_MAX;
	storm->rounds_stalled = 0;
	return false;
}

bool storm_note_signal(struct thread *thread, const siginfo_t *info)
{
	struct storm *storm = &thread->storm;
	bool starved;

	if (is_own_doing(thread, info))
		return false;
	if (!storm->signals++) {
		storm->since_ns = now_ns();
		storm->since_cpu_ns = proc_cpu_ns(thread->tid);
	}
	storm->repeats += !memcmp(&storm->regs, &thread->regs,
				  offsetof(struct user_regs_struct, cs));
	storm->regs = thread->regs;
	if (storm->signals < SIGNALS_JUDGED)
		return false;
	starved = is_starved(storm, proc_cpu_ns(thread->tid));
	storm->signals = 0;
	storm->repeats = 0;
	return starved;
}
