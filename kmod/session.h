/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session: a source, a target, and a ring for each CPU. It belongs to an open
 * device file, and lives until that is closed.
 *
 * For locks see Documentation/reference/abi.md. In short, memsamp_lock orders all
 * control, and a CPU's state is touched only by that CPU, with interrupts off.
 */
#ifndef MEMSAMP_SESSION_H
#define MEMSAMP_SESSION_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/prandom.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "guard.h"
#include "ring.h"
#include "target.h"

struct memsamp_settings {
	enum memsamp_event event;
	u32 min_latency;
	u32 window;
	u32 ratio; /* this and the budget may change: use READ_ONCE() */
	u32 budget;
	u64 seed;
	u32 ring_size;
	u32 aux_size;
	u32 watermark;
};

/* A session's share of one CPU. */
struct memsamp_cpu {
	struct memsamp_session *session;
	unsigned int id;
	bool started; /* between the source's cpu_start and cpu_stop */
	struct memsamp_ring ring;
	struct rnd_state random;
	u64 counts[MEMSAMP_COUNT_MAX + 1];

	/* The target's thread that has the CPU; NULL if another task has. */
	struct task_struct *task;
	u32 pid;
	u32 tid;
	u64 entered_ns;
	struct memsamp_ranges guards;

	/* The window that is being written. */
	u64 window_ns;
	u64 window_at;
	u64 window_limit;
	u64 held_back;

	u8 source_data[] __aligned(16); /* the source's cpu_size bytes */
};

struct memsamp_session {
	u32 id;
	const struct memsamp_source *source;
	void *source_data;
	struct memsamp_settings settings;
	struct memsamp_target target;
	struct memsamp_guards *guards; /* CPUs read it with interrupts off */
	u64 ring_bytes;
	bool running;

	wait_queue_head_t readers;
	struct irq_work wakeup;

	struct mutex cpus_lock; /* for on_cpus */
	bool on_cpus;
	atomic_t nr_suspends;
	const char *refusal; /* why the source did not start on some CPU */
	struct hlist_node hotplug;
	struct notifier_block suspend;
	struct notifier_block reboot;
	struct work_struct refresh;

	struct memsamp_cpu *cpus[]; /* NULL for a CPU that is not present */
};

/* Zeros in the settings stand for defaults. */
struct memsamp_request {
	const struct memsamp_source *source;
	struct memsamp_target_spec target;
	struct memsamp_settings settings;
	struct memsamp_guards
		*guards; /* the session takes them, or frees them */
};

#define memsamp_for_each_cpu(cpu, session, id)                                 \
	for_each_possible_cpu(id)                                              \
		for (cpu = (session)->cpus[id]; cpu; cpu = NULL)

static inline struct memsamp_cpu *
memsamp_this_cpu(const struct memsamp_session *session)
{
	return session->cpus[smp_processor_id()];
}

/* Safe in an NMI and under the scheduler's locks. */
static inline void memsamp_session_wake(struct memsamp_session *session)
{
	irq_work_queue(&session->wakeup);
}

u64 memsamp_ring_limit(void);

/* Stops and frees it. Takes memsamp_lock. */
void memsamp_session_destroy(struct memsamp_session *session);

/* The rest needs this held. */
extern struct mutex memsamp_lock;

/* Like the source's probe(), which a running session can also rule out. */
int memsamp_source_check(const struct memsamp_source *source, u32 *events,
			 const char **why);
/* Returns an ERR_PTR on failure. */
struct memsamp_session *
memsamp_session_start(struct file *device,
		      const struct memsamp_request *request, const char **why);
void memsamp_session_stop(struct memsamp_session *session);
/* Applies what is not zero of @request's ratio, budget and guards. */
void memsamp_session_change(struct memsamp_session *session,
			    const struct memsamp_request *request);
/* The session with the lowest id from @id on, or NULL. */
struct memsamp_session *memsamp_session_next(unsigned long id);
u64 memsamp_session_count(const struct memsamp_session *session,
			  enum memsamp_count count);

#endif
