/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the sink what a space allocates and gives back. */
#ifndef BURST_HEAP_H
#define BURST_HEAP_H

#include "record/burst/burst.h"

/*
 * Hands over the calls that the threads of a space have reported, in order of
 * time and each at its place in its thread's log. Takes all of @thread's.
 */
void heap_take_calls(struct thread *thread);

void heap_note_fork(const struct space *child, const struct space *parent);
/* The thread is about to run natively, where its calls go unseen. */
void heap_note_loss(struct thread *thread);

/* Memory that a call takes away must be measured while the thread waits. */
void heap_before_syscall(struct thread *thread, int number,
			 const uint64_t args[4]);
/* The same, from the registers of a thread at the call's entry. */
void heap_before_native_syscall(struct thread *thread);

#endif
