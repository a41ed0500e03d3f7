// SPDX-License-Identifier: GPL-2.0
#include <linux/binfmts.h>
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/ktime.h>
#include <linux/tracepoint.h>

#include "source.h"
#include "turn.h"

static bool may_sample(struct memsamp_cpu *cpu, struct task_struct *task)
{
	struct memsamp_target *target = &cpu->session->target;

	if (!memsamp_target_includes(target, task))
		return false;
	if (memsamp_target_permits(target, task))
		return true;
	memsamp_count(cpu, MEMSAMP_COUNT_DENIED, 1);
	return false;
}

bool memsamp_may_sample(struct memsamp_cpu *cpu)
{
	return may_sample(cpu, cpu->task);
}

static void begin_turn(struct memsamp_cpu *cpu, struct task_struct *task)
{
	struct memsamp_session *session = cpu->session;

	if (task->flags & PF_EXITING || !may_sample(cpu, task))
		return;
	cpu->pid = task_tgid_nr_ns(task, session->target.pid_ns);
	cpu->tid = task_pid_nr_ns(task, session->target.pid_ns);
	if (!cpu->pid)
		return; /* it is outside the reader's namespace */
	/* Pairs with the release in memsamp_session_change(). */
	cpu->guards =
		memsamp_guards_find(smp_load_acquire(&session->guards), task);
	cpu->entered_ns = ktime_get_mono_fast_ns();
	cpu->task = task;
	session->source->enter(cpu);
}

static void end_turn(struct memsamp_cpu *cpu, enum memsamp_end end)
{
	s64 turn_ns = ktime_get_mono_fast_ns() - cpu->entered_ns;

	cpu->session->source->leave(cpu, end);
	cpu->task = NULL;
	memsamp_count(cpu, MEMSAMP_COUNT_TARGET_NS, max_t(s64, turn_ns, 0));
}

/* Ends this CPU's turn, if it has one, and offers @next one, if not NULL. */
static void pass_turn(struct memsamp_session *session, enum memsamp_end end,
		      struct task_struct *next)
{
	struct memsamp_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = memsamp_this_cpu(session);
	if (cpu && cpu->task)
		end_turn(cpu, end);
	if (cpu && cpu->started && next)
		begin_turn(cpu, next);
	local_irq_restore(flags);
}

static void refresh_cpu(void *session)
{
	pass_turn(session, MEMSAMP_END_CHANGE, current);
}

void memsamp_turns_refresh(struct memsamp_session *session)
{
	on_each_cpu(refresh_cpu, session, true);
}

static void refresh_later(struct work_struct *work)
{
	memsamp_turns_refresh(
		container_of(work, struct memsamp_session, refresh));
}

static void on_switch(void *session, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	pass_turn(session, MEMSAMP_END_SWITCH, next);
}

static void on_fork(void *data, struct task_struct *parent,
		    struct task_struct *child)
{
	struct memsamp_session *session = data;

	memsamp_target_fork(&session->target, parent, child);
}

/*
 * An exec renames the task before it reports the new mappings to perf. So what
 * the old program did is stamped with a time at which it was still mapped.
 */
static void on_rename(void *session, struct task_struct *task, const char *comm)
{
	if (task == current && task->in_execve)
		pass_turn(session, MEMSAMP_END_EXIT, NULL);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *bprm)
{
	struct memsamp_session *session = data;

	memsamp_target_exec(&session->target, task);
	pass_turn(session, MEMSAMP_END_EXIT, task);
}

static void on_exit(void *data, struct task_struct *task)
{
	struct memsamp_session *session = data;

	pass_turn(session, MEMSAMP_END_EXIT, NULL);
	memsamp_target_exit(&session->target, task);
	if (memsamp_target_is_gone(&session->target))
		memsamp_session_wake(session);
}

static void on_signal(void *data, int sig, struct kernel_siginfo *info,
		      struct k_sigaction *action)
{
	struct memsamp_session *session = data;
	struct memsamp_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = memsamp_this_cpu(session);
	if (cpu && cpu->task)
		session->source->signal(cpu);
	local_irq_restore(flags);
}

/* A task that has a CPU to itself may not be switched for a long time. */
static void on_cgroup_move(void *data, struct cgroup *cgroup, const char *path,
			   struct task_struct *task, bool threadgroup)
{
	struct memsamp_session *session = data;

	if (cgroup_is_descendant(cgroup, session->target.cgroup))
		schedule_work(&session->refresh);
}

static bool wants_signals(const struct memsamp_session *session)
{
	return session->source->signal;
}

static bool follows_cgroup(const struct memsamp_session *session)
{
	return session->target.cgroup;
}

static struct hook {
	const char *name;
	void *probe;
	bool (*is_wanted)(const struct memsamp_session *session);
	struct tracepoint *tracepoint;
} hooks[] __ro_after_init = {
	/* Exit comes first, so that no member can end unnoticed. */
	{ "sched_process_exit", on_exit },
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{ "task_rename", on_rename },
	{ "sched_switch", on_switch },
	{ "signal_deliver", on_signal, wants_signals },
	{ "cgroup_attach_task", on_cgroup_move, follows_cgroup },
};

static bool uses_hook(const struct memsamp_session *session,
		      const struct hook *hook)
{
	return !hook->is_wanted || hook->is_wanted(session);
}

static void unhook(struct memsamp_session *session, size_t nr)
{
	while (nr--)
		if (uses_hook(session, &hooks[nr]))
			tracepoint_probe_unregister(hooks[nr].tracepoint,
						    hooks[nr].probe, session);
	tracepoint_synchronize_unregister();
	cancel_work_sync(&session->refresh);
}

int memsamp_turns_follow(struct memsamp_session *session)
{
	INIT_WORK(&session->refresh, refresh_later);
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		int err;

		if (!uses_hook(session, &hooks[i]))
			continue;
		err = tracepoint_probe_register(hooks[i].tracepoint,
						hooks[i].probe, session);
		if (err) {
			unhook(session, i);
			return err;
		}
	}
	return 0;
}

void memsamp_turns_unfollow(struct memsamp_session *session)
{
	unhook(session, ARRAY_SIZE(hooks));
}

/* The tracepoints' own symbols are not exported. */
static void __init match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++)
		if (!strcmp(tracepoint->name, hooks[i].name))
			hooks[i].tracepoint = tracepoint;
}

int __init memsamp_turns_init(void)
{
	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		if (!hooks[i].tracepoint) {
			pr_err("memsamp: this kernel lacks the tracepoint %s\n",
			       hooks[i].name);
			return -ENOENT;
		}
	}
	return 0;
}
