// SPDX-License-Identifier: GPL-2.0
#include "hw.h"
#include "pebs_plan.h"
#include "refuse.h"

#define CPUID_1_ECX_DTES64 BIT(2)
#define CPUID_1_EDX_DS BIT(21)
#define CAPABILITY_FORMAT(capabilities) ((capabilities) >> 8 & 0xf)
#define CAPABILITY_BASELINE BIT_ULL(14)
#define FIRST_FORMAT 2 /* with the address of the instruction itself */
#define LAST_FORMAT 6

#define BIG_CORE .latency = 0x01cd, .l1_miss = 0x08d1, .llc_miss = 0x20d1
#define SMALL_CORE_MISSES .l1_miss = 0x08d1, .llc_miss = 0x80d1

/* An event is 0 where the core lacks it, or gives no data address for it. */
static const struct core_traits {
	u16 latency;
	u16 l1_miss;
	u16 llc_miss;
	bool latency_on_last; /* counter, that is */
	bool splits_latency;
	bool needs_auxiliary;
	u8 least_period;
} traits_of_cores[] = {
	[MEMSAMP_INTEL_HASWELL] = { BIG_CORE, .latency_on_last = true,
				    .least_period = 32 },
	[MEMSAMP_INTEL_BROADWELL] = { BIG_CORE, .latency_on_last = true },
	[MEMSAMP_INTEL_SKYLAKE] = { BIG_CORE },
	[MEMSAMP_INTEL_ICE_LAKE] = { BIG_CORE },
	[MEMSAMP_INTEL_GOLDEN_COVE] = { BIG_CORE, .splits_latency = true,
					.needs_auxiliary = true },
	[MEMSAMP_INTEL_REDWOOD_COVE] = { BIG_CORE, .splits_latency = true },
	[MEMSAMP_INTEL_GOLDMONT_PLUS] = { SMALL_CORE_MISSES },
	[MEMSAMP_INTEL_GRACEMONT] = { SMALL_CORE_MISSES, .latency = 0x05d0,
				      .splits_latency = true },
	[MEMSAMP_INTEL_CRESTMONT] = { .latency = 0x05d0,
				      .splits_latency = true },
};

static bool has_pebs(void)
{
	u64 features = hw_rdmsr(MSR_IA32_MISC_ENABLE);
	struct hw_cpuid id = hw_cpuid(1, 0);

	return id.edx & CPUID_1_EDX_DS && id.ecx & CPUID_1_ECX_DTES64 &&
	       features & MSR_IA32_MISC_ENABLE_EMON &&
	       !(features & MSR_IA32_MISC_ENABLE_PEBS_UNAVAIL);
}

static int check_machine(const struct perfmon_id *id, const char **why)
{
	unsigned int format = CAPABILITY_FORMAT(id->capabilities);

	if (!has_pebs())
		return memsamp_refuse(
			why, -ENODEV,
			"PEBS is switched off; see the firmware's settings, or use --source burst");
	if (format < FIRST_FORMAT || format > LAST_FORMAT ||
	    (format >= PEBS_FIRST_ADAPTIVE_FORMAT &&
	     !(id->capabilities & CAPABILITY_BASELINE)))
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU's PEBS records have no data address that the module can read; use --source burst");
	/* The buffer must be mapped in user mode, which only perf can arrange. */
	if (hw_has_pti())
		return memsamp_refuse(
			why, -ENODEV,
			"page table isolation hides the PEBS buffer from the CPU; use --source perf, or boot with nopti");
	/* Erratum HSD29. */
	if (id->core == MEMSAMP_INTEL_HASWELL && hw_has_smt())
		return memsamp_refuse(
			why, -ENODEV,
			"on Haswell, the threads of a core spoil each other's counts; use --source perf, or boot with nosmt");
	return 0;
}

static void add_sampler(struct pebs_plan *plan, unsigned int counter, u64 event,
			u16 flags)
{
	if (plan->format >= PEBS_FIRST_ADAPTIVE_FORMAT)
		event |= ICL_EVENTSEL_ADAPTIVE;
	plan->samplers[plan->nr_samplers++] =
		(struct pebs_sampler){ counter, event, flags };
	plan->enable |= BIT_ULL(counter);
}

static void add_latency(struct pebs_plan *plan, const struct perfmon_id *id)
{
	const struct core_traits *traits = &traits_of_cores[id->core];
	unsigned int counter = traits->latency_on_last ? 3 : 1;

	add_sampler(plan, counter, traits->latency, MEMSAMP_PEBS_TIMED);
	if (id->version < 5)
		plan->enable |= BIT_ULL(32 + counter);
	if (traits->latency_on_last)
		plan->tally_counter = 0;
	plan->needs_auxiliary = traits->needs_auxiliary;
}

static void assign_counters(struct pebs_plan *plan, const struct perfmon_id *id,
			    enum memsamp_event event)
{
	const struct core_traits *traits = &traits_of_cores[id->core];

	plan->tally_counter = 2;
	if (event == MEMSAMP_EVENT_ACCESSES || event == MEMSAMP_EVENT_LOADS)
		add_sampler(plan, 0, PERFMON_ALL_LOADS, 0);
	if (event == MEMSAMP_EVENT_ACCESSES || event == MEMSAMP_EVENT_STORES)
		add_sampler(plan, 1, PERFMON_ALL_STORES, MEMSAMP_PEBS_STORE);
	if (event == MEMSAMP_EVENT_L1_MISS)
		add_sampler(plan, 0, traits->l1_miss, 0);
	if (event == MEMSAMP_EVENT_LLC_MISS)
		add_sampler(plan, 0, traits->llc_miss, 0);
	if (event == MEMSAMP_EVENT_LATENCY)
		add_latency(plan, id);
}

static u32 events_of(const struct core_traits *traits)
{
	return BIT(MEMSAMP_EVENT_ACCESSES) | BIT(MEMSAMP_EVENT_LOADS) |
	       BIT(MEMSAMP_EVENT_STORES) |
	       (traits->latency ? BIT(MEMSAMP_EVENT_LATENCY) : 0) |
	       (traits->l1_miss ? BIT(MEMSAMP_EVENT_L1_MISS) : 0) |
	       (traits->llc_miss ? BIT(MEMSAMP_EVENT_LLC_MISS) : 0);
}

int pebs_make_plan(struct pebs_plan *plan, enum memsamp_event event,
		   const char **why)
{
	const struct core_traits *traits;
	struct perfmon_id id;
	int err;

	err = perfmon_identify(&id, why) ?: check_machine(&id, why);
	if (err)
		return err;
	traits = &traits_of_cores[id.core];
	*plan = (struct pebs_plan){
		.format = CAPABILITY_FORMAT(id.capabilities),
		.events = events_of(traits),
		.splits_latency = traits->splits_latency,
	};
	plan->arming = plan->format < PEBS_FIRST_ADAPTIVE_FORMAT;
	plan->least_gap = max_t(u32, traits->least_period, 2) + plan->arming;
	if (!(plan->events & BIT(event)))
		return memsamp_refuse(why, -EOPNOTSUPP,
				      "one of the cores lacks that event");
	assign_counters(plan, &id, event);
	return 0;
}
