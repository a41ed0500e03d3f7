/* SPDX-License-Identifier: GPL-2.0 */
/* The system calls of a target that the collector must know of beforehand. */
#ifndef BURST_HAZARD_H
#define BURST_HAZARD_H

#include "record/burst/burst.h"

enum hazard {
	HAZARD_NONE,
	HAZARD_REMAP, /* may change executable mappings */
	HAZARD_RESTRICT, /* may change what the thread is allowed to do */
	HAZARD_LIMIT, /* the region must be smaller from here on */
	HAZARD_CLASH, /* the region must be gone */
	HAZARD_SECCOMP,
	HAZARD_SETUID,
	HAZARD_TRACES_SELF,
	HAZARD_TRACES_OTHERS,
};

/* Fills the runtime's table with a SYSCALL_* for each number. */
void hazard_sort_syscalls(uint8_t table[NR_SYSCALLS], bool timed);
/* Whether a call must be made natively, under the tracer's eyes. */
bool hazard_needs_stop(const struct space *space, int number,
		       const uint64_t args[4]);
/* For a thread that is stopped at the entry of a call. */
enum hazard hazard_at_entry(const struct thread *thread);
/* Whether running the file under ptrace would cost it its privileges. */
bool hazard_is_privileged(const char *path);

#endif
