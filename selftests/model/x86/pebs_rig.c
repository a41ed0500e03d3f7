// SPDX-License-Identifier: GPL-2.0
#include <linux/gfp.h>

#include "pebs_rig.h"

#define RECORDS_OFFSET 512

struct rig rig;

bool rig_write(u32 msr, u64 value)
{
	int err;

	local_irq_disable();
	err = hw_wrmsr_safe(msr, value);
	local_irq_enable();
	return !err;
}

u64 rig_read(u32 msr)
{
	u64 value;

	local_irq_disable();
	value = hw_rdmsr(msr);
	local_irq_enable();
	return value;
}

void rig_load(unsigned int times, bool in_kernel)
{
	const struct model_access access = {
		.ip = RIG_IP,
		.address = RIG_ADDRESS,
		.level = MEMSAMP_PLANT_L2,
		.latency = RIG_LATENCY,
		.in_kernel = in_kernel,
	};
	unsigned long flags;

	local_irq_save(flags);
	while (times--)
		model_feed(&access);
	local_irq_restore(flags);
}

void rig_call(void (*function)(void))
{
	local_irq_disable();
	function();
	local_irq_enable();
}

unsigned int rig_nr_records(void)
{
	return (rig.ds->index - rig.ds->base) / rig.record_size;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	rig.nr_nmis += !!in_nmi();
	return rig.claims;
}

static void prepare_ds(const struct model_core *core)
{
	void *page = (void *)get_zeroed_page(GFP_KERNEL | __GFP_NOFAIL);

	rig.ds = page;
	rig.records = page + RECORDS_OFFSET;
	rig.record_size = core->format == 2 ? 192 :
			  core->format == 3 ? 200 :
					      64;
	rig.ds->base = rig.ds->index = (unsigned long)rig.records;
	rig.ds->maximum = rig.ds->base + RIG_CAPACITY * rig.record_size;
	rig.ds->threshold = rig.ds->maximum;
	rig.ds->reloads[RIG_COUNTER] = -RIG_PERIOD & PMU_COUNTER_MASK;
}

void rig_prepare(const char *profile, u16 event)
{
	const struct model_core *core;

	rig_reset();
	model_become(profile);
	core = model_core();
	for (unsigned int n = 0; n < core->nr_counters; n++)
		hw_reserve_counter(n);
	prepare_ds(core);
	rig.claims = true;
	hw_register_nmi(on_nmi);
	rig.select = event | SELECT_USER | SELECT_ENABLE |
		     (core->is_adaptive ? SELECT_ADAPTIVE : 0);

	rig_stop();
	if (core->is_adaptive)
		rig_write(MSR_PEBS_DATA_CFG, PEBS_DATACFG_MEMINFO);
	rig_write(MSR_IA32_DS_AREA, (unsigned long)rig.ds);
	rig_write(MSR_IA32_PMC0 + RIG_COUNTER, rig.ds->reloads[RIG_COUNTER]);
	rig_write(MSR_P6_EVNTSEL0 + RIG_COUNTER, rig.select);
	rig_write(MSR_IA32_PEBS_ENABLE, BIT(RIG_COUNTER));
}

void rig_start(void)
{
	rig_write(MSR_CORE_PERF_GLOBAL_CTRL, BIT(0) | BIT(RIG_COUNTER));
}

void rig_stop(void)
{
	rig_write(MSR_CORE_PERF_GLOBAL_CTRL, 0);
}

void rig_reset(void)
{
	model_machine_reset();
	free_page((unsigned long)rig.ds);
	rig = (struct rig){};
}
