/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The legs that a thread runs by itself before it needs the collector again,
 * and the accounts of what it did in them.
 *
 *   counted:  count to just before the window, log it, ask
 *   timed:    log the window, count to warm up, count to measure, go native
 */
#ifndef BURST_PLAN_H
#define BURST_PLAN_H

#include "record/burst/burst.h"

/* The thread must be stopped or asking, and accounted for. */
void plan_make(struct thread *thread);
/* Takes in what the slot shows so far. It can be called at any time. */
void plan_account(struct thread *thread);
/* Accounts, and makes room for notes. The thread must be asking. */
void plan_take_notes(struct thread *thread);
/* Whether the thread has long been logging nothing but its path. */
bool plan_is_idle(const struct thread *thread);
/* Accounts for the last time, and ends a timed window. */
void plan_close(struct thread *thread, enum mst_cause end);

struct leg *plan_leg(const struct thread *thread);
/* Whether the thread has come to the end of the legs that run code. */
bool plan_is_spent(const struct thread *thread);
enum tier plan_tier(const struct thread *thread);

#endif
