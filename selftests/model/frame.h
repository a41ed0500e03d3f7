/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the hardware models share: objections, the checks of their rules, and
 * chance. Documentation/reference/testing.md tells how they are used.
 */
#ifndef MODEL_FRAME_H
#define MODEL_FRAME_H

#include <linux/debugfs.h>
#include <linux/memsamp_model.h>
#include <linux/moduleparam.h>

/*
 * Breaks a rule, or tries what it promises, and returns whether the model did
 * its part. It runs on CPU 0 while no session does, and may sleep.
 */
struct model_check {
	unsigned int rule;
	const char *name;
	bool (*run)(void);
};

/* The rules of one unit, which count from 1. */
struct model_sheet {
	const char *name; /* reading rules/NAME in debugfs runs the checks */
	unsigned int nr_rules; /* each must have a check */
	const struct model_check *checks; /* up to one with no name */
	void (*reset)(void); /* before and after each check */
};

/* An access of a workload. */
struct model_access {
	unsigned long ip;
	unsigned long address;
	enum memsamp_plant_level level;
	unsigned int latency;
	bool is_store;
	bool in_kernel;
};

/* Each architecture defines these. */
extern const struct model_sheet *const model_sheets[]; /* up to a NULL */
int model_arch_init(void);
void model_arch_exit(void);

/* /sys/kernel/debug/memsamp, for what a model knows to be true. */
extern struct dentry *model_debugfs;

/* An unsigned int NAME, set as model_NAME by insmod or in /sys/module. */
#define MODEL_KNOB(name, initial, description)                                 \
	static unsigned int name = initial;                                    \
	module_param_named(model_##name, name, uint, 0644);                    \
	MODULE_PARM_DESC(model_##name, description)

/* Needs memsamp_lock. */
bool model_is_in_use(void);

/* The rest is safe in any context. */

/* Outside a check this is a kernel warning, which fails the guest's run. */
__printf(3, 4) void model_object(const struct model_sheet *sheet,
				 unsigned int rule, const char *format, ...);
/* Takes an objection back. One that is not taken back fails the check. */
bool model_objected(const struct model_sheet *sheet, unsigned int rule);
bool model_is_checking(void);

/* From 0 to @limit - 1, out of this CPU's sequence, which model_seed starts. */
u32 model_random(u32 limit);

/* Never, if @n is 0. */
static inline bool model_one_in(u32 n)
{
	return n && !model_random(n);
}

/* Fills in @access from planted traits, and returns how often it happens. */
static inline unsigned int model_read_traits(struct model_access *access,
					     u64 traits)
{
	access->level = min_t(u8, traits, MEMSAMP_PLANT_LEVELS - 1);
	access->latency = (u16)(traits >> 16);
	access->is_store = traits & MEMSAMP_PLANT_STORE;
	return (u16)(traits >> 32) + 1;
}

#endif
