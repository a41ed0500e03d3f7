/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each signal costs a traced thread some stops. If the next one comes before
 * they are over, the thread runs nothing but its handler, for ever.
 */
#ifndef BURST_STORM_H
#define BURST_STORM_H

#include <signal.h>

#include "record/burst/burst.h"

/* For a thread in native code. Returns true if it is caught like that. */
bool storm_note_signal(struct thread *thread, const siginfo_t *info);

#endif
