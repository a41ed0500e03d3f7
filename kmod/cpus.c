// SPDX-License-Identifier: GPL-2.0
/*
 * The source starts and stops in each CPU's hotplug thread, for whatever reason
 * it does. So there is one path to get right, and no target is on the CPU then.
 */
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/suspend.h>

#include "cpus.h"
#include "source.h"

static enum cpuhp_state hotplug_state __ro_after_init;

/* A refusal must not keep the CPU offline: the session goes without it. */
static int start_cpu(unsigned int id, struct hlist_node *node)
{
	struct memsamp_session *session =
		container_of(node, typeof(*session), hotplug);
	struct memsamp_cpu *cpu = session->cpus[id];
	const char *why = "the source does not start on every CPU";

	if (!cpu)
		return 0;
	local_irq_disable();
	cpu->started = !session->source->cpu_start(cpu, &why);
	if (!cpu->started) {
		WRITE_ONCE(session->refusal, why);
		memsamp_count(cpu, MEMSAMP_COUNT_LOST, 1);
	}
	local_irq_enable();
	return 0;
}

static int stop_cpu(unsigned int id, struct hlist_node *node)
{
	struct memsamp_session *session =
		container_of(node, typeof(*session), hotplug);
	struct memsamp_cpu *cpu = session->cpus[id];

	if (!cpu || !cpu->started)
		return 0;
	local_irq_disable();
	cpu->started = false;
	session->source->cpu_stop(cpu);
	local_irq_enable();
	return 0;
}

static void set_on_cpus(struct memsamp_session *session, bool on)
{
	mutex_lock(&session->cpus_lock);
	/* These cannot fail, since the callbacks do not. */
	if (on && !session->on_cpus)
		cpuhp_state_add_instance(hotplug_state, &session->hotplug);
	else if (!on && session->on_cpus)
		cpuhp_state_remove_instance(hotplug_state, &session->hotplug);
	session->on_cpus = on;
	mutex_unlock(&session->cpus_lock);
}

static int on_suspend(struct notifier_block *block, unsigned long event,
		      void *unused)
{
	struct memsamp_session *session =
		container_of(block, typeof(*session), suspend);
	bool is_over = event == PM_POST_SUSPEND ||
		       event == PM_POST_HIBERNATION || event == PM_POST_RESTORE;

	/* Targets run unseen until they are frozen, and after they are thawed. */
	if (!is_over)
		atomic_inc(&session->nr_suspends);
	set_on_cpus(session, is_over);
	return NOTIFY_OK;
}

/* Hardware must not write into the memory of the next kernel. */
static int on_reboot(struct notifier_block *block, unsigned long event,
		     void *unused)
{
	set_on_cpus(container_of(block, struct memsamp_session, reboot), false);
	return NOTIFY_OK;
}

int memsamp_cpus_start(struct memsamp_session *session, const char **why)
{
	const char *refusal;

	mutex_init(&session->cpus_lock);
	session->suspend.notifier_call = on_suspend;
	session->reboot.notifier_call = on_reboot;
	set_on_cpus(session, true);
	register_pm_notifier(&session->suspend);
	register_reboot_notifier(&session->reboot);

	refusal = READ_ONCE(session->refusal);
	if (!refusal)
		return 0;
	memsamp_cpus_stop(session);
	return memsamp_refuse(why, -EBUSY, refusal);
}

void memsamp_cpus_stop(struct memsamp_session *session)
{
	unregister_reboot_notifier(&session->reboot);
	unregister_pm_notifier(&session->suspend);
	set_on_cpus(session, false);
}

int __init memsamp_cpus_init(void)
{
	int state = cpuhp_setup_state_multi(
		CPUHP_AP_ONLINE_DYN, "memsamp:online", start_cpu, stop_cpu);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void memsamp_cpus_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}
