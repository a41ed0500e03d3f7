// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/perf/sysfs.h"
#include "util/files.h"

#define CPU_ROOT "/sys/devices/system/cpu"
#define LINE_SIZE 256

int list_next(const char *list, int after)
{
	while (isdigit((unsigned char)*list)) {
		char *end;
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (last > after)
			return first > after ? first : after + 1;
		list = end + (*end == ',');
	}
	return -1;
}

void cpus_present(char list[CPU_LIST_SIZE])
{
	if (!read_first_line(CPU_ROOT "/present", list, CPU_LIST_SIZE))
		snprintf(list, CPU_LIST_SIZE, "0-%ld",
			 sysconf(_SC_NPROCESSORS_CONF) - 1);
}

/* The folder is made anew each time, so even a short absence shows. */
uint64_t cpu_epoch(int cpu)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), CPU_ROOT "/cpu%d/topology", cpu);
	return stat(path, &status) ? 0 : status.st_ino;
}

bool pmu_read(const struct pmu *pmu, const char *file, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", pmu->root, pmu->name, file);
	return read_first_line(path, text, size);
}

bool pmu_has(const struct pmu *pmu, const char *file)
{
	char text[LINE_SIZE];

	return pmu_read(pmu, file, text, sizeof(text));
}

bool pmu_find(const char *root, const char *name, struct pmu *pmu)
{
	char text[LINE_SIZE];

	*pmu = (struct pmu){ .root = root, .name = name };
	if (!pmu_read(pmu, "type", text, sizeof(text)))
		return false;
	pmu->type = strtoul(text, NULL, 10);
	return true;
}

static __u64 *find_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") != 0 ? NULL : &attr->config2;
}

/* A format such as "config:0-7,32-35" lists the bits that take the value. */
bool pmu_set(const struct pmu *pmu, const char *field, uint64_t value,
	     struct perf_event_attr *attr)
{
	char file[2 * LINE_SIZE], format[LINE_SIZE], *bits = format;
	__u64 *word;

	snprintf(file, sizeof(file), "format/%s", field);
	pmu_read(pmu, file, format, sizeof(format));
	word = find_word(attr, strsep(&bits, ":"));
	if (!word || !bits)
		return false;
	for (int bit = list_next(bits, -1); bit >= 0 && bit < 64;
	     bit = list_next(bits, bit), value >>= 1)
		*word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	return !value;
}

bool pmu_set_terms(const struct pmu *pmu, const char *terms,
		   struct perf_event_attr *attr)
{
	char copy[LINE_SIZE], *rest = copy;

	snprintf(copy, sizeof(copy), "%s", terms);
	attr->type = pmu->type;
	while (rest) {
		char *value = strsep(&rest, ",");
		const char *field = strsep(&value, "=");

		if (!pmu_set(pmu, field, value ? strtoull(value, NULL, 0) : 1,
			     attr))
			return false;
	}
	return true;
}

bool pmu_set_event(const struct pmu *pmu, const char *name,
		   struct perf_event_attr *attr)
{
	char file[LINE_SIZE], terms[LINE_SIZE];

	snprintf(file, sizeof(file), "events/%s", name);
	return pmu_read(pmu, file, terms, sizeof(terms)) &&
	       pmu_set_terms(pmu, terms, attr);
}
