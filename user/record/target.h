/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what a request names as its target, for every source. */
#ifndef RECORD_TARGET_H
#define RECORD_TARGET_H

#include <limits.h>

#include "record/proc.h"
#include "record/source.h"

/* A living thread of process @pid, with its @status; or 0, and @why. */
pid_t target_find_thread(pid_t pid, struct proc_status *status,
			 struct source_reason *why);

/*
 * @name is a folder of the version 2 hierarchy, or a path below its root as
 * /proc/PID/cgroup gives it.
 */
bool target_find_cgroup(const char *name, char folder[PATH_MAX],
			struct source_reason *why);

/* Adds the target's present processes to @list: descendants too, but not us. */
void target_list_processes(const struct source_request *request,
			   struct proc_ids *list);

#endif
