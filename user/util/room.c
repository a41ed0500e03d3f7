// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/files.h"
#include "util/room.h"

/* The number after @label on some line of a file, or @otherwise. */
static uint64_t labelled_number(const char *path, const char *label,
				uint64_t otherwise)
{
	FILE *file = fopen(path, "re");
	uint64_t number = otherwise;
	char line[256];

	if (!file)
		return otherwise;
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, label, strlen(label)) &&
		    sscanf(line + strlen(label), "%" SCNu64, &number) == 1)
			break;
	fclose(file);
	return number;
}

/* Number @index of a group's file. 0 if it sets none, as "max" and -1 say. */
static uint64_t setting_of(const char *folder, const char *file, int index)
{
	char *path = xasprintf("%s/%s", folder, file);
	int64_t numbers[2] = { 0 };
	char line[64];

	read_first_line(path, line, sizeof(line));
	free(path);
	if (sscanf(line, "%" SCNd64 " %" SCNd64, numbers, numbers + 1) <= index)
		return 0;
	return MAX(numbers[index], 0);
}

/* A group has the files of version 2 or those of version 1. */
static void add_group(struct group_limits *limits, const char *folder)
{
	uint64_t memory =
		setting_of(folder, "memory.max", 0) ?:
			setting_of(folder, "memory.limit_in_bytes", 0);
	uint64_t quota = setting_of(folder, "cpu.max", 0) ?:
				 setting_of(folder, "cpu.cfs_quota_us", 0);
	uint64_t period = setting_of(folder, "cpu.max", 1) ?:
				  setting_of(folder, "cpu.cfs_period_us", 0);

	if (memory)
		limits->memory = MIN(limits->memory, memory);
	if (quota && period)
		limits->cpus = MIN(limits->cpus, howmany(quota, period));
}

/* @line is ID:CONTROLLERS:GROUP. The groups above it limit it too. */
static void add_hierarchy(struct group_limits *limits, const char *root,
			  char *line)
{
	char *controllers, *folder, *slash;

	strsep(&line, ":");
	controllers = strsep(&line, ":");
	if (!line)
		return;
	folder = xasprintf("%s/%s%s/", root, controllers, strsep(&line, "\n"));
	while ((slash = strrchr(folder + strlen(root) + 1, '/'))) {
		*slash = '\0';
		add_group(limits, folder);
	}
	free(folder);
}

struct group_limits group_limits_of(const char *list, const char *root)
{
	struct group_limits limits = { UINT64_MAX, UINT64_MAX };
	FILE *file = fopen(list, "re");
	char line[PATH_MAX];

	if (!file)
		return limits;
	while (fgets(line, sizeof(line), file))
		add_hierarchy(&limits, root, line);
	fclose(file);
	return limits;
}

/* Slurm and containers set these, and the kernel kills who passes the memory. */
static struct group_limits own_group_limits(void)
{
	return group_limits_of("/proc/self/cgroup", "/sys/fs/cgroup");
}

uint64_t memory_of_host(void)
{
	uint64_t all_kb =
		sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
	uint64_t available = 1024 * labelled_number("/proc/meminfo",
						    "MemAvailable:", all_kb);
	uint64_t limit = own_group_limits().memory;

	return MIN(available, limit);
}

static uint64_t room_under(int resource, const char *label)
{
	uint64_t used = 1024 * labelled_number("/proc/self/status", label, 0);
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return UINT64_MAX;
	return limit.rlim_cur - MIN(limit.rlim_cur, used);
}

uint64_t memory_of_process(void)
{
	uint64_t space = room_under(RLIMIT_AS, "VmSize:");
	uint64_t data = room_under(RLIMIT_DATA, "VmData:");

	return MIN(space, data);
}

uint64_t memory_of_cache(void)
{
	return 1024 *
	       labelled_number("/sys/devices/system/cpu/cpu0/cache/index3/size",
			       "", 0);
}

uint64_t cpus_of_process(void)
{
	uint64_t rationed = own_group_limits().cpus, allowed = CPU_SETSIZE;
	cpu_set_t cpus;

	/* That fails only where CPUs are too many to list. */
	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		allowed = CPU_COUNT(&cpus);
	return MIN(allowed, rationed);
}
