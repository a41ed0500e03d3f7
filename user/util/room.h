/* SPDX-License-Identifier: GPL-2.0 */
/* How much of the machine this process may use. */
#ifndef UTIL_ROOM_H
#define UTIL_ROOM_H

#include <stdint.h>

/* What the host and the process's control groups leave, for all ranks. */
uint64_t memory_of_host(void);
/* What the process's own limits leave. */
uint64_t memory_of_process(void);
/* The size of one last-level cache, or 0. */
uint64_t memory_of_cache(void);
/* Those that it may run on, or fewer if its control groups ration their time. */
uint64_t cpus_of_process(void);

/* Each is UINT64_MAX where nothing sets it. */
struct group_limits {
	uint64_t memory;
	uint64_t cpus; /* rounded up */
};

/* @list is as /proc/self/cgroup, and @root as /sys/fs/cgroup. */
struct group_limits group_limits_of(const char *list, const char *root);

#endif
