// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "record/burst/proc.h"
#include "util/alloc.h"
#include "util/clock.h"

bool proc_read(int fd, uint64_t address, void *buffer, size_t size)
{
	return pread(fd, buffer, size, (off_t)address) == (ssize_t)size;
}

bool proc_write(int fd, uint64_t address, const void *buffer, size_t size)
{
	return pwrite(fd, buffer, size, (off_t)address) == (ssize_t)size;
}

bool proc_sleep(pid_t tid, struct proc_sleep *sleep)
{
	char line[256], *cursor;

	if (!proc_read_line(tid, "syscall", line, sizeof(line)) ||
	    line[0] == 'r')
		return false;
	*sleep = (struct proc_sleep){ .syscall = strtol(line, &cursor, 10) };
	for (size_t i = 0; sleep->syscall >= 0 && i < ARRAY_SIZE(sleep->args);
	     i++)
		sleep->args[i] = strtoull(cursor, &cursor, 16);
	strtoull(cursor, &cursor, 16); /* the stack pointer */
	sleep->pc = strtoull(cursor, NULL, 16);
	return true;
}

bool proc_times(pid_t tid, uint64_t *user_ns, uint64_t *system_ns)
{
	const int user_field = 14, system_field = 15;
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK), user, system;

	if (!proc_stat_field(tid, user_field, &user) ||
	    !proc_stat_field(tid, system_field, &system))
		return false;
	*user_ns = user * tick_ns;
	*system_ns = system * tick_ns;
	return true;
}

uint64_t proc_cpu_ns(pid_t tid)
{
	uint64_t user_ns, system_ns, exact = 0;
	char line[96];

	if (proc_read_line(tid, "schedstat", line, sizeof(line)))
		exact = strtoull(line, NULL, 10);
	if (exact || !proc_times(tid, &user_ns, &system_ns))
		return exact;
	return user_ns + system_ns;
}
