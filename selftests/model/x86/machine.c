// SPDX-License-Identifier: GPL-2.0
/* Hands each MSR to its unit, and takes the units through a machine's life. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/suspend.h>

#include "machine.h"
#include "pmi.h"
#include "pmu.h"
#include "session.h"

const struct model_sheet *const model_sheets[] = {
	&model_pebs_sheet,
	&model_pt_sheet,
	NULL,
};

static const struct model_unit *const units[] = {
	&model_pmi_unit,
	&model_pmu_unit,
	&model_pt_unit,
};

static const struct model_profile *chosen_profile = model_profiles;
static enum cpuhp_state hotplug_state;
static bool is_up; /* under memsamp_lock */

static bool access_msr(u32 msr, u64 *value, bool writes)
{
	const struct model_unit *unit = NULL;
	unsigned long flags;
	bool done;

	for (size_t i = 0; !unit && i < ARRAY_SIZE(units); i++)
		if (units[i]->has_msr(msr))
			unit = units[i];
	if (!unit) {
		model_object(&model_pebs_sheet, 1, "there is no MSR %#x", msr);
		return false;
	}
	if (preemptible())
		model_object(unit->sheet, unit->cpu_rule,
			     "MSR %#x of whichever CPU this is", msr);
	local_irq_save(flags);
	model_pmi_intrude();
	done = writes ? unit->write(msr, *value) : unit->read(msr, value);
	model_pmi_hasten();
	local_irq_restore(flags);
	return done;
}

static void access_msr_unchecked(u32 msr, u64 *value, bool writes)
{
	if (!access_msr(msr, value, writes))
		WARN_ONCE(!model_is_checking(),
			  "memsamp: the model raises #GP for MSR %#x\n", msr);
}

u64 hw_rdmsr(u32 msr)
{
	u64 value = 0;

	access_msr_unchecked(msr, &value, false);
	return value;
}

void hw_wrmsr(u32 msr, u64 value)
{
	access_msr_unchecked(msr, &value, true);
}

int hw_wrmsr_safe(u32 msr, u64 value)
{
	return access_msr(msr, &value, true) ? 0 : -EIO;
}

static void reset_cpu(void *cold)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		units[i]->reset(cold);
}

static void check_cpu(void *unused)
{
	model_pmi_deliver();
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		units[i]->check_released();
}

static void power_cpu_off(void *unused)
{
	check_cpu(NULL);
	reset_cpu((void *)true);
}

void model_check_released(void)
{
	on_each_cpu(check_cpu, NULL, true);
}

void model_lose_power(void)
{
	on_each_cpu(power_cpu_off, NULL, true);
}

static void become(const struct model_profile *profile)
{
	model_profile = profile;
	on_each_cpu(reset_cpu, NULL, true);
}

void model_become(const char *name)
{
	const struct model_profile *profile = model_find_profile(name);

	if (!WARN_ON(!profile))
		become(profile);
}

void model_machine_reset(void)
{
	become(chosen_profile);
	model_pmi_forget_handler();
	model_pmu_forget_reservations();
}

static int set_profile(const char *name, const struct kernel_param *param)
{
	const struct model_profile *profile = model_find_profile(name);
	int err = 0;

	if (!profile)
		return -EINVAL;
	mutex_lock(&memsamp_lock);
	if (model_is_in_use()) {
		err = -EBUSY;
	} else {
		chosen_profile = profile;
		if (is_up) {
			model_check_released();
			become(profile);
		}
	}
	mutex_unlock(&memsamp_lock);
	return err;
}

static int get_profile(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", chosen_profile->name);
}

static const struct kernel_param_ops profile_ops = {
	.set = set_profile,
	.get = get_profile,
};
module_param_cb(model_cpu, &profile_ops, NULL, 0644);
MODULE_PARM_DESC(model_cpu, "the machine that the model is");

static int released_show(struct seq_file *out, void *unused)
{
	int err = -EBUSY;

	mutex_lock(&memsamp_lock);
	if (!model_is_in_use()) {
		model_check_released();
		err = 0;
	}
	mutex_unlock(&memsamp_lock);
	return err;
}
DEFINE_SHOW_ATTRIBUTE(released);

static int on_online(unsigned int id)
{
	local_irq_disable();
	reset_cpu((void *)true);
	local_irq_enable();
	return 0;
}

static int on_offline(unsigned int id)
{
	local_irq_disable();
	power_cpu_off(NULL);
	local_irq_enable();
	return 0;
}

static int on_suspend(struct notifier_block *block, unsigned long event,
		      void *unused)
{
	if (event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE)
		model_lose_power();
	return NOTIFY_OK;
}

static int on_reboot(struct notifier_block *block, unsigned long event,
		     void *unused)
{
	model_lose_power();
	return NOTIFY_OK;
}

/* Last, when the drivers have had their chance. */
static struct notifier_block suspend_block = {
	.notifier_call = on_suspend,
	.priority = INT_MIN,
};
static struct notifier_block reboot_block = {
	.notifier_call = on_reboot,
	.priority = INT_MIN,
};

static void set_up(bool up)
{
	mutex_lock(&memsamp_lock);
	is_up = up;
	if (up)
		become(chosen_profile);
	else
		model_check_released();
	mutex_unlock(&memsamp_lock);
}

int model_arch_init(void)
{
	int err;

	err = model_pmi_init();
	if (err)
		return err;
	/* Before the core's state: so it comes up first and goes down last. */
	err = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "memsamp:model",
					on_online, on_offline);
	if (err < 0)
		goto exit_pmi;
	hotplug_state = err;
	set_up(true);
	err = model_feeder_init();
	if (err)
		goto remove_state;
	register_pm_notifier(&suspend_block);
	register_reboot_notifier(&reboot_block);
	debugfs_create_file("released", 0400, model_debugfs, NULL,
			    &released_fops);
	model_pebs_publish();
	model_pt_publish();
	return 0;

remove_state:
	cpuhp_remove_state_nocalls(hotplug_state);
exit_pmi:
	model_pmi_exit();
	return err;
}

void model_arch_exit(void)
{
	unregister_reboot_notifier(&reboot_block);
	unregister_pm_notifier(&suspend_block);
	model_feeder_exit();
	set_up(false);
	cpuhp_remove_state_nocalls(hotplug_state);
	model_pmi_exit();
}
