// SPDX-License-Identifier: GPL-2.0
/* The machine's knobs, and the trap by which a workload shows its accesses. */
#include <linux/kdebug.h>
#include <linux/uaccess.h>

#include "pmu.h"

#define KNOB(name, description)                                                \
	module_param_named(model_##name, model_machine.name, uint, 0644);      \
	MODULE_PARM_DESC(model_##name, description)

struct model_machine model_machine = {
	.pvr = PVR_POWER8 << 16,
	.marking = 4,
	.spoiling = 8,
	.lateness = 4,
	.spurious = 2000,
};

KNOB(pvr, "the chip's version register");
KNOB(powernv, "bare metal, not a partition");
KNOB(denied, "the hypervisor lets nothing count");
KNOB(marking, "one access in so many is marked");
KNOB(spoiling, "one sample in so many is unusable");
KNOB(lateness, "one interrupt in so many is late");
KNOB(spurious, "one access in so many raises an interrupt for nothing");

const struct model_sheet *const model_sheets[] = { &model_power8_sheet, NULL };

/* The trap's own code makes accesses too, which a driver must not count. */
static void feed_planted(struct pt_regs *regs)
{
	const struct model_access own = { .ip = _THIS_IP_,
					  .address = (unsigned long)regs,
					  .in_kernel = true };
	struct model_access access = { .ip = regs->nip + 4,
				       .address = regs->gpr[3] };
	unsigned int times = model_read_traits(&access, regs->gpr[4]);

	model_feed(&own);
	while (times--)
		model_feed(&access);
	regs_add_return_ip(regs, 4);
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	unsigned long flags;
	u32 code;

	if (kind != DIE_BPT || !user_mode(regs) ||
	    copy_from_user_nofault(&code, (void __user *)regs->nip,
				   sizeof(code)) ||
	    code != MEMSAMP_PLANT_TRAP)
		return NOTIFY_DONE;
	local_irq_save(flags);
	feed_planted(regs);
	local_irq_restore(flags);
	return NOTIFY_STOP;
}

static struct notifier_block trap_block = { .notifier_call = on_trap };

int model_arch_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		model_pmu_power_on(per_cpu_ptr(&model_pmus, id));
	model_pmi_init();
	debugfs_create_atomic_t("produced", 0600, model_debugfs,
				&model_produced);
	debugfs_create_atomic_t("counted", 0600, model_debugfs, &model_counted);
	return register_die_notifier(&trap_block);
}

void model_arch_exit(void)
{
	unregister_die_notifier(&trap_block);
	model_pmi_exit();
}
