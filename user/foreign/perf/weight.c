// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "foreign/perf/weight.h"

#define INTEL_CYCLES 0x3c
#define INTEL_INSTRUCTIONS 0xc0
#define INTEL_ALL_LOADS 0x81d0
#define INTEL_ALL_STORES 0x82d0
#define INTEL_ALL_ACCESSES 0x83d0
#define INTEL_LOADS_AUX 0x8203 /* leads mem-loads, and has no address itself */
#define INTEL_PRIVILEGE_BITS 0x530000 /* which the kernel sets by itself */
#define PT_PTWRITE (1U << 12)

static uint64_t intel_config(const struct perf_header *header,
			     const struct perf_event_attr *attr)
{
	if (!header->is_intel || perf_header_pmu(header, attr) != PERF_PMU_CORE)
		return 0;
	return attr->config & ~(uint64_t)INTEL_PRIVILEGE_BITS;
}

unsigned int perf_counted_by(const struct perf_header *header,
			     const struct perf_event_attr *attr)
{
	switch (intel_config(header, attr)) {
	case INTEL_ALL_LOADS:
		return PERF_COUNTS_LOADS;
	case INTEL_ALL_STORES:
		return PERF_COUNTS_STORES;
	case INTEL_ALL_ACCESSES:
		return PERF_COUNTS_LOADS | PERF_COUNTS_STORES;
	default:
		return 0;
	}
}

bool perf_gives_data_addresses(const struct perf_header *header,
			       const struct perf_event_attr *attr)
{
	uint8_t intel_event = intel_config(header, attr);

	/* There cycles and instructions have a stale value, branches a target. */
	if (attr->type == PERF_TYPE_HARDWARE || intel_event == INTEL_CYCLES ||
	    intel_event == INTEL_INSTRUCTIONS)
		return false;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config != PERF_COUNT_SW_CPU_CLOCK &&
		       attr->config != PERF_COUNT_SW_TASK_CLOCK &&
		       attr->config != PERF_COUNT_SW_DUMMY;
	return attr->type != PERF_TYPE_TRACEPOINT;
}

static bool takes_part(const struct perf_header *header,
		       const struct perf_event_attr *attr, uint64_t field)
{
	enum perf_pmu pmu = perf_header_pmu(header, attr);

	if (field == PERF_SAMPLE_AUX)
		return attr->sample_type & field;
	/* A PTWRITE trace holds the same accesses that the samples stand for. */
	if (pmu == PERF_PMU_PT)
		return attr->config & PT_PTWRITE;
	if (pmu == PERF_PMU_IBS_OP)
		return true;
	return attr->sample_type & field && attr->sample_period &&
	       perf_gives_data_addresses(header, attr) &&
	       intel_config(header, attr) != INTEL_LOADS_AUX;
}

/* The two kinds of core of a hybrid CPU count one thing under two types. */
static bool are_alike(const struct perf_header *header,
		      const struct perf_event_attr *a,
		      const struct perf_event_attr *b)
{
	return a->config == b->config && a->config1 == b->config1 &&
	       (a->type == b->type ||
		(perf_header_pmu(header, a) == PERF_PMU_CORE &&
		 perf_header_pmu(header, b) == PERF_PMU_CORE));
}

enum mst_unit perf_unit_of(const struct perf_header *header, uint64_t field)
{
	const struct perf_event_attr *first = NULL;
	bool alike = true, each_access_once = true;
	struct map covered = { 0 }; /* by type */

	for (size_t i = 0; i < header->nr_events; i++) {
		const struct perf_event_attr *attr = &header->events[i].attr;
		unsigned int counted = perf_counted_by(header, attr);
		uint64_t before = map_get(&covered, attr->type);

		if (!takes_part(header, attr, field))
			continue;
		first = first ? first : attr;
		alike &= are_alike(header, first, attr);
		each_access_once &= counted && !(counted & before);
		if (counted)
			map_put(&covered, attr->type, counted | before);
	}
	map_clear(&covered);
	if (first && each_access_once)
		return MST_UNIT_ACCESSES;
	return alike ? MST_UNIT_EVENTS : MST_UNIT_UNKNOWN;
}

void perf_weigh(struct mst_window *window, enum mst_unit unit, double period)
{
	window->unit = unit;
	window->origin = unit ? MST_ORIGIN_PMU : MST_ORIGIN_UNKNOWN;
	window->weight = unit ? period : 0;
	window->rate = 0;
	if (unit == MST_UNIT_ACCESSES) {
		window->weight = MAX(period, window->count);
		window->rate = window->count / window->weight;
	}
}
