// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/pid_namespace.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "refuse.h"
#include "target.h"

#define MEMBER_WAITING xa_mk_value(0) /* for its exec */
#define MEMBER_SAMPLED xa_mk_value(1)

/* As ptrace_may_access(), which modules cannot call. */
static bool is_same_user(const struct cred *own, struct task_struct *task)
{
	const struct cred *its;
	bool same;

	rcu_read_lock();
	its = __task_cred(task);
	same = uid_eq(own->uid, its->uid) && uid_eq(own->uid, its->euid) &&
	       uid_eq(own->uid, its->suid) && gid_eq(own->gid, its->gid) &&
	       gid_eq(own->gid, its->egid) && gid_eq(own->gid, its->sgid) &&
	       cap_issubset(its->cap_permitted, own->cap_permitted);
	rcu_read_unlock();
	return same;
}

static bool is_dumpable(struct task_struct *task)
{
	return !task->mm || get_dumpable(task->mm) == SUID_DUMP_USER;
}

bool memsamp_target_permits(const struct memsamp_target *target,
			    struct task_struct *task)
{
	return target->privileged ||
	       (is_same_user(target->cred, task) && is_dumpable(task));
}

static int check_root(struct memsamp_target *target, struct task_struct *task,
		      const char **why)
{
	bool permitted;

	if (task->flags & PF_KTHREAD)
		return memsamp_refuse(why, -EINVAL,
				      "a kernel thread has no user mode");
	task_lock(task);
	/* What counts after an exec is the program that it then runs. */
	permitted = memsamp_target_permits(target, task) ||
		    (target->on_exec && is_same_user(target->cred, task));
	task_unlock(task);
	if (!permitted)
		return memsamp_refuse(
			why, -EPERM,
			"another user's or a protected process needs CAP_SYS_PTRACE");
	return 0;
}

static int find_root(struct memsamp_target *target, pid_t number,
		     const char **why)
{
	struct task_struct *task;
	int err;

	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	if (task) {
		target->root = get_pid(task_tgid(task));
		err = check_root(target, task, why);
	} else {
		err = memsamp_refuse(why, -ESRCH, "there is no such process");
	}
	rcu_read_unlock();
	return err;
}

static int find_cgroup(struct memsamp_target *target, int fd, const char **why)
{
	struct cgroup *cgroup = cgroup_get_from_fd(fd);

	if (IS_ERR(cgroup))
		return memsamp_refuse(why, PTR_ERR(cgroup),
				      "that is not a folder of cgroup v2");
	target->cgroup = cgroup;
	return 0;
}

int memsamp_target_init(struct memsamp_target *target, struct file *device,
			const struct memsamp_target_spec *spec,
			const char **why)
{
	target->kind = spec->kind;
	target->on_exec = spec->on_exec;
	xa_init(&target->members);
	target->reader = get_pid(task_tgid(current));
	target->pid_ns = get_pid_ns(task_active_pid_ns(current));
	target->cred = get_cred(device->f_cred);
	target->privileged =
		file_ns_capable(device, &init_user_ns, CAP_SYS_PTRACE);

	if (spec->kind == MEMSAMP_TARGET_PROCESS)
		return find_root(target, spec->number, why);
	if (!target->privileged)
		return memsamp_refuse(
			why, -EPERM,
			"a cgroup or all processes need CAP_SYS_PTRACE");
	if (spec->kind == MEMSAMP_TARGET_CGROUP)
		return find_cgroup(target, spec->number, why);
	return 0;
}

void memsamp_target_destroy(struct memsamp_target *target)
{
	if (target->cgroup)
		cgroup_put(target->cgroup);
	put_pid(target->root);
	put_cred(target->cred);
	put_pid_ns(target->pid_ns);
	put_pid(target->reader);
	xa_destroy(&target->members);
}

static bool has_ended(struct task_struct *task)
{
	return !atomic_read(&task->signal->live);
}

static void add_member(struct memsamp_target *target, struct task_struct *task,
		       void *state)
{
	if (xa_insert(&target->members, task->tgid, state,
		      GFP_ATOMIC | __GFP_NOWARN) == -ENOMEM)
		atomic64_inc(&target->missed);
	/* Either its exit finds the entry, or we see that it has ended. */
	smp_mb();
	if (has_ended(task))
		xa_erase(&target->members, task->tgid);
}

void memsamp_target_fork(struct memsamp_target *target,
			 struct task_struct *parent, struct task_struct *child)
{
	void *state = xa_load(&target->members, parent->tgid);

	if (state && thread_group_leader(child))
		add_member(target, child, state);
}

int memsamp_target_populate(struct memsamp_target *target, const char **why)
{
	struct task_struct *task;

	if (target->kind != MEMSAMP_TARGET_PROCESS)
		return 0;
	rcu_read_lock();
	task = pid_task(target->root, PIDTYPE_TGID);
	if (task)
		add_member(target, task,
			   target->on_exec ? MEMBER_WAITING : MEMBER_SAMPLED);
	/* The list is in order of birth, so parents come before children. */
	for_each_process(task)
		memsamp_target_fork(target, rcu_dereference(task->real_parent),
				    task);
	rcu_read_unlock();
	if (xa_empty(&target->members))
		return memsamp_refuse(why, -ESRCH, "the process has ended");
	return 0;
}

void memsamp_target_exec(struct memsamp_target *target,
			 struct task_struct *task)
{
	if (xa_load(&target->members, task->tgid) == MEMBER_WAITING)
		xa_cmpxchg(&target->members, task->tgid, MEMBER_WAITING,
			   MEMBER_SAMPLED, GFP_ATOMIC);
}

void memsamp_target_exit(struct memsamp_target *target,
			 struct task_struct *task)
{
	if (has_ended(task) && xa_load(&target->members, task->tgid))
		xa_erase(&target->members, task->tgid);
}

bool memsamp_target_is_gone(const struct memsamp_target *target)
{
	return target->kind == MEMSAMP_TARGET_PROCESS &&
	       xa_empty(&target->members);
}

static bool is_in_cgroup(struct task_struct *task, struct cgroup *cgroup)
{
	bool inside;

	rcu_read_lock();
	inside = task_under_cgroup_hierarchy(task, cgroup);
	rcu_read_unlock();
	return inside;
}

bool memsamp_target_includes(struct memsamp_target *target,
			     struct task_struct *task)
{
	if (task->flags & PF_KTHREAD)
		return false;
	if (task_tgid(task) == target->reader && target->reader != target->root)
		return false;
	if (target->kind == MEMSAMP_TARGET_PROCESS)
		return xa_load(&target->members, task->tgid) == MEMBER_SAMPLED;
	return !target->cgroup || is_in_cgroup(task, target->cgroup);
}
