/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of the thread that makes every ptrace call. */
#ifndef BURST_TRACER_H
#define BURST_TRACER_H

#include "record/burst/burst.h"

/*
 * Returns when the recording has ended. The thread must then end at once: until
 * it does, ignored signals still disturb the tracees that were left asleep.
 */
void tracer_run(struct burst *burst);

#endif
