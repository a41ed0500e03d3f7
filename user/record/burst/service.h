/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Answers the threads of an address space through futexes, which is cheaper
 * than a ptrace stop. What it cannot answer, it escalates to the tracer.
 */
#ifndef BURST_SERVICE_H
#define BURST_SERVICE_H

#include "record/burst/burst.h"

bool service_start(struct space *space);
/* Drops the lock for a moment. Threads that ask afterwards go native. */
void service_stop(struct space *space);
/* Does nothing unless the thread is asking. */
void service_answer(struct thread *thread);

#endif
