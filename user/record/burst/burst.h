/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording's address spaces and threads. Documentation/reference/burst.md
 * tells how the parts work together.
 *
 * One tracer thread makes every ptrace call, and each address space has a
 * service thread that answers the runtime. burst.lock covers all of this.
 */
#ifndef BURST_BURST_H
#define BURST_BURST_H

#include <pthread.h>
#include <sys/user.h>

#include "record/burst/cache.h"
#include "record/burst/walker.h"
#include "record/burst/log.h"

#define NR_CAUSES (MST_CAUSE_REMAP + 1)
#define NEVER UINT64_MAX

/* The memory shared with one address space. */
struct region {
	struct header *header; /* its start; NULL while there is none */
	uint64_t address;
	size_t size;
	struct thread **owners; /* of each slot */
	unsigned int nr_slots;
};

/* The collector's own record of the legs in a thread's slot. */
struct plan {
	bool active;
	unsigned int nr_legs;
	enum tier tiers[NR_LEGS];
	int64_t accounted[NR_LEGS];
	int64_t notes_accounted;
	struct log_stop stop; /* of the current leg, until it is accounted */
	uint64_t shadow_entry; /* what the shadow was last filled with */
	uint32_t generation; /* of the cache then */
	uint64_t made_ns;
	uint64_t sieved_ns; /* when the notes that have been read ended */
	uint64_t logged_ns; /* when what has been read of the log ended; or 0 */
};

/* Estimates what a timed window stands for. */
struct meter {
	uint64_t cpu_ns; /* the thread's, when last charged */
	uint64_t window_ns; /* what the open window stands for */
	uint64_t age_ns; /* all that was charged */
	uint64_t period_ns;
	double speed; /* mean accesses in a nanosecond */
	double measured_ns; /* the recent time behind that mean */
	double unmeasured_ns;
	double cost_ns; /* of recent windows */
	double owed; /* accesses to record until the ratio is met */
	double user_share; /* of CPU time */
	uint64_t user_ns, system_ns, times_read_at;
	int64_t best_accesses; /* the longest clean stretch of this window */
	uint64_t best_ticks;
	uint32_t left_out;
	uint32_t logged;
	uint32_t returns; /* among those */
	unsigned int misses;
	unsigned int redraws; /* of the next window's time */
};

enum trigger_kind {
	TRIGGER_WATCH,
	TRIGGER_PERF,
	TRIGGER_TIMER,
	TRIGGER_POLL,
};

struct trigger {
	enum trigger_kind kind;
	uint64_t due_ns; /* when the tracer acts; NEVER if it need not */
	uint64_t period_ns;
	uint64_t armed_cpu_ns;
	uint64_t idle_ns; /* between polls of a sleeping thread */
	double credit; /* system calls that may still be watched */
	uint64_t credit_ns;
	struct proc_status status; /* as last inspected */
	int signal;
	int perf_fd;
	int last_perf_fd; /* names our signals, also once it is closed */
	int timer; /* the id of one in the target, or -1 */
};

struct storm {
	struct user_regs_struct regs; /* at the last signal */
	unsigned int signals;
	unsigned int repeats; /* those that found the thread no further */
	unsigned int rounds_stalled; /* in a row */
	uint64_t since_ns, since_cpu_ns;
};

struct thread {
	struct thread *next;
	struct space *space;
	pid_t tid;
	pid_t pid;
	struct slot *slot;
	uint64_t slot_address;
	uint64_t fs_base;
	uint32_t calls_taken; /* of the allocator's, from the slot's ring */

	/* While it is stopped. */
	struct user_regs_struct regs;
	bool regs_changed;

	bool was_stopped; /* at least once */
	bool inspected; /* since it last changed its own restrictions */
	bool in_cache; /* or it may still be in the runtime */
	bool watched; /* it stops at system calls */
	bool in_syscall; /* known only while watched */
	bool interrupted; /* and no stop has been seen since */
	bool escalated; /* its question needs a stop to answer */
	bool recalled; /* interrupted in order to be evicted */
	bool passes_syscall; /* the next one must be made natively */
	bool parked; /* in a group stop, or held until the end */
	bool exited;
	uint64_t parked_ns;

	long syscall; /* the one that was entered or is being finished */
	bool remaps; /* that call may change executable mappings */
	uint64_t syscall_ns; /* when it began; 0 if unknown */
	uint64_t timeout_ns; /* when a call that we restarted must return */

	enum mst_cause native_cause;
	uint64_t native_since; /* CPU time */
	struct mst_unseen unseen[NR_CAUSES];

	struct plan plan;
	struct sampler sampler;
	struct meter meter;
	struct trigger trigger;
	struct storm storm;
};

struct space {
	struct space *next;
	struct burst *burst;
	struct thread *threads;
	uint32_t id;
	pid_t pid;
	bool dormant; /* our own child, before its exec */
	bool opened;
	bool blind; /* a thread has made system calls that nobody saw */
	bool must_watch;
	bool locks_memory;
	enum mst_cause refusal; /* its threads are being let go */
	bool sealed; /* no system call of ours may be made in it */
	uint64_t release_ns; /* when letting go began */
	int roi_depth;
	int *orphan_timers; /* of threads that are gone */
	size_t nr_orphan_timers;

	struct image image;
	struct region region;
	struct cache cache;
	struct holdings holdings;
	struct walker walker;
	uint64_t brk; /* as last requested; 0 if it has not been */
	pthread_t service;
	bool service_ends;
};

struct burst_stats {
	uint64_t misses;
	uint64_t stall_ns;
};

struct burst {
	struct source_request request;
	struct sink *sink;
	int done_fd;

	pthread_mutex_t lock;
	unsigned int tracer_waits; /* atomic: service threads stand back */
	pthread_t tracer;
	pid_t tracer_tid;
	bool stopping;

	struct space *spaces;
	uint32_t nr_spaces;
	struct modules modules;
	struct sampling sampling;
	unsigned int seccomp_filters; /* this many are known to be harmless */
	bool perf_denied;
	bool saw_mark;
	bool warned[NR_CAUSES];
	uint64_t first_tsc;
	uint64_t first_ns;
	struct burst_stats stats;
};

#define for_each_space(space, burst)                                           \
	for ((space) = (burst)->spaces; (space); (space) = (space)->next)
#define for_each_thread_in(thread, space)                                      \
	for ((thread) = (space)->threads; (thread); (thread) = (thread)->next)
#define for_each_thread(thread, space, burst)                                  \
	for_each_space(space, burst)                                           \
		for_each_thread_in(thread, space)

static inline struct burst *burst_of(const struct thread *thread)
{
	return thread->space->burst;
}

static inline bool is_timed(const struct burst *burst)
{
	return burst->request.mode == MODE_TIMED;
}

static inline bool is_leaving(const struct space *space)
{
	return space->refusal || space->burst->stopping;
}

#endif
