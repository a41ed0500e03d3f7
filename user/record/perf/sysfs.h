/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel says of its CPUs and PMUs, in small text files. */
#ifndef PERF_SYSFS_H
#define PERF_SYSFS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMU_ROOT "/sys/bus/event_source/devices"
#define CPU_LIST_SIZE 4096

/* The least number above @after in a list such as "0-3,8"; or -1. */
int list_next(const char *list, int after);

/* Offline ones too. */
void cpus_present(char list[CPU_LIST_SIZE]);
/* Another number each time that @cpu comes online; 0 if offline or unknown. */
uint64_t cpu_epoch(int cpu);

struct pmu {
	const char *root;
	const char *name;
	uint32_t type;
};

bool pmu_find(const char *root, const char *name, struct pmu *pmu);
/* @file is below the PMU's folder, as in "caps/max_precise". */
bool pmu_read(const struct pmu *pmu, const char *file, char *text, size_t size);
bool pmu_has(const struct pmu *pmu, const char *file);

/* These return false if the PMU lacks a field, or a value does not fit in it. */

bool pmu_set(const struct pmu *pmu, const char *field, uint64_t value,
	     struct perf_event_attr *attr);
/* Sets the type, and fields given as in "event=0xcd,umask=1,edge". */
bool pmu_set_terms(const struct pmu *pmu, const char *terms,
		   struct perf_event_attr *attr);
/* The same for one of the PMU's named events. */
bool pmu_set_event(const struct pmu *pmu, const char *name,
		   struct perf_event_attr *attr);

#endif
