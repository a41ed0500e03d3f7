// SPDX-License-Identifier: GPL-2.0
/* What an access does to the counters. */
#include <linux/module.h>

#include "pmi.h"
#include "pmu.h"

MODEL_KNOB(latency_share, 4, "the latency unit follows one load in so many");

/* The counters that can count @event. */
static unsigned long counters_for(const struct model_core *core, u16 event)
{
	if (!event)
		return 0;
	if (event == core->latency_event)
		return core->latency_counters;
	if (event == EVENT_LOADS || event == EVENT_STORES ||
	    event == core->l1_miss_event || event == core->llc_miss_event ||
	    (event == EVENT_AUXILIARY && core->needs_auxiliary))
		return core->memory_counters;
	return 0;
}

static bool is_event(const struct pmu *pmu, u16 event,
		     const struct model_access *access)
{
	const struct model_core *core = model_core();

	if (access->is_store)
		return event == EVENT_STORES;
	if (event == core->latency_event)
		return access->latency > pmu->now.latency_threshold &&
		       model_one_in(READ_ONCE(latency_share));
	/* A load that finds its line on the way has not missed by itself. */
	if (event == core->l1_miss_event)
		return access->level >= MEMSAMP_PLANT_L2;
	if (event == core->llc_miss_event)
		return access->level >= MEMSAMP_PLANT_DRAM;
	return event == EVENT_LOADS;
}

static bool counts(const struct pmu *pmu, unsigned int n,
		   const struct model_access *access)
{
	u64 select = pmu->now.selects[n];

	if (!(select & (access->in_kernel ? SELECT_KERNEL : SELECT_USER)))
		return false;
	if (!(counters_for(model_core(), select) & BIT(n)) ||
	    select & SELECT_MODIFIERS) {
		model_object(&model_pebs_sheet, 3,
			     "counter %u cannot count %#llx", n, select);
		return false;
	}
	return is_event(pmu, select, access);
}

/* Returns whether this event is to be recorded. */
static bool advance(struct pmu *pmu, unsigned int n)
{
	u64 *count = &pmu->now.counts[n];

	*count = (*count + 1) & PMU_COUNTER_MASK;
	if (__test_and_clear_bit(n, &pmu->armed))
		return true;
	if (*count)
		return false;
	*model_global_status() |= BIT_ULL(n);
	if (pmu->now.selects[n] & SELECT_INTERRUPT)
		model_pmi_raise(n);
	if (!(pmu->now.pebs_enable & BIT(n)))
		return false;
	/* Older cores record the event after the one that overflows. */
	if (model_core()->format < 4)
		pmu->armed |= BIT(n);
	return model_core()->format >= 4;
}

void model_pmu_count(const struct model_access *access)
{
	struct pmu *pmu = model_pmu();
	unsigned long due = 0;
	unsigned int n;

	for_each_set_bit(n, &pmu->running, PMU_MAX_COUNTERS)
		if (counts(pmu, n, access) && advance(pmu, n))
			due |= BIT(n);
	if (due)
		model_pebs_record(pmu, due, access);
}

void model_pmu_enter_guest(void)
{
	struct pmu *pmu = model_pmu();

	if (pmu->now.pebs_enable) {
		model_object(&model_pebs_sheet, 4,
			     "PEBS would write through a guest's page tables");
		return;
	}
	/* At the exit, KVM loads what perf believes that the host had. */
	pmu->now.ds_area = pmu->first.ds_area;
	pmu->now.data_config = pmu->first.data_config;
}
