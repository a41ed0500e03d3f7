// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "replay/memory.h"
#include "util/cpu.h"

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

/* The lowest limit of @group and those above it. */
static uint64_t group_limit(const char *root, char *group, const char *file)
{
	uint64_t limit = UINT64_MAX;

	for (;;) {
		char path[2 * PATH_MAX], *slash = strrchr(group, '/');
		uint64_t own;

		snprintf(path, sizeof(path), "%s%s/%s", root, group, file);
		own = labelled_number(path, "", UINT64_MAX);
		limit = MIN(limit, own);
		if (!slash)
			return limit;
		*slash = 0;
	}
}

/* Slurm and containers set these, and the kernel kills who passes them. */
static uint64_t control_group_limit(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	uint64_t limit = UINT64_MAX;
	char line[PATH_MAX];

	if (!file)
		return limit;
	while (fgets(line, sizeof(line), file)) {
		char *version_1 = strstr(line, ":memory:");
		uint64_t own = UINT64_MAX;

		line[strcspn(line, "\n")] = 0;
		if (version_1)
			own = group_limit("/sys/fs/cgroup/memory",
					  version_1 + strlen(":memory:"),
					  "memory.limit_in_bytes");
		else if (!strncmp(line, "0::", 3))
			own = group_limit("/sys/fs/cgroup", line + 3,
					  "memory.max");
		limit = MIN(limit, own);
	}
	fclose(file);
	return limit;
}

uint64_t memory_of_host(void)
{
	uint64_t all_kb =
		sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
	uint64_t available = 1024 * labelled_number("/proc/meminfo",
						    "MemAvailable:", all_kb);
	uint64_t limit = control_group_limit();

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

bool array_map(struct array *array, size_t skew, bool huge_pages)
{
	size_t size = roundup(array->size + skew, HUGE_PAGE);
	void *mapping;
	char *start;

	if (!array->size)
		return true;
	mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return false;
	start = (char *)roundup((uintptr_t)mapping, HUGE_PAGE);
	madvise(start, size, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	array->mapping = mapping;
	array->mapped = size + HUGE_PAGE;
	array->bytes = start + skew;
	return true;
}

void array_unmap(struct array *array)
{
	if (array->mapping)
		munmap(array->mapping, array->mapped);
	*array = (struct array){ 0 };
}
