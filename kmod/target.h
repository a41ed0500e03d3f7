/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks a session is about, and whether its rights reach them. */
#ifndef MEMSAMP_TARGET_H
#define MEMSAMP_TARGET_H

#include <linux/sched.h>
#include <linux/xarray.h>

enum memsamp_target_kind {
	MEMSAMP_TARGET_PROCESS,
	MEMSAMP_TARGET_CGROUP,
	MEMSAMP_TARGET_ALL,
};

struct memsamp_target_spec {
	enum memsamp_target_kind kind;
	u32 number; /* the caller's pid or descriptor for it */
	bool on_exec;
};

struct memsamp_target {
	enum memsamp_target_kind kind;
	struct pid *root;
	struct cgroup *cgroup;
	bool on_exec;
	struct xarray members; /* the root's tree, by global process id */
	atomic64_t missed;

	struct pid *reader; /* left out, or it would sample its own reading */
	struct pid_namespace *pid_ns;
	const struct cred *cred; /* of the device's opener */
	bool privileged; /* who had CAP_SYS_PTRACE */
};

/* After a failure too, memsamp_target_destroy() drops what it holds. */
int memsamp_target_init(struct memsamp_target *target, struct file *device,
			const struct memsamp_target_spec *spec,
			const char **why);
void memsamp_target_destroy(struct memsamp_target *target);
/* Finds the present members. Call once fork and exit are being reported. */
int memsamp_target_populate(struct memsamp_target *target, const char **why);

void memsamp_target_fork(struct memsamp_target *target,
			 struct task_struct *parent, struct task_struct *child);
void memsamp_target_exec(struct memsamp_target *target,
			 struct task_struct *task);
void memsamp_target_exit(struct memsamp_target *target,
			 struct task_struct *task);
/* Whether a process target has ended, with all its descendants. */
bool memsamp_target_is_gone(const struct memsamp_target *target);

/* With interrupts off or in an NMI, for a task that runs or is about to. */
bool memsamp_target_includes(struct memsamp_target *target,
			     struct task_struct *task);
bool memsamp_target_permits(const struct memsamp_target *target,
			    struct task_struct *task);

#endif
