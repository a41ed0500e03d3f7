// SPDX-License-Identifier: GPL-2.0
/* Each of these breaks a rule, or does what it warns of, as a driver might. */
#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/memsamp_power8.h>

#include "pmu.h"

#define LOADS_ON_PMC1 0x2e000000
#define MARKED_ON_PMC4 0xe0
#define MARK_ACCESSES 0x3
#define TIME_ACCESSES 0x13400
#define ALERTING (MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMCjCE | MMCR0_FC56)
#define SUPERVISOR_FREEZES_PMC1 BIT_ULL(63)

static struct model_machine usual;
static bool is_set_up;
static unsigned int nr_interrupts;
static bool was_nmi;
static bool clears_alert;

static void on_interrupt(struct pt_regs *regs)
{
	nr_interrupts++;
	was_nmi = in_nmi();
	if (clears_alert)
		hw_mtspr(SPRN_MMCR0, MMCR0_FC);
}

/* With the monitor's interrupt masked, as a careful driver has it. */
static void set(unsigned int spr, u64 value)
{
	unsigned long flags;

	powerpc_local_irq_pmu_save(flags);
	hw_mtspr(spr, value);
	powerpc_local_irq_pmu_restore(flags);
}

static struct model_pmu *pmu(void)
{
	return raw_cpu_ptr(&model_pmus);
}

static void feed(struct model_access access, unsigned int times)
{
	local_irq_disable();
	while (times--)
		model_feed(&access);
	local_irq_enable();
}

static void load(unsigned long address, unsigned int times)
{
	feed((struct model_access){ .ip = 4, address, .latency = 20 }, times);
}

static bool objected(unsigned int rule)
{
	return model_objected(&model_power8_sheet, rule);
}

static void run(u64 mmcr1, u64 mmcra, u32 period, u64 mmcr0)
{
	set(SPRN_MMCR0, MMCR0_FC);
	set(SPRN_MMCR1, mmcr1);
	set(SPRN_MMCR2, 0);
	set(SPRN_MMCRA, mmcra);
	for (unsigned int i = 0; i < NR_PMCS; i++)
		set(SPRN_PMC1 + i,
		    i == 3 && period ? PMC_OVERFLOW - period : 0);
	set(SPRN_MMCR0, mmcr0);
}

static void count_loads(void)
{
	run(LOADS_ON_PMC1, 0, 0, MMCR0_FC56);
}

static void sample_after(u32 period)
{
	run(MARKED_ON_PMC4, MARK_ACCESSES, period, ALERTING);
}

static bool absent_registers(void)
{
	static const unsigned int sprs[] = { SPRN_MMCR3, SPRN_MMCRC,
					     SPRN_MMCRH };
	bool all = true;

	for (size_t i = 0; i < ARRAY_SIZE(sprs); i++) {
		set(sprs[i], 0);
		all &= objected(1);
	}
	return all;
}

static bool any_cpu(void)
{
	hw_mfspr(SPRN_PMC1);
	return objected(1);
}

static bool after_release(void)
{
	hw_give_back_cpu();
	hw_release_pmu();
	set(SPRN_PMC1, 0);
	return objected(1);
}

static bool not_enabled(void)
{
	pmu()->enabled = false;
	count_loads();
	load(8, 10);
	if (pmu()->now.pmc[0])
		return false;
	model_machine.powernv = true;
	load(8, 10);
	return pmu()->now.pmc[0] == 10;
}

static bool not_in_use(void)
{
	count_loads();
	hw_give_back_cpu();
	load(8, 1);
	return objected(2) && !pmu()->now.mmcr1;
}

static bool kernel_on_bare_metal(void)
{
	const struct model_access kernel = { .in_kernel = true };

	count_loads();
	set(SPRN_MMCR2, SUPERVISOR_FREEZES_PMC1);
	feed(kernel, 5);
	model_machine.powernv = true;
	feed(kernel, 7);
	set(SPRN_MMCR0, MMCR0_FC);
	load(8, 100);
	return pmu()->now.pmc[0] == 7;
}

static bool run_counters_alert(void)
{
	run(0, 0, 0, ALERTING & ~MMCR0_FC56);
	set(SPRN_PMC5, PMC_OVERFLOW - 3);
	load(8, 3);
	return nr_interrupts == 1;
}

static bool marked_event_misplaced(void)
{
	run(MARKED_ON_PMC4 << 8, MARK_ACCESSES, 0, MMCR0_FC56);
	load(8, 10);
	if (pmu()->now.pmc[2])
		return false;
	run(MARKED_ON_PMC4 | BIT_ULL(48), MARK_ACCESSES, 0, MMCR0_FC56);
	load(8, 10);
	if (pmu()->now.pmc[3])
		return false;
	run(MARKED_ON_PMC4, MARK_ACCESSES & ~MMCRA_SAMPLE_ENABLE, 0,
	    MMCR0_FC56);
	load(8, 10);
	return !pmu()->now.pmc[3];
}

static bool marks_a_share(void)
{
	model_machine.marking = 4;
	run(MARKED_ON_PMC4, MARK_ACCESSES, 0, MMCR0_FC56);
	load(8, 4000);
	return pmu()->now.pmc[3] > 700 && pmu()->now.pmc[3] < 1300;
}

static bool reserved_settings(void)
{
	static const u64 mmcras[] = { 3 << 1, 15 << 8, 15 << 12,
				      0x81ULL << 32 };
	bool all = true;

	for (size_t i = 0; i < ARRAY_SIZE(mmcras); i++) {
		set(SPRN_MMCRA, mmcras[i]);
		all &= objected(5);
	}
	set(SPRN_MMCR0, MMCR0_FC | MMCR0_EBE);
	all &= objected(5);
	set(SPRN_MMCR0, MMCR0_FC | MMCR0_PMCC_U6);
	return all & objected(5);
}

static bool changed_while_running(void)
{
	bool all;

	sample_after(100);
	set(SPRN_MMCR1, LOADS_ON_PMC1);
	all = objected(5);
	set(SPRN_MMCRA, MARK_ACCESSES | TIME_ACCESSES);
	return all & objected(5);
}

static bool rearmed_unloaded(void)
{
	const u64 alerted = MMCR0_FC | MMCR0_PMAO;

	sample_after(2);
	load(8, 2);
	set(SPRN_MMCR0, ALERTING);
	return nr_interrupts == 1 &&
	       (pmu()->now.mmcr0 & (alerted | MMCR0_PMXE)) == alerted;
}

static bool alert_left_standing(void)
{
	clears_alert = false;
	sample_after(1);
	load(8, 1);
	return objected(6) && nr_interrupts > 1;
}

static bool sample_read_late(void)
{
	sample_after(1);
	load(8, 1);
	load(16, 1);
	if (pmu()->now.sdar != 8)
		return false;
	sample_after(100);
	load(24, 1);
	return pmu()->now.sdar == 24;
}

static bool unusable_samples(void)
{
	const struct model_registers *now = &pmu()->now;
	unsigned long kinds = 0;

	model_machine.spoiling = 1;
	sample_after(1000);
	for (int i = 0; i < 500; i++) {
		u64 type;

		load(8, 1);
		type = MEMSAMP_SIER_TYPE(now->sier);
		kinds |= !(now->sier & SIER_SIAR_VALID) << 0 |
			 !(now->sier & SIER_SDAR_VALID) << 1 |
			 (type == 0 || type == 7) << 2 |
			 (type > 2 && type < 7) << 3 |
			 is_kernel_addr(now->siar) << 4 |
			 is_kernel_addr(now->sdar) << 5;
	}
	return kinds == GENMASK(5, 0);
}

static bool latency_not_asked_for(void)
{
	sample_after(100);
	load(8, 1);
	if (pmu()->now.mmcra != MARK_ACCESSES)
		return false;
	run(MARKED_ON_PMC4, MARK_ACCESSES | TIME_ACCESSES, 100, ALERTING);
	load(8, 1);
	return (pmu()->now.mmcra >> 19 & 0x7f) == 20;
}

static bool only_soft_disabled(void)
{
	model_machine.lateness = 1;
	sample_after(1);
	load(8, 1);
	if (nr_interrupts)
		return false;
	local_irq_disable();
	hw_mfspr(SPRN_PMC4);
	local_irq_enable();
	return nr_interrupts == 1 && was_nmi;
}

static bool interrupt_after_stop(void)
{
	model_machine.lateness = 1;
	sample_after(1);
	load(8, 1);
	set(SPRN_MMCR0, MMCR0_FC);
	irq_work_sync(&pmu()->straggler);
	return nr_interrupts == 1;
}

static bool interrupt_for_nothing(void)
{
	model_machine.spurious = 1;
	sample_after(100);
	load(8, 1);
	return nr_interrupts == 1;
}

static bool alert_restored(void)
{
	set(SPRN_MMCR0, MMCR0_FC | MMCR0_PMAO);
	load(8, 1);
	model_machine.pvr = PVR_POWER8E << 16;
	set(SPRN_MMCR0, MMCR0_FC | MMCR0_PMAO);
	load(8, 1);
	return nr_interrupts == 1;
}

static bool released_with(unsigned int spr, u64 value, bool in_use)
{
	set(spr, value);
	pmu()->in_use = in_use;
	hw_release_pmu();
	model_pmu_power_on(pmu());
	return objected(10) && !hw_reserve_pmu(on_interrupt);
}

static bool released_untidily(void)
{
	return released_with(SPRN_MMCR0, 0, false) &&
	       released_with(SPRN_MMCRA, MARK_ACCESSES, false) &&
	       released_with(SPRN_SDAR, 8, false) &&
	       released_with(SPRN_SDAR, 0, true) &&
	       released_with(SPRN_PMC3, 1, false);
}

/* Before a check it sets up a machine with no quirks; after it, undoes that. */
static void reset(void)
{
	irq_work_sync(&pmu()->straggler);
	model_pmu_power_on(pmu());
	if (is_set_up) {
		if (model_pmu_is_reserved())
			hw_release_pmu();
		model_machine = usual;
	} else {
		usual = model_machine;
		model_machine = (struct model_machine){ .pvr = PVR_POWER8 << 16,
							.marking = 1 };
		nr_interrupts = 0;
		clears_alert = true;
		hw_reserve_pmu(on_interrupt);
		hw_take_cpu();
	}
	is_set_up = !is_set_up;
}

static const struct model_check checks[] = {
	{ 1, "an SPR that is absent or the hypervisor's", absent_registers },
	{ 1, "an access that could land on any CPU", any_cpu },
	{ 1, "an access after the release", after_release },
	{ 2, "a partition counts nothing unasked", not_enabled },
	{ 2, "running while not marked in use", not_in_use },
	{ 3, "on bare metal the kernel is no supervisor",
	  kernel_on_bare_metal },
	{ 3, "PMC5 runs and alerts unless frozen", run_counters_alert },
	{ 4, "a marked event set up wrongly counts nothing",
	  marked_event_misplaced },
	{ 4, "only a share is marked", marks_a_share },
	{ 5, "reserved settings", reserved_settings },
	{ 5, "a change while the counters run", changed_while_running },
	{ 6, "rearming without reloading alerts again", rearmed_unloaded },
	{ 6, "a handler that leaves PMAO set", alert_left_standing },
	{ 7, "a sample is held only until rearming", sample_read_late },
	{ 8, "samples are unusable in every way", unusable_samples },
	{ 8, "no latency without a threshold event", latency_not_asked_for },
	{ 9, "a late interrupt enters soft-disabled code", only_soft_disabled },
	{ 9, "one comes after the stop", interrupt_after_stop },
	{ 9, "one comes with no overflow", interrupt_for_nothing },
	{ 9, "a POWER8E ignores a restored alert", alert_restored },
	{ 10, "a release that leaves something behind", released_untidily },
	{}
};

const struct model_sheet model_power8_sheet = {
	.name = "power8",
	.nr_rules = 10,
	.checks = checks,
	.reset = reset,
};
