// SPDX-License-Identifier: GPL-2.0
/*
 * perf admits one Intel PT event on each CPU, and none that follows a task
 * beside it. Ours are never enabled, so perf leaves the registers alone.
 */
#include "record/module/x86_pt_claim.h"
#include "util/files.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "util/alloc.h"

#define TYPE_FILE "/sys/bus/event_source/devices/intel_pt/type"

static int *events;
static size_t nr_events;

/* 0 if perf has no driver for the unit. */
static uint32_t event_type(void)
{
	char line[16];

	read_first_line(TYPE_FILE, line, sizeof(line));
	return strtoul(line, NULL, 10);
}

bool pt_claim_take(struct source_reason *why)
{
	struct perf_event_attr attr = {
		.type = event_type(),
		.size = sizeof(attr),
		.disabled = true,
		.exclude_kernel = true,
	};
	int nr_cpus = attr.type ? get_nprocs_conf() : 0;

	events = xcalloc(nr_cpus + 1, sizeof(*events));
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1,
				  PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0)
			events[nr_events++] = (int)fd;
		else if (errno == EBUSY)
			return source_refuse(
				why,
				"perf, a debugger or another session is using Intel PT; end its trace first");
	}
	return true;
}

void pt_claim_drop(void)
{
	while (nr_events)
		close(events[--nr_events]);
	free(events);
	events = NULL;
}
