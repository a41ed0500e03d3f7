/* SPDX-License-Identifier: GPL-2.0 */
/* The loop of the thread that makes every ptrace call. */
#ifndef BURST_TRACER_H
#define BURST_TRACER_H

#include "record/burst/burst.h"

/* Returns when the recording has ended, with no spaces left. */
void tracer_run(struct burst *burst);

#endif
