/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A timer that counts only the time that targets spend on its CPU. A CPU without
 * a target gets no interrupts from it, bar one that was already set.
 *
 * Call it on that CPU, with interrupts off, and not from an NMI.
 */
#ifndef MEMSAMP_PACER_H
#define MEMSAMP_PACER_H

#include <linux/hrtimer.h>

struct memsamp_pacer {
	struct hrtimer timer;
	/* Called in the timer's interrupt, paused, with the time counted. */
	void (*expire)(struct memsamp_pacer *pacer, u64 elapsed_ns);
	bool running;
	u64 resumed_ns;
	u64 elapsed_ns;
	u64 delay_ns;
};

void memsamp_pacer_init(struct memsamp_pacer *pacer,
			void (*expire)(struct memsamp_pacer *, u64));
/* Pauses it, and counts afresh from the next resume. */
void memsamp_pacer_set(struct memsamp_pacer *pacer, u64 delay_ns);
void memsamp_pacer_resume(struct memsamp_pacer *pacer);
void memsamp_pacer_pause(struct memsamp_pacer *pacer);
/* Call before the CPU goes away or @pacer is freed. */
void memsamp_pacer_cancel(struct memsamp_pacer *pacer);

#endif
