// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/perf/recipe.h"
#include "record/perf/sysfs.h"
#include "util/alloc.h"

#define COMMON_FIELDS                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |           \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU)
#define MEMORY_FIELDS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)

/* Without a ratio: for up to a few tens of thousands of samples a second. */
#define FIRST_PERIOD_OF_ALL 100000
#define FIRST_PERIOD_OF_FEW 1000
/* Below it, the nearest prime would be too far from the ratio. */
#define PRIME_PERIOD_MIN 100

#define INTEL_ALL_LOADS "event=0xd0,umask=0x81"
#define INTEL_ALL_STORES "event=0xd0,umask=0x82"
#define INTEL_PMUS_MAX 2
#define INTEL_EXACT_IP 2
#define INTEL_LATENCY_MIN 3
/* No miss is served faster than these. */
#define L1_MISS_CYCLES 10
#define LLC_MISS_CYCLES 50

#define IBS_PERIOD_STEP 16
#define IBS_PERIOD_MIN 144

static struct event_spec *add_spec(struct event_specs *events,
				   const struct pmu *pmu)
{
	struct event_spec *spec = &events->specs[events->count++];

	*spec = (struct event_spec){ .attr.exclude_kernel = 1,
				     .attr.exclude_hv = 1 };
	if (pmu)
		pmu_read(pmu, "cpus", spec->cpus, sizeof(spec->cpus));
	return spec;
}

static struct event_spec *add_sampled(struct recipe *recipe,
				      const struct pmu *pmu, enum perf_op op)
{
	recipe->ops[recipe->events.count] = op;
	return add_spec(&recipe->events, pmu);
}

static void add_page_faults(struct event_specs *events)
{
	struct event_spec *spec = add_spec(events, NULL);

	spec->attr.type = PERF_TYPE_SOFTWARE;
	spec->attr.config = PERF_COUNT_SW_PAGE_FAULTS;
}

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return true;
}

/* A round period would meet a loop at the same few instructions every time. */
static uint64_t choose_period(const struct source_request *request,
			      uint64_t first)
{
	uint64_t period =
		request->ratio ? (uint64_t)llround(1 / request->ratio) : first;

	while (period >= PRIME_PERIOD_MIN && !is_prime(period))
		period++;
	return period;
}

static void set_fields(struct recipe *recipe, uint64_t fields)
{
	for (size_t i = 0; i < recipe->events.count; i++)
		recipe->events.specs[i].attr.sample_type =
			COMMON_FIELDS | fields;
}

/* Intel */

/* A hybrid CPU has one for each kind of core. Returns their number. */
static size_t find_intel(const char *root, struct pmu pmus[INTEL_PMUS_MAX])
{
	static const char *const names[] = { "cpu", "cpu_core", "cpu_atom" };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names) && count < INTEL_PMUS_MAX; i++)
		count += pmu_find(root, names[i], &pmus[count]) &&
			 pmu_has(&pmus[count], "caps/pmu_name") &&
			 pmu_has(&pmus[count], "caps/max_precise");
	return count;
}

/* From Haswell and Goldmont on. To the kernel, "generic" cores are unknown. */
static bool has_all_accesses(const struct pmu *pmu)
{
	static const char *const others[] = {
		"core",	       "nehalem",   "westmere",	  "bonnell", "knights",
		"sandybridge", "ivybridge", "silvermont", "generic",
	};
	char name[64];

	pmu_read(pmu, "caps/pmu_name", name, sizeof(name));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (!strncmp(name, others[i], strlen(others[i])))
			return false;
	return true;
}

static bool add_intel_accesses(struct recipe *recipe, const struct pmu *pmu,
			       const struct source_request *request)
{
	return has_all_accesses(pmu) &&
	       (!request->loads ||
		pmu_set_terms(pmu, INTEL_ALL_LOADS,
			      &add_sampled(recipe, pmu, PERF_OP_LOAD)->attr)) &&
	       (!request->stores ||
		pmu_set_terms(pmu, INTEL_ALL_STORES,
			      &add_sampled(recipe, pmu, PERF_OP_STORE)->attr));
}

static uint32_t intel_threshold(const struct source_request *request)
{
	if (request->event == EVENT_L1_MISS)
		return L1_MISS_CYCLES;
	if (request->event == EVENT_LLC_MISS)
		return LLC_MISS_CYCLES;
	/* The hardware takes loads above its threshold. */
	return MAX(request->min_latency, INTEL_LATENCY_MIN + 1) - 1;
}

static bool add_intel_latency(struct recipe *recipe, const struct pmu *pmu,
			      const struct source_request *request)
{
	/* Some cores tell the level only while this other event counts. */
	bool needs_leader = pmu_has(pmu, "events/mem-loads-aux");
	struct event_spec *spec;

	if (needs_leader &&
	    !pmu_set_event(pmu, "mem-loads-aux",
			   &add_sampled(recipe, pmu, PERF_OP_NONE)->attr))
		return false;
	spec = add_sampled(recipe, pmu, PERF_OP_LOAD);
	spec->is_member = needs_leader;
	return pmu_set_event(pmu, "mem-loads", &spec->attr) &&
	       pmu_set(pmu, "ldlat", intel_threshold(request), &spec->attr);
}

static bool has_pebs(const struct pmu *pmu)
{
	char text[16];

	pmu_read(pmu, "caps/max_precise", text, sizeof(text));
	return atoi(text) >= INTEL_EXACT_IP;
}

static bool use_intel(struct recipe *recipe, const struct pmu *pmus,
		      size_t nr_pmus, const struct source_request *request,
		      struct source_reason *why)
{
	bool takes_all = request->event == EVENT_ACCESSES;

	for (size_t i = 0; i < nr_pmus; i++) {
		if (!has_pebs(&pmus[i]))
			return source_refuse(
				why,
				"the PMU has no PEBS, as in most virtual machines; only --event page-faults works");
		if (takes_all && !add_intel_accesses(recipe, &pmus[i], request))
			return source_refuse(
				why,
				"this CPU's PEBS cannot sample all loads and stores; try --event latency");
		if (!takes_all && !add_intel_latency(recipe, &pmus[i], request))
			return source_refuse(
				why,
				"this CPU has no mem-loads event for latency and misses; use --event loads");
	}
	for (size_t i = 0; i < recipe->events.count; i++)
		if (recipe->ops[i] != PERF_OP_NONE)
			recipe->events.specs[i].attr.precise_ip =
				INTEL_EXACT_IP;
	recipe->hardware = "Intel PEBS";
	recipe->period = choose_period(
		request, takes_all ? FIRST_PERIOD_OF_ALL : FIRST_PERIOD_OF_FEW);
	recipe->unit = takes_all ? MST_UNIT_ACCESSES : MST_UNIT_EVENTS;
	recipe->capabilities = takes_all ? MST_CAN_STORES | MST_CAN_TOTALS :
					   MST_CAN_LATENCY | MST_CAN_LEVEL;
	set_fields(recipe, takes_all ? 0 : MEMORY_FIELDS);
	return true;
}

/* AMD and POWER */

static bool use_ibs(struct recipe *recipe, const struct pmu *pmu,
		    const struct source_request *request,
		    struct source_reason *why)
{
	struct perf_event_attr *attr =
		&add_sampled(recipe, NULL, PERF_OP_EITHER)->attr;
	double period =
		request->ratio ? 1 / request->ratio : 2 * FIRST_PERIOD_OF_ALL;

	recipe->period = llround(period / IBS_PERIOD_STEP) * IBS_PERIOD_STEP;
	if (recipe->period < IBS_PERIOD_MIN)
		return source_refuse(why,
				     "AMD IBS needs a --ratio of 1/%d or less",
				     IBS_PERIOD_MIN);
	/* Counting cycles instead would favour slow operations. */
	if (!pmu_set_terms(pmu, "cnt_ctl=1", attr))
		return source_refuse(
			why,
			"this CPU's IBS cannot count operations; only --event page-faults works");
	/* The hardware cannot tell the kernel apart; a newer driver can. */
	attr->exclude_kernel = pmu_set(pmu, "swfilt", 1, attr);
	attr->exclude_hv = 0;
	recipe->hardware = "AMD IBS";
	recipe->is_ibs = true;
	recipe->capabilities = MST_CAN_STORES | MST_CAN_LATENCY | MST_CAN_LEVEL;
	set_fields(recipe, MEMORY_FIELDS | PERF_SAMPLE_RAW);
	return true;
}

static bool add_named(struct recipe *recipe, const struct pmu *pmu,
		      const char *name, enum perf_op op)
{
	return pmu_set_event(pmu, name, &add_sampled(recipe, NULL, op)->attr);
}

static bool use_power(struct recipe *recipe, const struct pmu *pmu,
		      const struct source_request *request,
		      struct source_reason *why)
{
	bool has_latency = pmu_has(pmu, "events/mem-loads"), found;

	if (has_latency)
		found = (!request->loads ||
			 add_named(recipe, pmu, "mem-loads", PERF_OP_LOAD)) &&
			(!request->stores ||
			 add_named(recipe, pmu, "mem-stores", PERF_OP_STORE));
	else
		found = add_named(recipe, pmu, "mem_access", PERF_OP_EITHER);
	if (!found)
		return source_refuse(
			why,
			"this POWER PMU lists no memory event; only --event page-faults works");
	if (request->event == EVENT_LATENCY && !has_latency)
		return source_refuse(
			why,
			"POWER8's mem_access event has no latency; use --event loads or l1-miss");
	recipe->hardware = "POWER's marked instructions";
	recipe->period = choose_period(request, FIRST_PERIOD_OF_FEW);
	recipe->capabilities = MST_CAN_STORES | MST_CAN_LEVEL |
			       (has_latency ? MST_CAN_LATENCY : 0);
	set_fields(recipe, has_latency ? MEMORY_FIELDS : PERF_SAMPLE_DATA_SRC);
	return true;
}

static bool use_hardware(const char *root, const struct source_request *request,
			 struct recipe *recipe, struct source_reason *why)
{
	struct pmu pmus[INTEL_PMUS_MAX];
	size_t nr_intel;

	if (pmu_find(root, "ibs_op", pmus))
		return use_ibs(recipe, pmus, request, why);
	if (pmu_find(root, "cpu", pmus) && pmu_has(pmus, "format/pmcxsel"))
		return use_power(recipe, pmus, request, why);
	nr_intel = find_intel(root, pmus);
	if (nr_intel)
		return use_intel(recipe, pmus, nr_intel, request, why);
	return source_refuse(
		why,
		"no PMU here samples memory accesses (Intel PEBS, AMD IBS or POWER); only --event page-faults works");
}

static void use_page_faults(struct recipe *recipe,
			    const struct source_request *request)
{
	add_page_faults(&recipe->events);
	recipe->ops[0] = PERF_OP_EITHER;
	recipe->hardware = "page faults";
	recipe->period = request->ratio ? llround(1 / request->ratio) : 1;
	set_fields(recipe, 0);
}

bool recipe_for_samples(const char *root, const struct source_request *request,
			struct recipe *recipe, struct source_reason *why)
{
	*recipe = (struct recipe){ .unit = MST_UNIT_EVENTS,
				   .min_latency = request->min_latency };
	if (request->event == EVENT_L1_MISS)
		recipe->nearest_level = MST_LEVEL_LFB;
	else if (request->event == EVENT_LLC_MISS)
		recipe->nearest_level = MST_LEVEL_DRAM;

	if (request->event == EVENT_PAGE_FAULTS)
		use_page_faults(recipe, request);
	else if (!use_hardware(root, request, recipe, why))
		return false;
	for (size_t i = 0; i < recipe->events.count; i++) {
		struct perf_event_attr *attr = &recipe->events.specs[i].attr;

		attr->sample_id_all = 1;
		if (recipe->ops[i] != PERF_OP_NONE)
			attr->sample_period = recipe->period;
		if (!request->ratio)
			attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
	return true;
}

/* AMD and POWER count loads as they are issued, which is not as they ran. */
bool recipe_for_totals(const char *root, const struct source_request *request,
		       struct event_specs *events)
{
	struct pmu pmus[INTEL_PMUS_MAX];
	struct recipe recipe = { 0 };
	size_t nr_intel =
		request->event == EVENT_ACCESSES ? find_intel(root, pmus) : 0;

	if (request->event == EVENT_PAGE_FAULTS)
		add_page_faults(&recipe.events);
	for (size_t i = 0; i < nr_intel; i++)
		if (!add_intel_accesses(&recipe, &pmus[i], request))
			return false;
	*events = recipe.events;
	return events->count && !request->nr_functions;
}
