// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "record/target.h"
#include "util/alloc.h"

#define PARENT_FIELD 4

pid_t target_find_thread(pid_t pid, struct proc_status *status,
			 struct source_reason *why)
{
	pid_t tid = 0;

	if (!proc_status(pid, status))
		source_refuse(why, "no process %d: check the pid with ps", pid);
	else if (status->pid != pid)
		source_refuse(
			why,
			"%d is a thread, not a process: use --pid %d, which records all of its threads",
			pid, status->pid);
	else if (!(tid = proc_living_thread(pid, status)))
		source_refuse(
			why,
			"process %d has exited or is a kernel thread: choose a running program",
			pid);
	return tid;
}

static bool resolve_cgroup(const char *path, char folder[PATH_MAX])
{
	int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs system;
	bool is_cgroup;

	if (fd < 0)
		return false;
	is_cgroup =
		!fstatfs(fd, &system) && system.f_type == CGROUP2_SUPER_MAGIC;
	close(fd);
	return is_cgroup && realpath(path, folder);
}

bool target_find_cgroup(const char *name, char folder[PATH_MAX],
			struct source_reason *why)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool found = resolve_cgroup(name, folder), is_mounted = false;
	const struct mntent *mount;
	char path[2 * PATH_MAX];

	while (mounts && !found && (mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "cgroup2") != 0)
			continue;
		is_mounted = true;
		snprintf(path, sizeof(path), "%s/%s", mount->mnt_dir, name);
		found = resolve_cgroup(path, folder);
	}
	if (mounts)
		endmntent(mounts);
	return found ||
	       source_refuse(
		       why, "no cgroup %.300s: %s", name,
		       is_mounted ?
			       "give a version 2 cgroup's folder, or the path after '0::' in /proc/PID/cgroup" :
			       "version 2 of cgroups is not mounted; mount it, or use --pid");
}

static void list_members(int folder, struct proc_ids *list)
{
	int fd = openat(folder, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	struct proc_text text = { 0 };
	char *cursor;
	pid_t pid;

	if (fd < 0)
		return;
	proc_read_text(fd, &text);
	/* Members outside our pid namespace are listed as 0. */
	for (cursor = text.text; *cursor; cursor += !!*cursor)
		if ((pid = (pid_t)strtol(cursor, &cursor, 10)))
			proc_ids_add(list, pid);
	free(text.text);
	close(fd);
}

static void list_cgroup(int parent, const char *name, struct proc_ids *list)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!folder)
		return;
	list_members(fd, list);
	while ((entry = readdir(folder)))
		if (entry->d_type == DT_DIR &&
		    strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			list_cgroup(fd, entry->d_name, list);
	closedir(folder);
}

/* Parents come before their children. */
static void list_tree(pid_t root, struct proc_ids *list)
{
	struct proc_ids all = { 0 };
	size_t next = list->count;
	uint64_t *parents;

	proc_list_processes(&all);
	parents = xcalloc(all.count, sizeof(*parents));
	for (size_t i = 0; i < all.count; i++)
		if (all.ids[i] != root)
			proc_stat_field(all.ids[i], PARENT_FIELD, &parents[i]);
	for (proc_ids_add(list, root); next < list->count; next++)
		for (size_t i = 0; i < all.count; i++)
			if (parents[i] == (uint64_t)list->ids[next])
				proc_ids_add(list, all.ids[i]);
	free(parents);
	free(all.ids);
}

void target_list_processes(const struct source_request *request,
			   struct proc_ids *list)
{
	pid_t self = getpid();
	size_t kept = list->count;

	if (request->launched)
		proc_ids_add(list, request->pid);
	else if (request->target == TARGET_PROCESS)
		list_tree(request->pid, list);
	else if (request->target == TARGET_CGROUP)
		list_cgroup(AT_FDCWD, request->cgroup, list);
	else
		proc_list_processes(list);
	for (size_t i = kept; i < list->count; i++)
		if (list->ids[i] != self)
			list->ids[kept++] = list->ids[i];
	list->count = kept;
}
