// SPDX-License-Identifier: GPL-2.0
/*
 * The pt source. Each CPU traces ptwrite for a window, and then rests for
 * ratio - 1 times as long, by a meter of its targets' loads or time.
 *
 * A window ends when it has its bytes, when the meter says so, or with its
 * thread's turn. That happens in the kernel, where both the trace and the count
 * of loads stand still. So they agree, however late the interrupt has come.
 * The NMI only queues work, and all state changes with interrupts off.
 */
#include <linux/memsamp_pt.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "perfmon_pmi.h"
#include "pt_meter.h"
#include "pt_unit.h"
#include "source.h"

#define STATUS_TOPA_PMI BIT_ULL(55)
/* What starts every window, with its padding: a PSB, and a few packets more. */
#define PREAMBLE_SIZE 48
/* For what is traced while the PMI is on its way. */
#define MAX_SLACK SZ_64K
#define MIN_TIMED_NS (100 * NSEC_PER_USEC)
#define MAX_TIMED_NS (10 * NSEC_PER_MSEC)
/* Room for a window's data, and for the remainder, which cannot wait. */
#define RECORD_ROOM                                                            \
	(2 * sizeof(struct memsamp_pt_window) + sizeof(struct memsamp_record))

/* What is not in bytes is in the meter's unit. */
struct tracer {
	struct memsamp_cpu *cpu;
	struct topa topa;
	struct pt_unit unit;
	struct pt_meter meter;
	struct irq_work interrupt;

	u32 paced_ratio; /* the setting from which the gap was drawn */
	u64 usual_length; /* of a window that is not cut short */
	u64 due; /* when the next window should open, or this one should have */
	u64 weighed; /* records account for all up to here */
	u64 weighed_stores;

	bool is_open;
	u64 opened;
	struct topa_span span;
	struct memsamp_pt_window window;
};

/* There is one hardware session at a time. */
static bool counts_loads;

static size_t window_bytes(const struct memsamp_settings *settings)
{
	return PREAMBLE_SIZE + settings->window * MEMSAMP_PT_ACCESS_SIZE;
}

static size_t slack_bytes(const struct memsamp_settings *settings)
{
	return clamp_t(size_t, settings->aux_size / 8, PAGE_SIZE, MAX_SLACK);
}

/* Only the end of a page can interrupt, so a small window starts near one. */
static struct topa_span next_span(const struct memsamp_cpu *cpu)
{
	const struct memsamp_settings *settings = &cpu->session->settings;
	size_t size = window_bytes(settings);
	struct topa_span span = { .start = cpu->ring.aux.head };

	if (size < 2 * PAGE_SIZE) {
		span.interrupt = PAGE_ALIGN(span.start + size);
		span.start = span.interrupt - size;
	} else {
		span.interrupt = PAGE_ALIGN(span.start + size - PAGE_SIZE / 2);
	}
	span.stop = span.interrupt + slack_bytes(settings);
	return span;
}

/* Ends a window that gets few packets, as it does in code with no ptwrite. */
static u64 longest_length(const struct tracer *tracer)
{
	if (counts_loads)
		return tracer->cpu->session->settings.window;
	return clamp_t(u64, 2 * tracer->usual_length, MIN_TIMED_NS,
		       MAX_TIMED_NS);
}

static u64 draw_gap(struct tracer *tracer, u64 length)
{
	tracer->paced_ratio = READ_ONCE(tracer->cpu->session->settings.ratio);
	return memsamp_vary(tracer->cpu, length * (tracer->paced_ratio - 1));
}

static void publish(struct tracer *tracer, enum memsamp_end end, bool weighs)
{
	struct memsamp_record record = {
		.end = end,
		.unit = counts_loads ? MEMSAMP_UNIT_ACCESSES :
				       MEMSAMP_UNIT_NANOSECONDS,
	};

	if (weighs) {
		record.weight = tracer->meter.reading - tracer->weighed;
		tracer->window.stores =
			tracer->meter.stores - tracer->weighed_stores;
		tracer->weighed = tracer->meter.reading;
		tracer->weighed_stores = tracer->meter.stores;
	}
	if (end == MEMSAMP_END_LOST)
		memsamp_count(tracer->cpu, MEMSAMP_COUNT_LOST, 1);
	memsamp_window_append(tracer->cpu, &tracer->window,
			      sizeof(tracer->window));
	memsamp_window_close(tracer->cpu, &record);
}

/* Waits as if it had opened, so that what is counted is windows. */
static void pass_window(struct tracer *tracer)
{
	u64 wait =
		tracer->usual_length + draw_gap(tracer, tracer->usual_length);

	if (!counts_loads)
		wait = max_t(u64, wait, MIN_TIMED_NS);
	tracer->due = tracer->meter.reading + wait;
}

static void open_window(struct tracer *tracer, u32 flags)
{
	struct memsamp_cpu *cpu = tracer->cpu;
	struct memsamp_area *aux = &cpu->ring.aux;

	tracer->span = next_span(cpu);
	if (tracer->span.stop - aux->head > memsamp_area_room(aux) ||
	    !memsamp_window_open(cpu, RECORD_ROOM)) {
		memsamp_hold_back(cpu, 1);
		pass_window(tracer);
		return;
	}
	tracer->opened = tracer->meter.reading;
	tracer->window = (struct memsamp_pt_window){
		.aux_position = aux->head,
		.flags = flags,
		.turn = cpu->task->nvcsw + cpu->task->nivcsw,
	};
	tracer->is_open = pt_unit_begin(&tracer->unit, &tracer->topa,
					&tracer->span, cpu->guards);
	if (!tracer->is_open) {
		publish(tracer, MEMSAMP_END_LOST, false);
		pass_window(tracer);
	}
}

/* The gap goes by what was really traced, and makes up for a late opening. */
static void plan_gap(struct tracer *tracer, enum memsamp_end end)
{
	u64 length = tracer->window.traced;
	u64 gap;

	/* Time can pass with the thread stuck in the kernel. */
	if (!counts_loads)
		length = min(length, 2 * longest_length(tracer));
	if (end == MEMSAMP_END_FULL && length &&
	    (counts_loads || tracer->window.aux_size > PREAMBLE_SIZE))
		tracer->usual_length =
			DIV_ROUND_UP_ULL(3 * tracer->usual_length + length, 4);
	gap = draw_gap(tracer, length);
	gap -= min(gap, tracer->opened - tracer->due);
	tracer->due = tracer->meter.reading + gap;
}

static void close_window(struct tracer *tracer, enum memsamp_end end)
{
	struct memsamp_pt_window *window = &tracer->window;

	if (!pt_unit_end(&tracer->unit, &tracer->topa, &tracer->span,
			 &window->aux_size))
		end = MEMSAMP_END_LOST;
	tracer->is_open = false;
	window->aux_position = tracer->span.start;
	window->traced = pt_meter_read(&tracer->meter) - tracer->opened;
	memsamp_area_publish(&tracer->cpu->ring.aux,
			     window->aux_position + window->aux_size);
	/* Nothing can be scaled up from no length: the next takes its weight. */
	publish(tracer, end, window->traced);
	plan_gap(tracer, end);
}

/* Opens a window if one is due, and sets the alarm for what comes next. */
static void proceed(struct tracer *tracer, u32 flags)
{
	struct pt_meter *meter = &tracer->meter;

	pmi_allow(tracer->cpu);
	if (meter->reading >= tracer->due) {
		if (!memsamp_may_sample(tracer->cpu)) {
			pt_meter_pause(meter);
			return;
		}
		open_window(tracer, flags);
	}
	pt_meter_set_alarm(meter, tracer->is_open ?
					  longest_length(tracer) :
					  tracer->due - meter->reading);
}

/* A stale interrupt only makes a window, and the gap after it, shorter. */
static void take_interrupt(struct tracer *tracer)
{
	bool was_open = tracer->is_open;

	if (!tracer->meter.is_running)
		return;
	if (was_open)
		close_window(tracer, MEMSAMP_END_FULL);
	else
		pt_meter_read(&tracer->meter);
	proceed(tracer, was_open ? MEMSAMP_PT_FOLLOWS : 0);
}

static void on_timer(struct memsamp_pacer *pacer, u64 elapsed_ns)
{
	take_interrupt(container_of(pacer, struct tracer, meter.pacer));
}

static void after_pmi(struct irq_work *work)
{
	take_interrupt(container_of(work, struct tracer, interrupt));
}

static void on_pmi(struct memsamp_cpu *cpu)
{
	struct tracer *tracer = memsamp_source_data(cpu);

	irq_work_queue(&tracer->interrupt);
}

static void pt_enter(struct memsamp_cpu *cpu)
{
	struct tracer *tracer = memsamp_source_data(cpu);

	/* A gap drawn under another ratio could be hours long. */
	if (tracer->paced_ratio != READ_ONCE(cpu->session->settings.ratio))
		tracer->due = tracer->meter.reading;
	pt_meter_resume(&tracer->meter);
	proceed(tracer, cpu->task != current ? MEMSAMP_PT_SWITCHED_IN : 0);
}

static void pt_leave(struct memsamp_cpu *cpu, enum memsamp_end end)
{
	struct tracer *tracer = memsamp_source_data(cpu);

	pmi_forbid();
	pt_meter_pause(&tracer->meter);
	if (tracer->is_open)
		close_window(tracer, end);
}

static int pt_cpu_start(struct memsamp_cpu *cpu, const char **why)
{
	struct tracer *tracer = memsamp_source_data(cpu);
	int err;

	err = pt_unit_init(&tracer->unit, why);
	if (err)
		return err;
	err = pt_meter_start(&tracer->meter, counts_loads, on_timer, why);
	if (err)
		return err;
	pmi_cpu_start();
	return 0;
}

/* So that the weights add up to all that the meter has seen. */
static void publish_remainder(struct tracer *tracer)
{
	struct memsamp_cpu *cpu = tracer->cpu;

	if ((tracer->meter.reading == tracer->weighed && !cpu->held_back) ||
	    !memsamp_window_open(cpu, sizeof(tracer->window)))
		return;
	tracer->window = (struct memsamp_pt_window){
		.aux_position = cpu->ring.aux.head,
		.flags = MEMSAMP_PT_REMAINDER,
	};
	publish(tracer, MEMSAMP_END_CHANGE, true);
}

static void pt_cpu_stop(struct memsamp_cpu *cpu)
{
	struct tracer *tracer = memsamp_source_data(cpu);

	pmi_cpu_stop();
	pt_meter_stop(&tracer->meter);
	publish_remainder(tracer);
}

static void free_tracers(struct memsamp_session *session)
{
	struct memsamp_cpu *cpu;
	unsigned int id;

	memsamp_for_each_cpu(cpu, session, id) {
		struct tracer *tracer = memsamp_source_data(cpu);

		irq_work_sync(&tracer->interrupt);
		topa_free(&tracer->topa);
	}
}

static int init_tracers(struct memsamp_session *session)
{
	struct memsamp_cpu *cpu;
	unsigned int id;
	int err = 0;

	memsamp_for_each_cpu(cpu, session, id) {
		struct tracer *tracer = memsamp_source_data(cpu);

		tracer->cpu = cpu;
		tracer->interrupt = IRQ_WORK_INIT_HARD(after_pmi);
		/* In time too, until it is known: a nanosecond for each. */
		tracer->usual_length = session->settings.window;
		err = err   ?:
			      topa_build(&tracer->topa, &cpu->ring.aux,
					 cpu_to_node(id));
	}
	return err;
}

static int pt_create(struct memsamp_session *session, const char **why)
{
	const struct memsamp_settings *settings = &session->settings;
	u64 status = STATUS_TOPA_PMI;
	int err;

	if (PAGE_ALIGN(window_bytes(settings)) + PAGE_SIZE +
		    slack_bytes(settings) >=
	    settings->aux_size)
		return memsamp_refuse(
			why, -EINVAL,
			"the AUX area is too small for one window");
	err = init_tracers(session);
	if (err)
		goto free;
	counts_loads = !pt_meter_reserve();
	if (counts_loads)
		status |= BIT_ULL(PT_ALARM_COUNTER);
	err = pmi_register(status, on_pmi);
	if (err)
		goto release;
	return 0;

release:
	if (counts_loads)
		perfmon_release();
free:
	free_tracers(session);
	return err;
}

static void pt_destroy(struct memsamp_session *session)
{
	pmi_unregister();
	if (counts_loads)
		perfmon_release();
	free_tracers(session);
}

static int pt_probe(u32 *events, const char **why)
{
	struct pt_unit unit;
	int err;

	local_irq_disable();
	err = pt_unit_init(&unit, why);
	local_irq_enable();
	if (err)
		return err;
	/* What is traced was chosen when the target was instrumented. */
	*events = BIT(MEMSAMP_EVENT_ACCESSES) | BIT(MEMSAMP_EVENT_LOADS) |
		  BIT(MEMSAMP_EVENT_STORES);

	err = pt_meter_reserve();
	if (!err) {
		perfmon_release();
		*why = "traces programs that 'msctl instrument' has rewritten";
	} else if (err == -EBUSY) {
		*why = "traces instrumented programs, weighted by time until the counters are free: end perf, and run sysctl kernel.nmi_watchdog=0";
	} else {
		*why = "traces instrumented programs, weighted by time as the module cannot use this CPU's counters";
	}
	return 0;
}

const struct memsamp_source memsamp_pt_source = {
	.id = MEMSAMP_SOURCE_PT,
	.name = "pt",
	.is_hardware = true,
	.uses_aux = true,
	.default_window = 1024,
	.max_window = 65536,
	.cpu_size = sizeof(struct tracer),
	.probe = pt_probe,
	.create = pt_create,
	.destroy = pt_destroy,
	.cpu_start = pt_cpu_start,
	.cpu_stop = pt_cpu_stop,
	.enter = pt_enter,
	.leave = pt_leave,
};
