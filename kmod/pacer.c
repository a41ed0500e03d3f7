// SPDX-License-Identifier: GPL-2.0
#include "compat.h"
#include "pacer.h"

#define PACER_MODE HRTIMER_MODE_ABS_PINNED_HARD

void memsamp_pacer_pause(struct memsamp_pacer *pacer)
{
	if (pacer->running)
		pacer->elapsed_ns += ktime_get_ns() - pacer->resumed_ns;
	pacer->running = false;
}

/*
 * Pauses only move the deadline away, so a timer that is already set can stay:
 * setting it at every context switch would cost more than its early call.
 */
void memsamp_pacer_resume(struct memsamp_pacer *pacer)
{
	u64 left_ns = pacer->delay_ns - min(pacer->elapsed_ns, pacer->delay_ns);
	ktime_t due;

	if (pacer->running)
		return;
	pacer->running = true;
	pacer->resumed_ns = ktime_get_ns();
	due = ns_to_ktime(pacer->resumed_ns + left_ns);
	if (!hrtimer_is_queued(&pacer->timer) ||
	    ktime_after(hrtimer_get_expires(&pacer->timer), due))
		hrtimer_start(&pacer->timer, due, PACER_MODE);
}

static enum hrtimer_restart pacer_tick(struct hrtimer *timer)
{
	struct memsamp_pacer *pacer =
		container_of(timer, typeof(*pacer), timer);

	if (!pacer->running)
		return HRTIMER_NORESTART;
	memsamp_pacer_pause(pacer);
	if (pacer->elapsed_ns < pacer->delay_ns)
		memsamp_pacer_resume(pacer);
	else
		pacer->expire(pacer, pacer->elapsed_ns);
	return HRTIMER_NORESTART;
}

void memsamp_pacer_init(struct memsamp_pacer *pacer,
			void (*expire)(struct memsamp_pacer *, u64))
{
	*pacer = (struct memsamp_pacer){ .expire = expire };
	hrtimer_setup(&pacer->timer, pacer_tick, CLOCK_MONOTONIC, PACER_MODE);
}

void memsamp_pacer_set(struct memsamp_pacer *pacer, u64 delay_ns)
{
	pacer->running = false;
	pacer->elapsed_ns = 0;
	pacer->delay_ns = delay_ns;
}

void memsamp_pacer_cancel(struct memsamp_pacer *pacer)
{
	memsamp_pacer_pause(pacer);
	hrtimer_cancel(&pacer->timer);
}
