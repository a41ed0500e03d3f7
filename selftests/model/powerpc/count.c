// SPDX-License-Identifier: GPL-2.0
/* What the counters count, and what a sample holds: rules 3, 4, 7 and 8. */
#include <linux/memsamp_power8.h>

#include "pmu.h"

#define SIER_TYPE(type) ((u64)(type) << 15)
#define SIER_SOURCE(source, sub) ((u64)(source) << 1 | (u64)(sub) << 53)
#define MMCRA_LATENCY GENMASK_ULL(29, 19)
#define STALE_ADDRESS 0xdead0

atomic_t model_produced;
atomic_t model_counted;

static bool may_count(const struct model_pmu *pmu, unsigned int pmc,
		      const struct model_access *access)
{
	u64 mmcr0 = pmu->now.mmcr0, freezes = pmu->now.mmcr2 << 9 * (pmc - 1);

	if (model_machine.denied || !(model_machine.powernv || pmu->enabled) ||
	    mmcr0 & MMCR0_FC || (pmc > 4 && mmcr0 & MMCR0_FC56))
		return false;
	if (!access->in_kernel)
		return !(mmcr0 & MMCR0_FCP || freezes & BIT_ULL(62));
	if (model_machine.powernv)
		return !(mmcr0 & MMCR0_FCHV || freezes & BIT_ULL(57));
	return !(mmcr0 & MMCR0_FCS || freezes & BIT_ULL(63));
}

/* As perf numbers events: the counter, the unit, and the selector. */
static u32 event_on(const struct model_pmu *pmu, unsigned int pmc)
{
	u64 mmcr1 = pmu->now.mmcr1;

	return pmc << 16 | (mmcr1 >> (64 - 4 * pmc) & 0xf) << 12 |
	       (mmcr1 >> (32 - 8 * pmc) & 0xff);
}

static bool is_plain_event(u32 event, const struct model_access *access)
{
	return (event & 0xffff) == 0x02 ||
	       event == (access->is_store ? 0x20016 : 0x1002e);
}

static bool is_marked_event(u32 event, const struct model_access *access)
{
	switch (event) {
	case 0x400e0:
		return true;
	case 0x200e2:
		return !access->is_store && access->level != MEMSAMP_PLANT_L1;
	case 0x200e4:
		return !access->is_store && access->level >= MEMSAMP_PLANT_DRAM;
	default:
		return false;
	}
}

static u64 encode_latency(unsigned int cycles)
{
	u64 exponent = 0;

	for (; cycles > 0x7f; cycles >>= 2)
		exponent++;
	return exponent << 27 | (u64)cycles << 19;
}

void model_describe(struct model_registers *registers,
		    const struct model_access *access)
{
	static const u64 sources[MEMSAMP_PLANT_LEVELS] = {
		[MEMSAMP_PLANT_L1] = SIER_SOURCE(1, 0),
		[MEMSAMP_PLANT_LFB] = SIER_SOURCE(7, 0),
		[MEMSAMP_PLANT_L2] = SIER_SOURCE(2, 0),
		[MEMSAMP_PLANT_L3] = SIER_SOURCE(3, 0),
		[MEMSAMP_PLANT_DRAM] = SIER_SOURCE(4, 1),
		[MEMSAMP_PLANT_REMOTE] = SIER_SOURCE(4, 2),
	};
	bool marks_accesses = (registers->mmcra >> 1 & 3) == 1;
	bool times = registers->mmcra >> 16 & 7;

	registers->siar = access->ip;
	registers->sdar = access->address;
	registers->sier = SIER_SIAR_VALID | SIER_SDAR_VALID |
			  (access->in_kernel ? 0 : SIER_SIPR) |
			  SIER_TYPE(access->is_store ? MEMSAMP_SIER_STORE :
						       MEMSAMP_SIER_LOAD) |
			  (marks_accesses ? sources[access->level] : 0);
	registers->mmcra &= ~MMCRA_LATENCY;
	if (times)
		registers->mmcra |= encode_latency(access->latency);
}

/* Each way leaves an address that no workload has, so that a test can tell. */
static void spoil(struct model_registers *registers)
{
	static const u8 other_types[] = { 0, 3, 4, 5, 6, 7 };

	registers->sdar = STALE_ADDRESS;
	switch (model_random(6)) {
	case 0:
		registers->sier &= ~SIER_SIAR_VALID;
		break;
	case 1:
		registers->sier &= ~SIER_SDAR_VALID;
		break;
	case 2:
		registers->sier &= ~SIER_TYPE(7);
		registers->sier |= SIER_TYPE(
			other_types[model_random(ARRAY_SIZE(other_types))]);
		break;
	case 3:
		registers->sier ^= SIER_SIPR | SIER_SIHV;
		break;
	case 4:
		registers->siar = _THIS_IP_;
		break;
	default:
		registers->sdar = (unsigned long)registers;
	}
}

/* Returns whether the access is marked. After an alert, the last one stays. */
static bool mark(struct model_pmu *pmu, const struct model_access *access)
{
	if (!(pmu->now.mmcra & MMCRA_SAMPLE_ENABLE) ||
	    !model_one_in(model_machine.marking))
		return false;
	if (!(pmu->now.mmcr0 & MMCR0_PMXE))
		return true;
	model_describe(&pmu->now, access);
	pmu->is_good = !access->in_kernel;
	if (model_one_in(model_machine.spoiling)) {
		spoil(&pmu->now);
		pmu->is_good = false;
	}
	return true;
}

void model_feed(const struct model_access *access)
{
	struct model_pmu *pmu = this_cpu_ptr(&model_pmus);
	bool marked, sampled = false;

	if (model_is_emulated())
		return model_emulated_feed(access);
	model_pmu_switch_partition(pmu);
	marked = mark(pmu, access);
	for (unsigned int pmc = 1; pmc <= NR_PMCS; pmc++) {
		u32 *value = &pmu->now.pmc[pmc - 1];
		u32 event = pmc > 4 ? 0x02 : event_on(pmu, pmc);

		if (!may_count(pmu, pmc, access))
			continue;
		if (is_plain_event(event, access)) {
			++*value;
			if (event == 0x1002e && !access->in_kernel)
				atomic_inc(&model_counted);
		} else if (marked && is_marked_event(event, access)) {
			sampled |= ++*value == PMC_OVERFLOW;
		}
	}
	if (model_pmi_check(pmu) && sampled && pmu->is_good)
		atomic_inc(&model_produced);
	model_pmi_tick(pmu);
}
