// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/prandom.h>

#include "frame.h"
#include "model.h"
#include "rules.h"
#include "session.h"

struct dentry *model_debugfs;

static DEFINE_PER_CPU(struct rnd_state, random_state);
static unsigned int seed = 1;

static void restart_chance(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		prandom_seed_state(per_cpu_ptr(&random_state, id),
				   ((u64)seed << 16 | id) * GOLDEN_RATIO_64);
}

static int set_seed(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err)
		restart_chance();
	return err;
}

static const struct kernel_param_ops seed_ops = {
	.set = set_seed,
	.get = param_get_uint,
};
module_param_cb(model_seed, &seed_ops, &seed, 0644);
MODULE_PARM_DESC(model_seed, "starts the models' random choices afresh");

u32 model_random(u32 limit)
{
	return reciprocal_scale(prandom_u32_state(raw_cpu_ptr(&random_state)),
				limit);
}

bool model_is_in_use(void)
{
	struct memsamp_session *session = memsamp_session_next(0);

	while (session && !session->running)
		session = memsamp_session_next(session->id + 1UL);
	return session;
}

int memsamp_model_init(void)
{
	int err;

	restart_chance();
	model_debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
	err = model_arch_init();
	if (err) {
		debugfs_remove(model_debugfs);
		return err;
	}
	model_rules_publish();
	return 0;
}

void memsamp_model_exit(void)
{
	debugfs_remove(model_debugfs);
	model_arch_exit();
}
