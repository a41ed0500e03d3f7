// SPDX-License-Identifier: GPL-2.0
/*
 * The step source. A timer that finds a target in user mode sets its trap flag,
 * and each debug trap that follows records one instruction.
 *
 * The target must never see that flag, nor take a trap that we do not. So the
 * window closes before an instruction that could show it (step_insn.c), before
 * a signal, and when the thread leaves the CPU, which a debugger waits for.
 */
#include <linux/kdebug.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/debugreg.h>
#include <asm/irq_regs.h>
#include <asm/msr.h>

#include "pacer.h"
#include "source.h"
#include "step_insn.h"

#define FIRST_GAP_NS (200 * NSEC_PER_USEC)
#define MIN_GAP_NS (20 * NSEC_PER_USEC)
#define FIRST_STEP_NS (2 * NSEC_PER_USEC)
/* The timer's interrupt, and setting it again, which we cannot time. */
#define STEPS_PER_TICK 3
#define TICKS_IN_MEAN 128

struct stepper {
	struct memsamp_cpu *cpu;
	struct memsamp_pacer pacer;
	u32 paced_ratio; /* the settings from which the gap was drawn */
	u32 paced_budget;
	u64 weight_ns; /* of the ticks that were held back, and this one */
	u64 step_ns; /* the usual cost of a step */
	u64 tick_ns; /* the cost of this tick so far, with its window */
	s64 mean_tick_ns;
	u32 nr_ticks; /* in that mean */

	u32 nr_steps;
	u64 last_trap_ns;
	struct step_state next; /* recorded once it has run */
};

struct step_session {
	struct memsamp_session *session;
	struct notifier_block traps;
};

/* Whose window is open: sessions take turns, for there is one trap flag. */
static DEFINE_PER_CPU(struct stepper *, open_stepper);

static size_t window_size(const struct memsamp_session *session)
{
	return session->settings.window * sizeof(struct step_state) +
	       sizeof(struct memsamp_step_end);
}

static void charge(struct stepper *stepper, u64 cost_ns)
{
	stepper->tick_ns += cost_ns;
	memsamp_count(stepper->cpu, MEMSAMP_COUNT_COST_NS, cost_ns);
}

/* A far longer step met a page fault or an interrupt, which are not our cost. */
static void charge_step(struct stepper *stepper)
{
	u64 now = ktime_get_ns();
	u64 cost_ns = min(now - stepper->last_trap_ns,
			  8 * stepper->step_ns + 20 * NSEC_PER_USEC);

	stepper->last_trap_ns = now;
	stepper->step_ns = (7 * stepper->step_ns + cost_ns) / 8;
	charge(stepper, cost_ns);
}

/* The ratio is only a ceiling, at an instruction a nanosecond. */
static void draw_gap(struct stepper *stepper, u64 least_ns)
{
	const struct memsamp_settings *settings =
		&stepper->cpu->session->settings;
	u32 ratio = READ_ONCE(settings->ratio);
	u32 budget = READ_ONCE(settings->budget);
	u64 gap_ns =
		div_u64(stepper->mean_tick_ns * (MEMSAMP_BUDGET_WHOLE - budget),
			budget);

	stepper->paced_ratio = ratio;
	stepper->paced_budget = budget;
	gap_ns = max3(gap_ns, (u64)settings->window * ratio, least_ns);
	memsamp_pacer_set(&stepper->pacer, memsamp_vary(stepper->cpu, gap_ns));
}

/*
 * Gaps follow the mean cost, and slowly. If each made up for its own window,
 * where a tick falls would depend on the last, and bias the shares.
 */
static void await_tick(struct stepper *stepper)
{
	s64 excess_ns = stepper->tick_ns - stepper->mean_tick_ns;

	stepper->nr_ticks += stepper->nr_ticks < TICKS_IN_MEAN;
	stepper->mean_tick_ns += div_s64(excess_ns, stepper->nr_ticks);
	stepper->tick_ns = 0;
	draw_gap(stepper, MIN_GAP_NS);
	memsamp_pacer_resume(&stepper->pacer);
}

static void publish(struct stepper *stepper, unsigned long ip,
		    enum memsamp_end end)
{
	struct memsamp_step_end trailer = { ip < TASK_SIZE_MAX ? ip : 0 };
	struct memsamp_record record = {
		.end = end,
		.unit = MEMSAMP_UNIT_NANOSECONDS,
		.weight = stepper->weight_ns,
		.count = stepper->nr_steps,
	};

	/* These are still the target's, even as it is being switched out. */
	rdmsrl(MSR_FS_BASE, trailer.fs_base);
	rdmsrl(MSR_KERNEL_GS_BASE, trailer.gs_base);
	memsamp_window_append(stepper->cpu, &trailer, sizeof(trailer));
	memsamp_window_close(stepper->cpu, &record);
	stepper->weight_ns = 0;
	stepper->nr_steps = 0;
}

static bool is_open(const struct stepper *stepper)
{
	return __this_cpu_read(open_stepper) == stepper;
}

static void close_window(struct stepper *stepper, enum memsamp_end end)
{
	struct pt_regs *regs = task_pt_regs(stepper->cpu->task);

	regs->flags &= ~X86_EFLAGS_TF;
	__this_cpu_write(open_stepper, NULL);
	publish(stepper, regs->ip, end);
	await_tick(stepper);
}

/* Returns false, and why in @end, if the next instruction cannot be stepped. */
static bool prepare_step(struct stepper *stepper, struct pt_regs *regs,
			 enum memsamp_end *end)
{
	struct memsamp_cpu *cpu = stepper->cpu;

	if (stepper->nr_steps == cpu->session->settings.window)
		*end = MEMSAMP_END_FULL;
	else if (!user_64bit_mode(regs))
		*end = MEMSAMP_END_32BIT;
	else if (!memsamp_ranges_admit(cpu->guards, regs->ip))
		*end = MEMSAMP_END_GUARD;
	else
		return memsamp_step_capture(&stepper->next, regs, end);
	return false;
}

static void take_step(struct stepper *stepper, struct pt_regs *regs)
{
	const struct step_state *done = &stepper->next;
	enum memsamp_end end;

	memsamp_window_append(stepper->cpu, done,
			      done->step.flags & MEMSAMP_STEP_VECTORS ?
				      sizeof(*done) :
				      sizeof(done->step));
	stepper->nr_steps++;
	charge_step(stepper);
	if (!prepare_step(stepper, regs, &end))
		close_window(stepper, end);
}

/* Returns whether the thread is now being stepped. */
static bool open_window(struct stepper *stepper, struct pt_regs *regs)
{
	struct memsamp_cpu *cpu = stepper->cpu;
	enum memsamp_end end = MEMSAMP_END_DEBUGGER;

	if (!memsamp_window_open(cpu, window_size(cpu->session))) {
		memsamp_hold_back(cpu, 1);
		/* Wait as if it had opened, so that the count is of windows. */
		stepper->tick_ns +=
			cpu->session->settings.window * stepper->step_ns;
		return false;
	}
	if (current->ptrace || regs->flags & X86_EFLAGS_TF ||
	    !prepare_step(stepper, regs, &end)) {
		publish(stepper, regs->ip, end);
		return false;
	}
	stepper->last_trap_ns = ktime_get_ns();
	__this_cpu_write(open_stepper, stepper);
	regs->flags |= X86_EFLAGS_TF;
	return true;
}

static void on_tick(struct memsamp_pacer *pacer, u64 elapsed_ns)
{
	struct stepper *stepper = container_of(pacer, typeof(*stepper), pacer);
	struct memsamp_cpu *cpu = stepper->cpu;
	struct pt_regs *regs = get_irq_regs();

	charge(stepper, STEPS_PER_TICK * stepper->step_ns);
	/* A tick that lands elsewhere stands for time spent elsewhere. */
	if (regs && user_mode(regs) && !__this_cpu_read(open_stepper) &&
	    memsamp_ranges_admit(cpu->guards, regs->ip) &&
	    memsamp_may_sample(cpu)) {
		stepper->weight_ns += elapsed_ns;
		if (open_window(stepper, regs))
			return;
	}
	await_tick(stepper);
}

/* Takes the step out of the trap, and leaves its other causes to their owners. */
static int take_debug_trap(struct stepper *stepper, struct die_args *args)
{
	unsigned long *dr6 = (unsigned long *)args->err;

	if (!(*dr6 & DR_STEP))
		return NOTIFY_DONE;
	*dr6 &= ~DR_STEP;
	current->thread.virtual_dr6 &= ~DR_STEP;
	take_step(stepper, args->regs);
	return *dr6 || current->thread.virtual_dr6 ? NOTIFY_DONE : NOTIFY_STOP;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	struct step_session *own = container_of(block, typeof(*own), traps);
	struct die_args *args = data;
	int verdict = NOTIFY_DONE;
	struct stepper *stepper;
	unsigned long flags;

	if (!args->regs || !user_mode(args->regs) || in_nmi())
		return NOTIFY_DONE;
	local_irq_save(flags);
	stepper = __this_cpu_read(open_stepper);
	if (stepper && stepper->cpu->session == own->session) {
		if (kind == DIE_DEBUG)
			verdict = take_debug_trap(stepper, args);
		else /* a fault, or a uprobe placed since we read the code */
			close_window(stepper, MEMSAMP_END_SIGNAL);
	}
	local_irq_restore(flags);
	return verdict;
}

static void step_enter(struct memsamp_cpu *cpu)
{
	const struct memsamp_settings *settings = &cpu->session->settings;
	struct stepper *stepper = memsamp_source_data(cpu);

	/* A gap drawn under the old settings could be hours long. */
	if (stepper->paced_ratio != READ_ONCE(settings->ratio) ||
	    stepper->paced_budget != READ_ONCE(settings->budget))
		draw_gap(stepper, FIRST_GAP_NS);
	memsamp_pacer_resume(&stepper->pacer);
}

static void step_leave(struct memsamp_cpu *cpu, enum memsamp_end end)
{
	struct stepper *stepper = memsamp_source_data(cpu);

	if (is_open(stepper))
		close_window(stepper, end);
	memsamp_pacer_pause(&stepper->pacer);
}

static void step_signal(struct memsamp_cpu *cpu)
{
	struct stepper *stepper = memsamp_source_data(cpu);

	if (is_open(stepper))
		close_window(stepper, MEMSAMP_END_SIGNAL);
}

static int step_cpu_start(struct memsamp_cpu *cpu, const char **why)
{
	struct stepper *stepper = memsamp_source_data(cpu);

	stepper->cpu = cpu;
	stepper->step_ns = stepper->step_ns ?: FIRST_STEP_NS;
	memsamp_pacer_init(&stepper->pacer, on_tick);
	draw_gap(stepper, FIRST_GAP_NS);
	return 0;
}

static void step_cpu_stop(struct memsamp_cpu *cpu)
{
	struct stepper *stepper = memsamp_source_data(cpu);

	memsamp_pacer_cancel(&stepper->pacer);
}

static int step_create(struct memsamp_session *session, const char **why)
{
	struct step_session *own;
	int err;

	err = memsamp_window_check(session, window_size(session), why);
	if (err)
		return err;
	own = kzalloc(sizeof(*own), GFP_KERNEL_ACCOUNT);
	if (!own)
		return -ENOMEM;
	own->session = session;
	own->traps.notifier_call = on_trap;
	/* Next to the hardware breakpoints, and before uprobes. */
	own->traps.priority = INT_MAX;
	err = register_die_notifier(&own->traps);
	if (err)
		kfree(own);
	else
		session->source_data = own;
	return err;
}

static void step_destroy(struct memsamp_session *session)
{
	struct step_session *own = session->source_data;

	unregister_die_notifier(&own->traps);
	kfree(own);
}

static int step_probe(u32 *events, const char **why)
{
	/* The reader tells loads from stores. */
	*events = BIT(MEMSAMP_EVENT_ACCESSES) | BIT(MEMSAMP_EVENT_LOADS) |
		  BIT(MEMSAMP_EVENT_STORES);
	*why = "single-steps short windows, which any x86-64 CPU can";
	return 0;
}

const struct memsamp_source memsamp_step_source = {
	.id = MEMSAMP_SOURCE_STEP,
	.name = "step",
	.exports_registers = true,
	.default_window = 64,
	.max_window = 4096,
	.cpu_size = sizeof(struct stepper),
	.probe = step_probe,
	.create = step_create,
	.destroy = step_destroy,
	.cpu_start = step_cpu_start,
	.cpu_stop = step_cpu_stop,
	.enter = step_enter,
	.leave = step_leave,
	.signal = step_signal,
};
