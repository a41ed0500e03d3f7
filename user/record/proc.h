/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc tells of processes, their threads and their mappings. */
#ifndef RECORD_PROC_H
#define RECORD_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct proc_status {
	char name[16];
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

/* Process or thread ids. All zero is an empty list; the caller frees @ids. */
struct proc_ids {
	pid_t *ids;
	size_t count;
	size_t capacity;
};

int proc_open(pid_t tid, const char *name, int flags);
/* The start of a small file, ended with a NUL. False if it is empty. */
bool proc_read_line(pid_t tid, const char *name, char *line, size_t size);
bool proc_status(pid_t tid, struct proc_status *status);
/* A number from the stat file; @field counts from 1, as in proc(5). */
bool proc_stat_field(pid_t tid, int field, uint64_t *value);

void proc_ids_add(struct proc_ids *list, pid_t id);
/* These add to @list. */
void proc_list_processes(struct proc_ids *list);
void proc_list_threads(pid_t pid, struct proc_ids *list);
/*
 * The main thread may have ended, and left the others running. Returns one that
 * lives, or 0.
 */
pid_t proc_living_thread(pid_t pid, struct proc_status *status);

/* Replaces @text with the whole content of @fd. */
bool proc_read_text(int fd, struct proc_text *text);
/* Parses the line of a maps file at *@cursor in place, and moves past it. */
bool proc_next_mapping(char **cursor, struct proc_mapping *mapping);

#endif
