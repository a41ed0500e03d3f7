/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's memory, sleep and times, through /proc. */
#ifndef BURST_PROC_H
#define BURST_PROC_H

#include "record/proc.h"

/* Where a thread sleeps. */
struct proc_sleep {
	long syscall; /* -1 outside any */
	uint64_t args[6];
	uint64_t pc;
};

/* From a memory file; false unless all of it could be read. */
bool proc_read(int fd, uint64_t address, void *buffer, size_t size);
bool proc_write(int fd, uint64_t address, const void *buffer, size_t size);

/* False if the thread is running, or gone. */
bool proc_sleep(pid_t tid, struct proc_sleep *sleep);
/* User and system time, in nanoseconds but only as fine as the tick. */
bool proc_times(pid_t tid, uint64_t *user_ns, uint64_t *system_ns);
uint64_t proc_cpu_ns(pid_t tid);

#endif
