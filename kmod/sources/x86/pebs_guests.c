// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "pebs_guests.h"

/* There is one hardware session at a time. */
static void (*callback)(void);
static struct tracepoint *hooked;
static int hook_error;

static void on_entry(void *data, void *vcpu)
{
	callback();
}

static void try_hook(struct tracepoint *tracepoint, void *unused)
{
	if (hooked || strcmp(tracepoint->name, "kvm_entry"))
		return;
	WRITE_ONCE(hook_error,
		   tracepoint_probe_register(tracepoint, on_entry, NULL));
	if (!hook_error)
		hooked = tracepoint;
}

static void unhook(void)
{
	if (hooked)
		tracepoint_probe_unregister(hooked, on_entry, NULL);
	hooked = NULL;
}

/* Registering and unregistering call it for the modules that are there. */
static int on_module(struct notifier_block *block, unsigned long state,
		     void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;

	for (unsigned int i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint =
			tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			try_hook(tracepoint, NULL);
		else if (tracepoint == hooked)
			unhook();
	}
	return NOTIFY_OK;
}

static struct notifier_block module_block = { .notifier_call = on_module };

int pebs_guests_watch(void (*before_entry)(void))
{
	int err;

	callback = before_entry;
	hook_error = 0;
	for_each_kernel_tracepoint(try_hook, NULL);
	err = register_tracepoint_module_notifier(&module_block) ?: hook_error;
	if (err)
		pebs_guests_unwatch();
	return err;
}

void pebs_guests_unwatch(void)
{
	unregister_tracepoint_module_notifier(&module_block);
	unhook();
	tracepoint_synchronize_unregister();
}

bool pebs_guests_are_watched(void)
{
	return !READ_ONCE(hook_error);
}
