// SPDX-License-Identifier: GPL-2.0
/* The counters' registers, and who may write what to them. */
#include <linux/module.h>

#include "pmu.h"

#define object(...) model_object(&model_pebs_sheet, __VA_ARGS__)
#define fault(...) (object(__VA_ARGS__), false)

MODEL_KNOB(perf_busy, 0, "perf or the NMI watchdog holds the counters");
MODEL_KNOB(counter_taken, 0, "with the next model_cpu, CPU 1 has one running");

static DEFINE_PER_CPU(struct pmu, pmus);
static unsigned long reserved;

struct pmu *model_pmu(void)
{
	return this_cpu_ptr(&pmus);
}

bool hw_reserve_counter(unsigned int n)
{
	return !READ_ONCE(perf_busy) && !test_and_set_bit(n, &reserved);
}

void hw_release_counter(unsigned int n)
{
	if (!test_and_clear_bit(n, &reserved))
		object(12, "counter %u is released, but was not reserved", n);
	else if (!reserved)
		model_check_released();
}

void model_pmu_forget_reservations(void)
{
	reserved = 0;
}

static u64 all_counters(void)
{
	return GENMASK_ULL(model_core()->nr_counters - 1, 0);
}

/* Which counter @msr is, of those that start at @first; or -1. */
static int counter_of(u32 msr, u32 first)
{
	return msr - first < model_core()->nr_counters ? msr - first : -1;
}

/* NULL if this core lacks it. Sets the bits that it has, and its counter. */
static u64 *find_register(u32 msr, u64 *legal, int *counter)
{
	struct pmu_registers *now = &model_pmu()->now;
	const struct model_core *core = model_core();

	*legal = U64_MAX;
	*counter = counter_of(msr, MSR_IA32_PERFCTR0);
	if (*counter >= 0)
		return &now->counts[*counter];
	*counter = counter_of(msr, MSR_IA32_PMC0);
	if (*counter >= 0) {
		*legal = PMU_COUNTER_MASK;
		return core->lacks_full_width ? NULL : &now->counts[*counter];
	}
	*counter = counter_of(msr, MSR_P6_EVNTSEL0);
	if (*counter >= 0) {
		*legal = U32_MAX | (core->is_adaptive ? SELECT_ADAPTIVE : 0);
		return &now->selects[*counter];
	}
	switch (msr) {
	case MSR_CORE_PERF_GLOBAL_CTRL:
		*legal = all_counters() | GENMASK_ULL(34, 32);
		return &now->control;
	case MSR_IA32_PEBS_ENABLE:
		*legal = core->version < 5 ? 0xf0000000fULL : all_counters();
		return &now->pebs_enable;
	case MSR_PEBS_DATA_CFG:
		*legal = GENMASK_ULL(3, 0) | GENMASK_ULL(31, 24);
		return core->is_adaptive ? &now->data_config : NULL;
	case MSR_PEBS_LD_LAT_THRESHOLD:
		*legal = U16_MAX;
		return core->latency_event ? &now->latency_threshold : NULL;
	case MSR_IA32_DS_AREA:
		return &now->ds_area;
	}
	return NULL;
}

static bool is_read_only(u32 msr)
{
	return msr == MSR_IA32_PERF_CAPABILITIES || msr == MSR_IA32_MISC_ENABLE;
}

static bool pmu_has_msr(u32 msr)
{
	int counter;
	u64 legal;
	bool has;

	preempt_disable();
	has = is_read_only(msr) || find_register(msr, &legal, &counter);
	preempt_enable();
	return has && !model_profile->is_amd;
}

static bool pmu_read(u32 msr, u64 *value)
{
	const struct model_core *core = model_core();
	int counter;
	u64 legal;

	if (msr == MSR_IA32_PERF_CAPABILITIES)
		*value = BIT(6) | BIT(7) | core->format << 8 |
			 !core->lacks_full_width << 13 |
			 core->is_adaptive << 14;
	else if (msr == MSR_IA32_MISC_ENABLE)
		*value = !model_profile->pmu_is_off << 7 |
			 model_profile->pebs_is_off << 12;
	else
		*value = *find_register(msr, &legal, &counter);
	return true;
}

static unsigned long running_pebs(const struct pmu *pmu)
{
	return pmu->running & pmu->now.pebs_enable;
}

static void check_change(struct pmu *pmu, u32 msr, u64 changed)
{
	if (running_pebs(pmu))
		model_pebs_check_index(pmu);
	if (!changed)
		return;
	if (msr == MSR_IA32_PEBS_ENABLE &&
	    (changed | changed >> 32) & pmu->running)
		object(8, "PEBS_ENABLE changes for a counter that runs");
	if ((msr == MSR_IA32_DS_AREA || msr == MSR_PEBS_DATA_CFG) &&
	    running_pebs(pmu))
		object(8, "MSR %#x changes while PEBS runs", msr);
	else if (msr == MSR_PEBS_DATA_CFG && model_pebs_has_records(pmu))
		object(8, "DATA_CFG changes with records in the buffer");
}

static void follow_change(struct pmu *pmu)
{
	unsigned long ran = running_pebs(pmu);

	pmu->running = 0;
	for (unsigned int n = 0; n < PMU_MAX_COUNTERS; n++)
		if (pmu->now.selects[n] & SELECT_ENABLE)
			pmu->running |= pmu->now.control & BIT(n);
	pmu->armed &= pmu->now.pebs_enable;
	if (running_pebs(pmu) & ~ran)
		model_pebs_begin(pmu);
}

static bool pmu_write(u32 msr, u64 value)
{
	struct pmu *pmu = model_pmu();
	int counter;
	u64 legal;
	u64 *place = find_register(msr, &legal, &counter);

	if (!place)
		return fault(1, "MSR %#x is read-only", msr);
	if (msr == MSR_IA32_DS_AREA &&
	    sign_extend64(value, __VIRTUAL_MASK_SHIFT) != value)
		return fault(1, "DS_AREA %#llx is not canonical", value);
	if (value & ~legal)
		return fault(2, "MSR %#x has no bits %#llx", msr,
			     value & ~legal);
	if (counter < 0 ? !reserved : !test_bit(counter, &reserved))
		object(12, "MSR %#x is written without a reservation", msr);

	if (counter_of(msr, MSR_IA32_PERFCTR0) >= 0)
		value = sign_extend64(value, 31) & PMU_COUNTER_MASK;
	if (counter >= 0 && place == &pmu->now.counts[counter])
		pmu->armed &= ~BIT(counter);
	check_change(pmu, msr, *place ^ value);
	*place = value;
	follow_change(pmu);
	return true;
}

/* What perf leaves behind, so that a driver has something to restore. */
static void leave_traces(struct pmu_registers *registers)
{
	for (unsigned int n = 0; n < model_core()->nr_counters; n++) {
		registers->counts[n] = 0x123456789aULL + n;
		registers->selects[n] = 0x1300c0 + n;
	}
	registers->control = all_counters() | GENMASK_ULL(34, 32);
	registers->data_config = model_core()->is_adaptive ? 0x2 : 0;
	registers->latency_threshold = model_core()->latency_event ? 77 : 0;
	registers->ds_area = 0xfffffe0000123000ULL;
	if (READ_ONCE(counter_taken) && smp_processor_id() == 1)
		registers->selects[1] |= SELECT_ENABLE;
}

static void pmu_reset(bool cold)
{
	struct pmu *pmu = model_pmu();

	*pmu = (struct pmu){};
	if (!cold)
		leave_traces(&pmu->first);
	pmu->now = pmu->first;
}

static void pmu_check_released(void)
{
	const struct pmu *pmu = model_pmu();
	const u64 *first = (const u64 *)&pmu->first;
	const u64 *now = (const u64 *)&pmu->now;

	for (size_t i = 0; i < sizeof(pmu->now) / sizeof(u64); i++)
		if (now[i] != first[i])
			object(12, "word %zu of the registers is left at %#llx",
			       i, now[i]);
}

const struct model_unit model_pmu_unit = {
	.sheet = &model_pebs_sheet,
	.cpu_rule = 12,
	.has_msr = pmu_has_msr,
	.read = pmu_read,
	.write = pmu_write,
	.reset = pmu_reset,
	.check_released = pmu_check_released,
};
