// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <memsamp/model.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/burst/proc.h"
#include "util/alloc.h"
#include "util/clock.h"

int proc_open(pid_t tid, const char *name, int flags)
{
	char path[96];

	/* The task's own folder: /proc/TID sums some figures over threads. */
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return open(path, flags | O_CLOEXEC);
}

bool proc_read(int fd, uint64_t address, void *buffer, size_t size)
{
	return pread(fd, buffer, size, (off_t)address) == (ssize_t)size;
}

bool proc_write(int fd, uint64_t address, const void *buffer, size_t size)
{
	return pwrite(fd, buffer, size, (off_t)address) == (ssize_t)size;
}

bool proc_read_text(int fd, struct proc_text *text)
{
	const size_t step = 8192;
	ssize_t got;

	text->length = 0;
	do {
		text->text = xgrow(text->text, &text->capacity,
				   text->length + step + 1, 1);
		got = pread(fd, text->text + text->length, step,
			    (off_t)text->length);
		text->length += got > 0 ? got : 0;
	} while (got > 0);
	text->text[text->length] = '\0';
	return text->length;
}

static bool read_line(pid_t tid, const char *name, char *line, size_t size)
{
	int fd = proc_open(tid, name, O_RDONLY);
	ssize_t got;

	if (fd < 0)
		return false;
	got = read(fd, line, size - 1);
	close(fd);
	line[got > 0 ? got : 0] = '\0';
	return got > 0;
}

/* An absent field reads as an empty one. */
static const char *field(const char *text, const char *name)
{
	const char *found = strstr(text, name);

	return found ? found + strlen(name) : "";
}

static uint64_t number(const char *text, const char *name, int base)
{
	return strtoull(field(text, name), NULL, base);
}

static void parse_status(const char *text, struct proc_status *status)
{
	const char *features = field(text, "\nx86_Thread_features:");
	char *after_real_uid;

	strtoul(field(text, "\nUid:"), &after_real_uid, 10);
	*status = (struct proc_status){
		.state = *field(text, "\nState:\t"),
		.pid = (pid_t)number(text, "\nTgid:", 10),
		.parent = (pid_t)number(text, "\nPPid:", 10),
		.tracer = (pid_t)number(text, "\nTracerPid:", 10),
		.uid = strtoul(after_real_uid, NULL, 10),
		.has_memory = *field(text, "\nVmSize:"),
		.locks_memory = number(text, "\nVmLck:", 10),
		.shadow_stack =
			memmem(features, strcspn(features, "\n"), "shstk", 5),
		.seccomp_filters = number(text, "\nSeccomp_filters:", 10),
		.pending = number(text, "\nSigPnd:", 16),
		.shared_pending = number(text, "\nShdPnd:", 16),
		.blocked = number(text, "\nSigBlk:", 16),
		.ignored = number(text, "\nSigIgn:", 16),
		.caught = number(text, "\nSigCgt:", 16),
	};
	/* Strict mode, or a kernel that does not count filters. */
	if (!status->seccomp_filters && number(text, "\nSeccomp:", 10))
		status->seccomp_filters = 1;
}

bool proc_status(pid_t tid, struct proc_status *status)
{
	int fd = proc_open(tid, "status", O_RDONLY);
	struct proc_text text = { 0 };
	bool found;

	if (fd < 0)
		return false;
	found = proc_read_text(fd, &text);
	if (found)
		parse_status(text.text, status);
	free(text.text);
	close(fd);
	return found;
}

bool proc_sleep(pid_t tid, struct proc_sleep *sleep)
{
	char line[256], *cursor;

	if (!read_line(tid, "syscall", line, sizeof(line)) || line[0] == 'r')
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
	const int fields_before_utime = 12;
	uint64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	char line[512], *cursor;

	if (!read_line(tid, "stat", line, sizeof(line)))
		return false;
	cursor = strrchr(line, ')');
	for (int i = 0; cursor && i < fields_before_utime; i++)
		cursor = strchr(cursor + 1, ' ');
	if (!cursor)
		return false;
	*user_ns = strtoull(cursor, &cursor, 10) * tick_ns;
	*system_ns = strtoull(cursor, NULL, 10) * tick_ns;
	return true;
}

uint64_t proc_cpu_ns(pid_t tid)
{
	uint64_t user_ns, system_ns, exact = 0;
	char line[96];

	if (read_line(tid, "schedstat", line, sizeof(line)))
		exact = strtoull(line, NULL, 10);
	if (exact || !proc_times(tid, &user_ns, &system_ns))
		return exact;
	return user_ns + system_ns;
}

bool proc_next_mapping(char **cursor, struct proc_mapping *mapping)
{
	char *at = *cursor, *end = strchr(at, '\n');
	unsigned int major;

	if (!end)
		return false;
	*end = '\0';
	*cursor = end + 1;
	mapping->start = strtoull(at, &at, 16);
	mapping->end = strtoull(at + 1, &at, 16);
	mapping->protection = (at[1] == 'r' ? MST_PROT_READ : 0) |
			      (at[2] == 'w' ? MST_PROT_WRITE : 0) |
			      (at[3] == 'x' ? MST_PROT_EXEC : 0) |
			      (at[4] == 's' ? MST_PROT_SHARED : 0);
	mapping->offset = strtoull(at + 5, &at, 16);
	major = strtoul(at, &at, 16);
	mapping->device = makedev(major, strtoul(at + 1, &at, 16));
	mapping->inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}
