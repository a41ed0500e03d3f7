// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "guard.h"
#include "refuse.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct memsamp_range *a = left, *b = right;

	if (a->process != b->process)
		return a->process < b->process ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

/* A process that has just ended is no mistake of the caller's. */
static void take_guard(struct memsamp_guards *guards,
		       const struct memsamp_guard *guard)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(guard->pid), PIDTYPE_PID);
	if (task)
		guards->ranges[guards->nr++] = (struct memsamp_range){
			.process = get_pid(task_tgid(task)),
			.exec_id = READ_ONCE(task->self_exec_id),
			.start = guard->start,
			.end = guard->end,
		};
	rcu_read_unlock();
}

struct memsamp_guards *memsamp_guards_create(const void *data, size_t size,
					     const char **why)
{
	struct memsamp_guards *guards;
	struct memsamp_guard guard;
	size_t nr = size / sizeof(guard);

	if (size % sizeof(guard))
		return ERR_PTR(memsamp_refuse(why, -EINVAL,
					      "the last guard is cut short"));
	guards = kzalloc(struct_size(guards, ranges, nr), GFP_KERNEL_ACCOUNT);
	if (!guards)
		return ERR_PTR(-ENOMEM);
	for (size_t i = 0; i < nr; i++) {
		/* Netlink aligns to four bytes only. */
		memcpy(&guard, data + i * sizeof(guard), sizeof(guard));
		if (guard.reserved || guard.start >= guard.end ||
		    guard.end > TASK_SIZE_MAX) {
			memsamp_guards_destroy(guards);
			return ERR_PTR(memsamp_refuse(
				why, -EINVAL,
				"a guard is not a range of user addresses"));
		}
		take_guard(guards, &guard);
	}
	sort(guards->ranges, guards->nr, sizeof(guards->ranges[0]),
	     compare_ranges, NULL);
	return guards;
}

void memsamp_guards_destroy(struct memsamp_guards *guards)
{
	for (unsigned int i = 0; guards && i < guards->nr; i++)
		put_pid(guards->ranges[i].process);
	kfree(guards);
}

struct memsamp_ranges memsamp_guards_find(const struct memsamp_guards *guards,
					  struct task_struct *task)
{
	struct memsamp_ranges found = {};

	for (unsigned int i = 0; guards && i < guards->nr; i++) {
		const struct memsamp_range *range = &guards->ranges[i];

		if (range->process != task_tgid(task))
			continue;
		if (range->exec_id != task->self_exec_id)
			return (struct memsamp_ranges){};
		if (!found.nr++)
			found.range = range;
	}
	return found;
}

bool memsamp_ranges_admit(struct memsamp_ranges ranges, unsigned long ip)
{
	for (unsigned int i = 0; i < ranges.nr; i++)
		if (ip >= ranges.range[i].start && ip < ranges.range[i].end)
			return true;
	return !ranges.nr;
}
