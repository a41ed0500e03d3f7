// SPDX-License-Identifier: GPL-2.0
/* Each rule of the PEBS model, broken. */
#include <linux/gfp.h>

#include "pebs_rig.h"
#include "pmi.h"

#define NEW "sapphirerapids"
#define OLD "skylake"
#define EVENT_LATENCY 0x01cd
#define SELECT_MSR (MSR_P6_EVNTSEL0 + RIG_COUNTER)
#define COUNT_MSR (MSR_IA32_PMC0 + RIG_COUNTER)
/* Loads that give a record, even of the latency event. */
#define PLENTY (64 * RIG_PERIOD)

static bool objected(unsigned int rule)
{
	return model_objected(&model_pebs_sheet, rule);
}

static void run(unsigned int nr_loads)
{
	rig_start();
	rig_load(nr_loads, false);
}

static bool faults(unsigned int rule, const char *profile, u32 msr, u64 value)
{
	model_become(profile);
	return !rig_write(msr, value) && objected(rule);
}

static bool a_right_driver_passes(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	run(3 * RIG_PERIOD);
	return rig_nr_records() == 3 && rig.records[1] == RIG_IP &&
	       rig.records[4] == RIG_ADDRESS;
}

static bool absent_msrs(void)
{
	return faults(1, OLD, MSR_P6_EVNTSEL0 + 4, 0) &&
	       faults(1, OLD, MSR_PEBS_DATA_CFG, 0) &&
	       faults(1, "westmere", MSR_IA32_PMC0, 0);
}

static bool illegal_writes(void)
{
	return faults(1, NEW, MSR_CORE_PERF_GLOBAL_STATUS, 0) &&
	       faults(1, NEW, MSR_IA32_PERF_CAPABILITIES, 0) &&
	       faults(1, NEW, MSR_IA32_DS_AREA, BIT_ULL(62));
}

static bool reserved_bits(void)
{
	return faults(2, OLD, SELECT_MSR, SELECT_ADAPTIVE) &&
	       faults(2, NEW, MSR_IA32_PEBS_ENABLE, BIT_ULL(33)) &&
	       faults(2, OLD, MSR_IA32_PEBS_ENABLE, BIT_ULL(63)) &&
	       faults(2, OLD, MSR_CORE_PERF_GLOBAL_CTRL, BIT(4)) &&
	       faults(2, NEW, COUNT_MSR, U64_MAX);
}

static bool narrow_write(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_write(MSR_IA32_PERFCTR0 + RIG_COUNTER, 0x180000000);
	return rig_read(COUNT_MSR) == 0xffff80000000;
}

static bool missing_enables(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_load(PLENTY, false);
	rig_start();
	rig_load(PLENTY, true);
	rig_write(SELECT_MSR, rig.select & ~SELECT_ENABLE);
	rig_load(PLENTY, false);
	return rig_read(COUNT_MSR) == rig.ds->reloads[RIG_COUNTER] &&
	       !rig_nr_records();
}

static bool wrong_counter(void)
{
	rig_prepare("haswell", EVENT_LATENCY);
	run(PLENTY);
	return objected(3) && !rig_nr_records();
}

static bool modifiers(void)
{
	static const u8 bits[] = { 18, 21, 23, 24 };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		rig_prepare(NEW, EVENT_LOADS);
		rig_write(SELECT_MSR, rig.select | BIT(bits[i]));
		run(RIG_PERIOD);
		if (!objected(3) || rig_nr_records())
			return false;
	}
	return true;
}

static bool null_ds_area(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_write(MSR_IA32_DS_AREA, 0);
	run(RIG_PERIOD);
	return objected(4);
}

static bool freed_buffer(void)
{
	unsigned long page = get_zeroed_page(GFP_KERNEL | __GFP_NOFAIL);

	rig_prepare(NEW, EVENT_LOADS);
	rig.ds->base = rig.ds->index = page;
	rig.ds->threshold = rig.ds->maximum = page + PAGE_SIZE;
	rig_start();
	/* So that nobody gets the page in between. */
	local_irq_disable();
	free_page(page);
	rig_load(RIG_PERIOD, false);
	local_irq_enable();
	return objected(4) && !rig_nr_records();
}

static bool isolated_buffer(void)
{
	rig_prepare("pti", EVENT_LOADS);
	run(RIG_PERIOD);
	return objected(4) && !rig_nr_records();
}

static bool entering_a_guest(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_call(model_pmu_enter_guest);
	return objected(4);
}

static bool full_buffer(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	run((RIG_CAPACITY + 3) * RIG_PERIOD);
	return rig_nr_records() == RIG_CAPACITY &&
	       rig_read(COUNT_MSR) == 2 * RIG_PERIOD;
}

static bool objects_to_threshold(long offset)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig.ds->threshold += offset;
	rig_start();
	return objected(5);
}

static bool bad_thresholds(void)
{
	return objects_to_threshold(-8) && objects_to_threshold(64);
}

static bool zero_reload(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig.ds->reloads[RIG_COUNTER] = 0;
	run(PLENTY);
	return rig_nr_records() == 1;
}

static bool short_period(void)
{
	rig_prepare("haswell", EVENT_LOADS);
	rig.ds->reloads[RIG_COUNTER] = -31 & PMU_COUNTER_MASK;
	run(RIG_PERIOD + 1);
	return objected(6);
}

static bool interrupting_counter(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_write(SELECT_MSR, rig.select | SELECT_INTERRUPT);
	rig_start();
	return objected(6);
}

static void unmask(void)
{
	hw_write_lvtpc(APIC_DM_NMI);
}

/* The next record raises a PMI. */
static void prepare_pmi(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig.ds->threshold = rig.ds->base + rig.record_size;
	rig_call(unmask);
}

static bool masked_interrupt(void)
{
	bool is_late, is_single;

	prepare_pmi();
	run(RIG_PERIOD);
	is_late = !rig.nr_nmis;
	rig_load(3 * RIG_PERIOD, false);
	rig_call(model_pmi_deliver);
	is_single = rig.nr_nmis == 1 && rig_nr_records() == 4;
	rig_call(unmask);
	rig_load(RIG_PERIOD, false);
	rig_call(model_pmi_deliver);
	return is_late && is_single && rig.nr_nmis == 2 &&
	       rig_read(MSR_CORE_PERF_GLOBAL_STATUS) & BIT_ULL(STATUS_PEBS_BIT);
}

static bool unclaimed_after_stop(void)
{
	prepare_pmi();
	run(RIG_PERIOD);
	rig.claims = false;
	rig_stop();
	rig_call(model_pmi_deliver);
	return objected(7);
}

static bool claimed_foreign_nmi(void)
{
	prepare_pmi();
	rig_call(model_pmi_send_foreign);
	return objected(7);
}

static bool objects_while_running(u32 msr, u64 value)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_start();
	rig_write(msr, value);
	return objected(8);
}

static bool changes_while_running(void)
{
	return objects_while_running(MSR_IA32_DS_AREA, 0) &&
	       objects_while_running(MSR_PEBS_DATA_CFG, 0) &&
	       objects_while_running(MSR_IA32_PEBS_ENABLE, 0);
}

static bool drain_while_running(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	run(RIG_PERIOD);
	rig.ds->index = rig.ds->base;
	rig_stop();
	return objected(8);
}

static bool layout_change_with_records(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	run(RIG_PERIOD);
	rig_stop();
	rig_write(MSR_PEBS_DATA_CFG, 0);
	return objected(8);
}

/* The words of the first record from the address on. */
static const u64 *sample_memory(void)
{
	run(PLENTY);
	rig_stop();
	return rig.records + (rig.record_size == 64 ? 0x20 : 0x98) / 8;
}

static bool is_garbage(const u64 *memory)
{
	return memory[0] == RIG_ADDRESS && memory[1] > U16_MAX &&
	       (u32)memory[2] != RIG_LATENCY && memory[2] >> 32 != RIG_LATENCY;
}

static bool untimed_loads(void)
{
	rig_prepare("icelake", EVENT_LOADS);
	return is_garbage(sample_memory());
}

static bool missing_latency_bit(void)
{
	rig_prepare(OLD, EVENT_LATENCY);
	if (!is_garbage(sample_memory()))
		return false;
	rig_prepare(OLD, EVENT_LATENCY);
	rig_write(MSR_IA32_PEBS_ENABLE, 0x100000001ULL << RIG_COUNTER);
	return (sample_memory()[1] & 0xf) == 3;
}

static bool missing_auxiliary(void)
{
	rig_prepare(NEW, EVENT_LATENCY);
	if (!is_garbage(sample_memory()))
		return false;
	rig_prepare(NEW, EVENT_LATENCY);
	rig_write(MSR_P6_EVNTSEL0,
		  EVENT_AUXILIARY | SELECT_USER | SELECT_ENABLE);
	return (sample_memory()[1] & 0xf) == 3;
}

static bool gives_basic_record(u32 msr, u64 cleared)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_write(msr, rig_read(msr) & ~cleared);
	run(RIG_PERIOD);
	return rig.ds->index - rig.ds->base == 32 && rig.records[0] >> 48 == 32;
}

static bool missing_memory_group(void)
{
	return gives_basic_record(SELECT_MSR, SELECT_ADAPTIVE) &&
	       gives_basic_record(MSR_PEBS_DATA_CFG, PEBS_DATACFG_MEMINFO);
}

static bool wrong_fields(void)
{
	u64 latency;

	rig_prepare("graniterapids", EVENT_LATENCY);
	latency = sample_memory()[2];
	rig_prepare(OLD, EVENT_LOADS);
	run(RIG_PERIOD + 1);
	return latency >> 32 == RIG_LATENCY && (u16)latency != RIG_LATENCY &&
	       rig.records[0xb0 / 8] == RIG_IP && rig.records[1] != RIG_IP;
}

static bool unclear_status(void)
{
	unsigned long seen = 0;

	rig_prepare("broadwell", EVENT_LOADS);
	rig_write(MSR_IA32_PEBS_ENABLE, BIT(RIG_COUNTER) | BIT(2));
	for (unsigned int i = 0; i < 4000 && seen != 0x7; i++) {
		run(RIG_PERIOD + 1);
		rig_stop();
		seen |= BIT(hweight64(rig.records[0x90 / 8]));
		rig.ds->index = rig.ds->base;
	}
	return seen == 0x7;
}

static bool latency_as_a_count(void)
{
	u64 count;

	rig_prepare(NEW, EVENT_LATENCY);
	rig_write(COUNT_MSR, 0);
	run(PLENTY);
	count = rig_read(COUNT_MSR);
	return count && count < PLENTY / 2;
}

static bool records_outlast_a_switch(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	run(RIG_PERIOD);
	schedule_timeout_uninterruptible(1);
	rig_load(RIG_PERIOD, false);
	return rig_nr_records() == 2;
}

static bool running_into_suspend(void)
{
	rig_prepare(NEW, EVENT_LOADS);
	rig_start();
	model_lose_power();
	return objected(12) && !rig_read(MSR_IA32_DS_AREA) &&
	       !rig_read(MSR_IA32_PEBS_ENABLE) && !rig_read(SELECT_MSR);
}

static bool no_reservation(void)
{
	model_become(NEW);
	rig_write(SELECT_MSR, 0);
	return objected(12);
}

static bool changed_at_release(void)
{
	model_become(NEW);
	hw_reserve_counter(0);
	rig_write(MSR_PEBS_LD_LAT_THRESHOLD, 3);
	hw_release_counter(0);
	return objected(12);
}

static const struct model_check checks[] = {
	{ 3, "a right driver gets its records", a_right_driver_passes },
	{ 1, "absent MSRs fault", absent_msrs },
	{ 1, "read-only MSRs and a bad DS_AREA fault", illegal_writes },
	{ 2, "reserved bits fault", reserved_bits },
	{ 2, "a narrow write is sign-extended", narrow_write },
	{ 3, "nothing counts without every enable", missing_enables },
	{ 3, "an event on the wrong counter", wrong_counter },
	{ 3, "edge, any thread, invert and cmask", modifiers },
	{ 4, "a null DS area", null_ds_area },
	{ 4, "a freed buffer", freed_buffer },
	{ 4, "a buffer that PTI hides", isolated_buffer },
	{ 4, "PEBS left on for a guest", entering_a_guest },
	{ 5, "a full buffer loses records silently", full_buffer },
	{ 5, "a threshold off a record, or past the end", bad_thresholds },
	{ 6, "a reload value of zero ends sampling", zero_reload },
	{ 6, "a period below the core's least", short_period },
	{ 6, "INT on a PEBS counter", interrupting_counter },
	{ 7, "the NMI is late, and single while masked", masked_interrupt },
	{ 7, "an NMI after the stop goes unclaimed", unclaimed_after_stop },
	{ 7, "a foreign NMI is claimed", claimed_foreign_nmi },
	{ 8, "MSRs change while PEBS runs", changes_while_running },
	{ 8, "the index moves while PEBS runs", drain_while_running },
	{ 8, "DATA_CFG changes over records", layout_change_with_records },
	{ 9, "all loads give no latency or source", untimed_loads },
	{ 9, "nor does latency without its enable bit", missing_latency_bit },
	{ 9, "nor without the auxiliary event", missing_auxiliary },
	{ 9, "the memory group must be asked for twice", missing_memory_group },
	{ 10, "the next IP and the other latency mislead", wrong_fields },
	{ 10, "a status of format 2 can be 0 or several", unclear_status },
	{ 11, "the latency event is no count of loads", latency_as_a_count },
	{ 12, "records outlast a context switch", records_outlast_a_switch },
	{ 12, "running into a suspend clears the MSRs", running_into_suspend },
	{ 12, "a write without the reservation", no_reservation },
	{ 12, "a register left changed at release", changed_at_release },
	{},
};

const struct model_sheet model_pebs_sheet = {
	.name = "pebs",
	.nr_rules = 12,
	.checks = checks,
	.reset = rig_reset,
};
