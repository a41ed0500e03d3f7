// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <memsamp/model.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/proc.h"
#include "util/alloc.h"

int proc_open(pid_t tid, const char *name, int flags)
{
	char path[96];

	/* The task's own folder: /proc/TID sums some figures over threads. */
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return open(path, flags | O_CLOEXEC);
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

bool proc_read_line(pid_t tid, const char *name, char *line, size_t size)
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
	sscanf(text, "Name:\t%15[^\n]", status->name);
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

bool proc_stat_field(pid_t tid, int field, uint64_t *value)
{
	char line[512], *cursor;

	if (!proc_read_line(tid, "stat", line, sizeof(line)))
		return false;
	/* The second field is the name, which may hold anything. */
	cursor = strrchr(line, ')');
	for (int i = 2; cursor && i < field; i++)
		cursor = strchr(cursor + 1, ' ');
	if (cursor)
		*value = strtoull(cursor, NULL, 10);
	return cursor;
}

void proc_ids_add(struct proc_ids *list, pid_t id)
{
	list->ids =
		xgrow(list->ids, &list->capacity, list->count + 1, sizeof(id));
	list->ids[list->count++] = id;
}

static void list_folder(const char *path, struct proc_ids *list)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			proc_ids_add(list, id);
	}
	closedir(folder);
}

void proc_list_processes(struct proc_ids *list)
{
	list_folder("/proc", list);
}

void proc_list_threads(pid_t pid, struct proc_ids *list)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_folder(path, list);
}

pid_t proc_living_thread(pid_t pid, struct proc_status *status)
{
	struct proc_ids threads = { 0 };
	pid_t tid = 0;

	proc_list_threads(pid, &threads);
	for (size_t i = 0; !tid && i < threads.count; i++)
		if (proc_status(threads.ids[i], status) && status->has_memory)
			tid = threads.ids[i];
	free(threads.ids);
	return tid;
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
