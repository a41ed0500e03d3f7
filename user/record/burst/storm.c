// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/storm.h"
#include "util/clock.h"

#define SIGNALS_JUDGED 256
/* Slower ones may find a spin loop in the same place, but do not starve it. */
#define INTERVAL_MAX_NS (400 * NS_PER_US)

/* Those come only as fast as the thread gets on. */
static bool is_own_doing(const struct thread *thread, const siginfo_t *info)
{
	const uint64_t faults = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) |
				SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |
				SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS);

	return faults & SIGNAL_BIT(info->si_signo) ||
	       (int)thread->regs.orig_rax >= 0;
}

bool storm_note_signal(struct thread *thread, const siginfo_t *info)
{
	struct storm *storm = &thread->storm;
	bool starved;

	if (is_own_doing(thread, info))
		return false;
	if (!storm->signals++)
		storm->since_ns = now_ns();
	storm->repeats += !memcmp(&storm->regs, &thread->regs,
				  offsetof(struct user_regs_struct, cs));
	storm->regs = thread->regs;
	if (storm->signals < SIGNALS_JUDGED)
		return false;
	starved = storm->repeats > SIGNALS_JUDGED * 3 / 4 &&
		  now_ns() - storm->since_ns < SIGNALS_JUDGED * INTERVAL_MAX_NS;
	storm->signals = 0;
	storm->repeats = 0;
	return starved;
}
