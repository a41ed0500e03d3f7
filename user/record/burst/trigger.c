// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/burst/ptrace.h"
#include "record/burst/repair.h"
#include "record/burst/trigger.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Programs set up signals and sandboxes early, so the young are all watched. */
#define CREDIT_MAX 400.0
#define CREDIT_AFTER_FORK 8.0
#define CREDIT_PER_S 50.0
#define SOON_NS (50 * NS_PER_US)
#define IDLE_MIN_NS NS_PER_MS
#define IDLE_MAX_NS (50 * NS_PER_MS)
/* A signal this late has probably been blocked since it was armed. */
#define OVERDUE_NS (20 * NS_PER_MS)

#define TIMER_COOKIE 0x6d656d73
/* The calling thread's user time: the kernel's CPUCLOCK_VIRT. */
#define THREAD_USER_CLOCK (-3)

void trigger_init(struct trigger *trigger)
{
	*trigger = (struct trigger){
		.due_ns = NEVER,
		.credit = CREDIT_MAX,
		.credit_ns = now_ns(),
		.perf_fd = -1,
		.last_perf_fd = -1,
		.timer = -1,
	};
}

static void close_perf(struct trigger *trigger)
{
	if (trigger->perf_fd >= 0)
		close(trigger->perf_fd);
	trigger->perf_fd = -1;
}

static int choose_signal(const struct trigger *trigger)
{
	uint64_t taken = trigger->status.blocked | trigger->status.caught;

	if (!(taken & SIGNAL_BIT(SIGURG)))
		return SIGURG;
	return taken & SIGNAL_BIT(SIGWINCH) ? 0 : SIGWINCH;
}

static bool open_perf(struct thread *thread, uint64_t period_ns)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_ns,
		.wakeup_events = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct f_owner_ex owner = { F_OWNER_TID, thread->tid };
	struct trigger *trigger = &thread->trigger;
	int fd = (int)syscall(SYS_perf_event_open, &attr, thread->tid, -1, -1,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0) {
		burst_of(thread)->perf_denied =
			errno != ESRCH && errno != EMFILE;
		return false;
	}
	trigger->perf_fd = fd;
	trigger->last_perf_fd = fd;
	if (fcntl(fd, F_SETOWN_EX, &owner) ||
	    fcntl(fd, F_SETSIG, trigger->signal) || fcntl(fd, F_SETFL, O_ASYNC))
		close_perf(trigger);
	return trigger->perf_fd >= 0;
}

static bool arm_perf(struct thread *thread, uint64_t period_ns)
{
	int fd = thread->trigger.perf_fd;

	if (fd >= 0)
		return !ioctl(fd, PERF_EVENT_IOC_PERIOD, &period_ns);
	return !burst_of(thread)->perf_denied && open_perf(thread, period_ns);
}

/* The slot is not in use meanwhile, and holds the call's arguments. */
static int create_timer(struct injection *injection)
{
	struct thread *thread = injection->thread;
	uint64_t scratch =
		thread->slot_address + offsetof(struct slot, elements);
	struct sigevent *event = (struct sigevent *)thread->slot->log_base;
	long tid = INJECT(injection, SYS_gettid, 0);

	*event = (struct sigevent){
		.sigev_value.sival_int = TIMER_COOKIE,
		.sigev_signo = thread->trigger.signal,
		.sigev_notify = SIGEV_THREAD_ID,
		._sigev_un._tid = (pid_t)tid,
	};
	if (INJECT(injection, SYS_timer_create, THREAD_USER_CLOCK,
		   thread->slot_address + offsetof(struct slot, log_base),
		   scratch))
		return -1;
	return (int)thread->slot->elements;
}

/* It fires once, so that none goes on ticking if the collector is killed. */
static bool arm_timer(struct thread *thread, uint64_t period_ns)
{
	const struct itimerspec once = { .it_value =
						 ns_to_timespec(period_ns) };
	struct trigger *trigger = &thread->trigger;
	struct injection injection;
	bool armed;

	if (!thread->slot || !inject_begin(&injection, thread))
		return false;
	if (trigger->timer < 0)
		trigger->timer = create_timer(&injection);
	armed = trigger->timer >= 0 &&
		!INJECT(&injection, SYS_timer_settime, trigger->timer, 0,
			inject_data(&injection, &once, sizeof(once)));
	inject_end(&injection);
	return armed;
}

static void delete_timer(struct injection *injection, int *timer)
{
	if (*timer >= 0)
		INJECT(injection, SYS_timer_delete, *timer);
	*timer = -1;
}

/* Timers belong to the process, so any of its threads can delete them. */
static void delete_orphans(struct thread *thread)
{
	struct space *space = thread->space;
	struct injection injection;

	if (!space->nr_orphan_timers || thread->pid != space->pid ||
	    !inject_begin(&injection, thread))
		return;
	while (space->nr_orphan_timers)
		delete_timer(&injection,
			     &space->orphan_timers[--space->nr_orphan_timers]);
	inject_end(&injection);
}

static bool signal_is_stuck(const struct trigger *trigger)
{
	return trigger->signal && trigger->status.pending &
					  trigger->status.blocked &
					  SIGNAL_BIT(trigger->signal);
}

static void take_signal_back(struct injection *injection, int signal)
{
	const struct {
		uint64_t set;
		struct timespec timeout;
	} data = { .set = SIGNAL_BIT(signal) };
	uint64_t address = inject_data(injection, &data, sizeof(data));

	INJECT(injection, SYS_rt_sigtimedwait, address, 0,
	       address + sizeof(data.set), sizeof(data.set));
}

/* Ends the thread's use of its signal. */
static void disarm(struct thread *thread)
{
	struct trigger *trigger = &thread->trigger;
	struct injection injection;

	close_perf(trigger);
	if (trigger->signal && proc_status(thread->tid, &trigger->status) &&
	    (trigger->timer >= 0 || signal_is_stuck(trigger)) &&
	    inject_begin(&injection, thread)) {
		if (signal_is_stuck(trigger))
			take_signal_back(&injection, trigger->signal);
		delete_timer(&injection, &trigger->timer);
		inject_end(&injection);
	}
	if (trigger->timer < 0)
		trigger->signal = 0;
}

static void set_due(struct thread *thread, enum trigger_kind kind,
		    uint64_t period_ns)
{
	struct trigger *trigger = &thread->trigger;

	trigger->kind = kind;
	trigger->period_ns = period_ns;
	trigger->idle_ns = IDLE_MIN_NS;
	trigger->armed_cpu_ns = thread->meter.cpu_ns;
	trigger->due_ns = now_ns() + period_ns;
	if (kind == TRIGGER_PERF || kind == TRIGGER_TIMER)
		trigger->due_ns += period_ns + OVERDUE_NS;
}

void trigger_attach(struct thread *thread)
{
	struct trigger *trigger = &thread->trigger;
	struct proc_sleep sleep;

	set_due(thread, TRIGGER_POLL, 0);
	if (proc_sleep(thread->tid, &sleep) &&
	    repair_is_perfect(thread->tid, &sleep)) {
		ptrace_interrupt(thread);
	} else if (proc_status(thread->tid, &trigger->status)) {
		trigger->signal = choose_signal(trigger);
		if (trigger->signal && arm_perf(thread, SOON_NS))
			set_due(thread, TRIGGER_PERF, SOON_NS);
	}
}

static bool stays_watched(const struct thread *thread)
{
	return !is_timed(burst_of(thread)) || thread->space->must_watch ||
	       thread->trigger.credit > 0;
}

void trigger_arm(struct thread *thread, uint64_t period_ns)
{
	struct trigger *trigger = &thread->trigger;
	int signal = stays_watched(thread) ? 0 : choose_signal(trigger);
	enum trigger_kind kind =
		stays_watched(thread) ? TRIGGER_WATCH : TRIGGER_POLL;

	delete_orphans(thread);
	if (signal != trigger->signal)
		disarm(thread);
	if (signal && (!trigger->signal || signal == trigger->signal)) {
		trigger->signal = signal;
		if (arm_perf(thread, period_ns))
			kind = TRIGGER_PERF;
		else if (arm_timer(thread, period_ns))
			kind = TRIGGER_TIMER;
	}
	set_due(thread, kind, period_ns);
}

void trigger_postpone(struct thread *thread, uint64_t period_ns)
{
	enum trigger_kind kind = thread->trigger.kind;

	/* A timer that has fired cannot be set from inside the cache. */
	set_due(thread, kind == TRIGGER_TIMER ? TRIGGER_WATCH : kind,
		period_ns);
}

void trigger_watch_awhile(struct thread *thread)
{
	struct trigger *trigger = &thread->trigger;

	if (trigger->credit < CREDIT_AFTER_FORK)
		trigger->credit = CREDIT_AFTER_FORK;
	if (trigger->kind == TRIGGER_WATCH)
		return;
	trigger->kind = TRIGGER_WATCH;
	trigger->due_ns = NEVER;
	trigger->credit_ns = now_ns();
}

bool trigger_charge_syscall(struct thread *thread, double calls)
{
	struct trigger *trigger = &thread->trigger;
	uint64_t now = now_ns();

	if (trigger->kind != TRIGGER_WATCH)
		return false;
	trigger->credit +=
		(double)(now - trigger->credit_ns) / NS_PER_S * CREDIT_PER_S -
		calls;
	if (trigger->credit > CREDIT_MAX)
		trigger->credit = CREDIT_MAX;
	trigger->credit_ns = now;
	return !stays_watched(thread);
}

static void poll_thread(struct thread *thread, uint64_t now)
{
	struct trigger *trigger = &thread->trigger;
	struct proc_sleep sleep;

	if (!proc_sleep(thread->tid, &sleep) ||
	    (!thread->was_stopped && repair_is_perfect(thread->tid, &sleep))) {
		ptrace_interrupt(thread);
		return;
	}
	trigger->due_ns = now + trigger->idle_ns;
	if (trigger->idle_ns < IDLE_MAX_NS)
		trigger->idle_ns += trigger->idle_ns / 4;
}

static void check_overdue(struct thread *thread, uint64_t now)
{
	struct trigger *trigger = &thread->trigger;
	uint64_t cpu_ns = proc_cpu_ns(thread->tid);
	bool ran = cpu_ns != trigger->armed_cpu_ns;

	trigger->armed_cpu_ns = cpu_ns;
	trigger->due_ns =
		now + trigger->period_ns + (ran ? OVERDUE_NS : 10 * OVERDUE_NS);
	if (ran && proc_status(thread->tid, &trigger->status) &&
	    trigger->status.blocked & SIGNAL_BIT(trigger->signal)) {
		close_perf(trigger);
		set_due(thread, TRIGGER_POLL, 0);
	}
}

void trigger_expire(struct thread *thread, uint64_t now)
{
	if (thread->trigger.kind == TRIGGER_WATCH)
		ptrace_interrupt(thread);
	else if (thread->trigger.kind == TRIGGER_POLL)
		poll_thread(thread, now);
	else
		check_overdue(thread, now);
}

/* One can still arrive after its sender has been closed. */
bool trigger_sent(const struct thread *thread, const siginfo_t *info)
{
	if (info->si_signo != SIGURG && info->si_signo != SIGWINCH)
		return false;
	if (info->si_code == SI_TIMER)
		return info->si_value.sival_int == TIMER_COOKIE;
	return info->si_code == POLL_IN &&
	       info->si_fd == thread->trigger.last_perf_fd;
}

bool trigger_hurry(struct thread *thread)
{
	if (thread->trigger.kind == TRIGGER_PERF)
		return arm_perf(thread, SOON_NS);
	return thread->trigger.kind == TRIGGER_TIMER;
}

void trigger_abandon(struct thread *thread)
{
	struct space *space = thread->space;

	close_perf(&thread->trigger);
	if (thread->trigger.timer >= 0 && thread->pid == space->pid) {
		space->orphan_timers =
			xreallocarray(space->orphan_timers,
				      space->nr_orphan_timers + 1, sizeof(int));
		space->orphan_timers[space->nr_orphan_timers++] =
			thread->trigger.timer;
	}
	thread->trigger.timer = -1;
}

void trigger_clean_up(struct thread *thread)
{
	disarm(thread);
	delete_orphans(thread);
}
