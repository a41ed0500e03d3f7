/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BURST_SEIZE_H
#define BURST_SEIZE_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Traces @tid and what it goes on to create. Fails with EDEADLK if its process
 * is in an exec, which waits for us to handle the stops of its other threads.
 */
bool ptrace_seize(pid_t tid);

#endif
