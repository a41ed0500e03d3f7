/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Timed mode's arithmetic. A window stands for the CPU time since the last one,
 * at the speed of a counted stretch that follows it. That is an estimate.
 */
#ifndef BURST_METER_H
#define BURST_METER_H

#include "record/burst/burst.h"

void meter_init(struct thread *thread, bool from_birth);
/* The user CPU time since the last call. */
uint64_t meter_elapsed(struct thread *thread);
/* Chooses the length of the window that opens now, and the period after it. */
void meter_open_window(struct thread *thread, uint64_t elapsed_ns);
uint64_t meter_next_period(struct thread *thread);
/* For a window that is due at a bad place. Returns false if it must open now. */
bool meter_draw_again(struct thread *thread, uint64_t *delay_ns);
/* A stretch that ran without entering the runtime. */
void meter_note_stretch(struct thread *thread, int64_t accesses,
			uint64_t ticks);
void meter_close_window(struct thread *thread, enum mst_cause end);
/* How long the thread took to log a window. */
void meter_note_cost(struct thread *thread, uint64_t ns);
/* Adds time that no window stands for to the totals, at the mean speed. */
void meter_add_total(struct thread *thread, uint64_t elapsed_ns);

#endif
