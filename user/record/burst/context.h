/* SPDX-License-Identifier: GPL-2.0 */
/* Moves a stopped thread into the cache, and out of it from any instruction. */
#ifndef BURST_CONTEXT_H
#define BURST_CONTEXT_H

#include "record/burst/burst.h"

/* Saves the thread's state in its slot, and points it at @label. */
void context_enter(struct thread *thread, const uint8_t *label);
/* Makes the thread's registers native ones, and closes its plan. */
void context_evict(struct thread *thread, enum mst_cause why);
bool context_is_inside(const struct thread *thread);
/* Whether the runtime is reading the program's stack. */
bool context_is_walking(const struct thread *thread);

/*
 * Afterwards no thread is in translated code, and none gets there without the
 * collector. Those that were running are left stopped, for the tracer to find.
 */
void context_recall_all(struct space *space, enum mst_cause why);

/* Stops one thread wherever it is, even in a system call, and evicts it. */
void context_recall(struct thread *thread, enum mst_cause why);

#endif
