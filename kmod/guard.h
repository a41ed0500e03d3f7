/* SPDX-License-Identifier: GPL-2.0 */
/* The ranges of code in which a session samples each process. */
#ifndef MEMSAMP_GUARD_H
#define MEMSAMP_GUARD_H

#include <linux/memsamp.h>
#include <linux/sched.h>

struct memsamp_range {
	struct pid *process;
	u64 exec_id; /* an exec makes the addresses meaningless */
	unsigned long start;
	unsigned long end; /* exclusive */
};

/* Never changed once it is made. */
struct memsamp_guards {
	unsigned int nr;
	struct memsamp_range ranges[]; /* by process, then by start */
};

/* The ranges of one process. None: it is sampled everywhere. */
struct memsamp_ranges {
	const struct memsamp_range *range;
	unsigned int nr;
};

/* @data are the bytes of MEMSAMP_A_GUARDS. Returns an ERR_PTR on failure. */
struct memsamp_guards *memsamp_guards_create(const void *data, size_t size,
					     const char **why);
void memsamp_guards_destroy(struct memsamp_guards *guards);

/* @guards may be NULL. */
struct memsamp_ranges memsamp_guards_find(const struct memsamp_guards *guards,
					  struct task_struct *task);
bool memsamp_ranges_admit(struct memsamp_ranges ranges, unsigned long ip);

#endif
