// SPDX-License-Identifier: GPL-2.0
/* Others who want the unit: a tracer that asks nobody, and KVM. */
#include <linux/module.h>
#include <linux/smp.h>

#include "pt.h"

enum rival {
	RIVAL_NONE,
	RIVAL_TRACER,
	RIVAL_VMX,
};

static const char *const rival_names[] = { "none", "tracer", "vmx" };

static DEFINE_PER_CPU(enum rival, rivals);
static u64 table[PAGE_SIZE / sizeof(u64)] __aligned(PAGE_SIZE);
static u8 region[PAGE_SIZE] __aligned(PAGE_SIZE);

bool model_pt_has_rival(void)
{
	return this_cpu_read(rivals) == RIVAL_TRACER;
}

bool model_pt_is_barred(void)
{
	return this_cpu_read(rivals) == RIVAL_VMX;
}

static void clear_trace_enable(struct pt *pt)
{
	model_pt_unit.write(MSR_IA32_RTIT_CTL,
			    pt->now.control & ~RTIT_CTL_TRACEEN);
}

static void start_tracer(void)
{
	model_pt_unit.write(MSR_IA32_RTIT_OUTPUT_BASE,
			    model_pt_physical(table));
	model_pt_unit.write(MSR_IA32_RTIT_OUTPUT_MASK, 0);
	model_pt_unit.write(MSR_IA32_RTIT_STATUS, 0);
	model_pt_unit.write(MSR_IA32_RTIT_CTL,
			    RTIT_CTL_TRACEEN | RTIT_CTL_TOPA | RTIT_CTL_OS);
}

static void change_rival(void *wanted)
{
	enum rival rival = *(enum rival *)wanted;
	struct pt *pt = model_pt();

	if (model_pt_has_rival()) {
		if (!model_pt_is_running(pt))
			pt_object(13, "another's trace has been stopped");
		clear_trace_enable(pt);
		pt->now = pt->first;
	}
	this_cpu_write(rivals, rival);
	if (rival != RIVAL_NONE)
		clear_trace_enable(pt);
	if (rival == RIVAL_TRACER)
		start_tracer();
}

static int set_rival(const char *name, const struct kernel_param *param)
{
	int found = sysfs_match_string(rival_names, name);
	enum rival rival = found;

	if (found < 0 || !model_profile->has_pt)
		return -EINVAL;
	table[0] = model_pt_physical(region);
	table[1] = model_pt_physical(table) | PT_ENTRY_END;
	on_each_cpu(change_rival, &rival, true);
	return 0;
}

static const struct kernel_param_ops rival_ops = { .set = set_rival };
module_param_cb(model_pt_rival, &rival_ops, NULL, 0200);
MODULE_PARM_DESC(model_pt_rival, "who takes Intel PT now: none, tracer or vmx");
