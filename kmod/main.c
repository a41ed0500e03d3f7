// SPDX-License-Identifier: GPL-2.0
/* memsamp: samples the memory accesses of user programs. */
#include <linux/module.h>

#include "cpus.h"
#include "device.h"
#include "model.h"
#include "netlink.h"
#include "turn.h"

static int __init memsamp_init(void)
{
	int err;

	/* The fork probe allocates, which it may not do there. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		pr_err("memsamp: PREEMPT_RT kernels are not supported\n");
		return -EOPNOTSUPP;
	}
	err = memsamp_turns_init();
	if (err)
		return err;
	err = memsamp_model_init();
	if (err)
		return err;
	err = memsamp_cpus_init();
	if (err)
		goto exit_model;
	err = memsamp_netlink_register();
	if (err)
		goto exit_cpus;
	/* Last, so that no session exists while loading can still fail. */
	err = memsamp_device_register();
	if (err)
		goto unregister_netlink;
	return 0;

unregister_netlink:
	memsamp_netlink_unregister();
exit_cpus:
	memsamp_cpus_exit();
exit_model:
	memsamp_model_exit();
	return err;
}

/* An open device holds the module, so there is no session. */
static void __exit memsamp_exit(void)
{
	memsamp_device_unregister();
	memsamp_netlink_unregister();
	memsamp_cpus_exit();
	memsamp_model_exit();
}

module_init(memsamp_init);
module_exit(memsamp_exit);

MODULE_DESCRIPTION("Sampling of user programs' memory accesses");
MODULE_LICENSE("GPL");
