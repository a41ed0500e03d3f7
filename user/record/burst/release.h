/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets go of an address space, when the recording ends or the space is refused.
 * A thread that can be stopped harmlessly is cleaned up and detached. The others
 * are left asleep: the kernel detaches them, unnoticed, when the tracer ends.
 */
#ifndef BURST_RELEASE_H
#define BURST_RELEASE_H

#include "record/burst/burst.h"

/* Detaches and destroys a thread that is stopped in native code. */
void release_thread(struct thread *thread);
/* Works towards the stops. Returns true while there is one to wait for. */
bool release_advance(struct space *space, uint64_t now);
/* Destroys the space with the threads that are left. */
void release_rest(struct space *space);

#endif
