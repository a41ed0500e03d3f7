/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of windows. The writer's is in source.h. */
#ifndef MEMSAMP_WINDOW_H
#define MEMSAMP_WINDOW_H

#include "session.h"

/* Whether the CPU's ring is full enough to wake its reader. */
bool memsamp_ring_is_due(const struct memsamp_cpu *cpu);

#endif
