// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/perf/refusal.h"
#include "record/perf/sysfs.h"
#include "record/proc.h"
#include "util/files.h"

#define PARANOID "kernel.perf_event_paranoid"

static int highest_level_allowed(const struct source_request *request,
				 const struct event_specs *specs)
{
	if (request->target != TARGET_PROCESS)
		return 0;
	return specs->specs[0].attr.exclude_kernel ? 2 : 1;
}

static bool explain_denial(const struct source_request *request, int allowed,
			   struct source_reason *why)
{
	struct proc_status status;
	char text[16];
	int level;

	read_first_line("/proc/sys/kernel/perf_event_paranoid", text,
			sizeof(text));
	level = atoi(text);
	if (geteuid() && level > allowed)
		return source_refuse(
			why,
			"perf events%s are denied, as " PARANOID
			" is %d: set it to %d or less, or use sudo",
			allowed ? "" : " for --all and --cgroup", level,
			allowed);
	if (geteuid() && request->pid && proc_status(request->pid, &status) &&
	    status.uid != geteuid())
		return source_refuse(
			why,
			"perf events are denied: process %d belongs to another user; run as that user or with sudo",
			request->pid);
	return source_refuse(
		why,
		"perf events are denied (" PARANOID
		" is %d): the target must be dumpable, and a container must allow perf_event_open and grant CAP_PERFMON",
		level);
}

bool perf_refuse(const struct source_request *request,
		 const struct event_specs *specs, int error,
		 struct source_reason *why)
{
	bool is_software = specs->specs[0].attr.type == PERF_TYPE_SOFTWARE;

	if (error == EACCES || error == EPERM)
		return explain_denial(
			request, highest_level_allowed(request, specs), why);
	if (error == ESRCH)
		return source_refuse(
			why, "process %d has exited: choose a running program",
			request->pid);
	if (error == EMFILE || error == ENFILE)
		return source_refuse(
			why,
			"perf events need a descriptor for each thread on each CPU: raise 'ulimit -Hn', or use --cgroup");
	if (error == ENOBUFS)
		return source_refuse(
			why,
			"no locked memory is left for perf's rings: raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	if (request->target == TARGET_CGROUP &&
	    (error == ENOENT || error == EBADF))
		return source_refuse(
			why,
			"the cgroup lacks the perf_event controller: take that out of any version 1 hierarchy, and enable some controller in the root's cgroup.subtree_control");
	if (is_software)
		return source_refuse(
			why,
			"cannot open a perf event: %s; the kernel needs CONFIG_PERF_EVENTS",
			strerror(error));
	/* Only IBS is ever opened with the kernel left in. */
	if (error == EINVAL && request->target == TARGET_PROCESS &&
	    !specs->specs[0].attr.exclude_kernel)
		return source_refuse(
			why,
			"AMD IBS is refused for a process, as it always is by Linux 6.1: use --cgroup or --all, or a newer kernel");
	return source_refuse(
		why,
		"the PMU's driver refuses the event: %s; another profiler may hold it, or the kernel is too old for it",
		strerror(error));
}
