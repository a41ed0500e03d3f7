/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc tells of a thread. */
#ifndef BURST_PROC_H
#define BURST_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct proc_status {
	char state;
	pid_t pid; /* of the thread's process */
	pid_t parent;
	pid_t tracer;
	uid_t uid; /* effective */
	bool has_memory; /* kernel threads and zombies have none */
	bool locks_memory;
	bool shadow_stack;
	unsigned int seccomp_filters;
	uint64_t pending; /* SIGNAL_BIT()s, for this thread alone */
	uint64_t shared_pending;
	uint64_t blocked;
	uint64_t ignored;
	uint64_t caught;
};

struct proc_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint32_t protection; /* enum mst_protection */
	dev_t device;
	ino_t inode;
	const char *path;
};

struct proc_text {
	char *text;
	size_t length;
	size_t capacity;
};

/* Where a thread sleeps. */
struct proc_sleep {
	long syscall; /* -1 outside any */
	uint64_t args[6];
	uint64_t pc;
};

int proc_open(pid_t tid, const char *name, int flags);
/* From a memory file; false unless all of it could be read. */
bool proc_read(int fd, uint64_t address, void *buffer, size_t size);
bool proc_write(int fd, uint64_t address, const void *buffer, size_t size);

bool proc_status(pid_t tid, struct proc_status *status);
/* False if the thread is running, or gone. */
bool proc_sleep(pid_t tid, struct proc_sleep *sleep);
/* User and system time, in nanoseconds but only as fine as the tick. */
bool proc_times(pid_t tid, uint64_t *user_ns, uint64_t *system_ns);
uint64_t proc_cpu_ns(pid_t tid);

/* Replaces @text with the whole content of @fd. */
bool proc_read_text(int fd, struct proc_text *text);
/* Parses the line of a maps file at *@cursor in place, and moves past it. */
bool proc_next_mapping(char **cursor, struct proc_mapping *mapping);

#endif
