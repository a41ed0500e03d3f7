// SPDX-License-Identifier: GPL-2.0
/*
 * The pebs source. The CPU records one event in so many into a buffer, which is
 * drained at its threshold and whenever a target leaves the CPU: a record names
 * no thread. Two plain counters give the true numbers of loads and stores.
 *
 * The counters stand still between turns, so a gap runs on from one to the next.
 */
#include <linux/cpu.h>

#include "hw.h"
#include "pebs_batch.h"
#include "pebs_guests.h"
#include "perfmon_pmi.h"

#define MAX_MEAN_GAP BIT(30)
#define LEAST_LATENCY_THRESHOLD 3
/* Some cores miss an overflow that is only one event away. */
#define REARM_PERIOD 2

struct pebs {
	struct memsamp_cpu *cpu;
	struct pebs_plan plan;
	struct perfmon perfmon;
	struct pebs_buffer *buffer;

	u32 ratio; /* the setting that the gaps are drawn for */
	u32 gap; /* events between records, as the DS area has it */
	u32 gaps_left; /* before the next is drawn */
	u64 next_gaps[PEBS_MAX_SAMPLERS]; /* those that are being counted */

	u64 saved_ds_area;
	u64 saved_data_config;
	u64 saved_threshold;

	struct pebs_batch batch;
};

static DEFINE_PER_CPU(struct pebs *, running_pebs);

static bool is_adaptive(const struct pebs *pebs)
{
	return pebs->plan.format >= PEBS_FIRST_ADAPTIVE_FORMAT;
}

static bool is_timing(const struct pebs *pebs)
{
	return pebs->cpu->session->settings.event == MEMSAMP_EVENT_LATENCY;
}

static u64 start_value(const struct pebs *pebs)
{
	return -(u64)(pebs->gap - pebs->plan.arming) &
	       pebs->perfmon.id.counter_mask;
}

/*
 * A fixed gap would fall into step with loops. Each lasts for a number of records,
 * not for a turn, in which short gaps would give more of them than long ones.
 */
static void draw_gap(struct pebs *pebs)
{
	const struct pebs_plan *plan = &pebs->plan;
	u32 mean = pebs->batch.head.period;
	u32 span = min(mean, 2 * (mean - plan->least_gap));

	pebs->gap = mean - span + memsamp_vary(pebs->cpu, span);
	pebs->gaps_left = pebs->cpu->session->settings.window;
	for (unsigned int i = 0; i < plan->nr_samplers; i++)
		pebs->buffer->ds.pebs_event_reset[plan->samplers[i].counter] =
			start_value(pebs);
}

static void set_ratio(struct pebs *pebs, u32 ratio)
{
	const struct pebs_plan *plan = &pebs->plan;

	pebs->ratio = ratio;
	/* One above the least, so that there is room to vary. */
	pebs->batch.head.period =
		clamp_t(u32, ratio, plan->least_gap + 1, MAX_MEAN_GAP);
	draw_gap(pebs);
	pebs_buffer_empty(pebs->buffer, plan, pebs->gaps_left);
	for (unsigned int i = 0; i < plan->nr_samplers; i++) {
		perfmon_write(&pebs->perfmon, plan->samplers[i].counter,
			      start_value(pebs));
		pebs->next_gaps[i] = pebs->gap;
	}
}

/*
 * Only a record reloads a counter. One that overflowed without it, for a full
 * buffer or just as its thread left, would never sample again.
 */
static void rearm(struct pebs *pebs)
{
	for (unsigned int i = 0; i < pebs->plan.nr_samplers; i++) {
		unsigned int counter = pebs->plan.samplers[i].counter;
		u64 count = perfmon_read(counter);

		if (count > pebs->perfmon.id.counter_mask / 2)
			continue;
		perfmon_write(&pebs->perfmon, counter, -REARM_PERIOD);
		hw_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(counter));
		pebs->next_gaps[i] += count + REARM_PERIOD;
	}
}

/* One instruction can be a load's sample and a store's. */
static void take_sample(struct pebs *pebs, const struct pebs_sample *sample)
{
	const struct pebs_plan *plan = &pebs->plan;

	if (!sample->counters && plan->nr_samplers > 1) {
		pebs_batch_add(&pebs->batch, pebs->cpu, sample,
			       MEMSAMP_PEBS_EITHER, pebs->gap);
		return;
	}
	for (unsigned int i = 0; i < plan->nr_samplers; i++) {
		const struct pebs_sampler *sampler = &plan->samplers[i];

		if (sample->counters &&
		    !(sample->counters & BIT_ULL(sampler->counter)))
			continue;
		pebs_batch_add(&pebs->batch, pebs->cpu, sample, sampler->flags,
			       pebs->next_gaps[i]);
		pebs->next_gaps[i] = pebs->gap;
	}
}

static void drain(struct pebs *pebs, enum memsamp_end end)
{
	unsigned int nr = pebs_buffer_count(pebs->buffer, &pebs->plan);
	struct perfmon_tally tally = perfmon_take(&pebs->perfmon);

	if (pebs_buffer_is_full(pebs->buffer))
		memsamp_count(pebs->cpu, MEMSAMP_COUNT_LOST, 1);
	/* After an exit or an exec there are no rights left to ask about. */
	if (end == MEMSAMP_END_EXIT || memsamp_may_sample(pebs->cpu)) {
		for (unsigned int i = 0; i < nr; i++) {
			struct pebs_sample sample =
				pebs_buffer_read(pebs->buffer, &pebs->plan, i);

			take_sample(pebs, &sample);
		}
		pebs->batch.head.loads += tally.loads;
		pebs->batch.head.stores += tally.stores;
	}
	pebs_batch_publish(&pebs->batch, pebs->cpu, end);
	if (nr < pebs->gaps_left)
		pebs->gaps_left -= nr;
	else
		draw_gap(pebs);
	pebs_buffer_empty(pebs->buffer, &pebs->plan, pebs->gaps_left);
}

static void on_threshold(struct memsamp_cpu *cpu)
{
	struct pebs *pebs = memsamp_source_data(cpu);

	perfmon_pause(&pebs->perfmon);
	drain(pebs, MEMSAMP_END_FULL);
	rearm(pebs);
	perfmon_resume(&pebs->perfmon);
}

/*
 * For each turn: the exit from any task's guest can load perf's values, and a
 * record would then go through a null pointer.
 */
static void point_at_buffer(const struct pebs *pebs)
{
	hw_wrmsr(MSR_IA32_DS_AREA, (unsigned long)&pebs->buffer->ds);
	if (is_adaptive(pebs))
		hw_wrmsr(MSR_PEBS_DATA_CFG, PEBS_DATACFG_MEMINFO);
}

static void pebs_enter(struct memsamp_cpu *cpu)
{
	struct pebs *pebs = memsamp_source_data(cpu);
	u32 ratio = READ_ONCE(cpu->session->settings.ratio);

	if (!pebs_guests_are_watched()) {
		memsamp_count(cpu, MEMSAMP_COUNT_LOST, 1);
		return;
	}
	if (ratio != pebs->ratio)
		set_ratio(pebs, ratio);
	rearm(pebs);
	perfmon_take(&pebs->perfmon);
	pebs->batch.start_ns = cpu->entered_ns;
	__this_cpu_write(running_pebs, pebs);

	point_at_buffer(pebs);
	hw_wrmsr(MSR_IA32_PEBS_ENABLE, pebs->plan.enable);
	pmi_allow(cpu);
	perfmon_resume(&pebs->perfmon);
}

static void pebs_leave(struct memsamp_cpu *cpu, enum memsamp_end end)
{
	struct pebs *pebs = __this_cpu_read(running_pebs);

	if (!pebs)
		return;
	__this_cpu_write(running_pebs, NULL);
	pmi_forbid();
	perfmon_pause(&pebs->perfmon);
	hw_wrmsr(MSR_IA32_PEBS_ENABLE, 0);
	drain(pebs, end);
}

/* The thread goes unsampled for the rest of its turn. */
static void before_guest(void)
{
	struct pebs *pebs = __this_cpu_read(running_pebs);

	if (pebs)
		pebs_leave(pebs->cpu, MEMSAMP_END_SYSCALL);
}

static void program(struct pebs *pebs)
{
	const struct memsamp_settings *settings = &pebs->cpu->session->settings;
	const struct pebs_plan *plan = &pebs->plan;
	/* The hardware takes the loads that are slower than this. */
	u32 threshold =
		max_t(u32, settings->min_latency, LEAST_LATENCY_THRESHOLD + 1) -
		1;

	pebs_buffer_init(pebs->buffer, plan, settings->window);
	pebs->saved_ds_area = hw_rdmsr(MSR_IA32_DS_AREA);
	if (is_adaptive(pebs))
		pebs->saved_data_config = hw_rdmsr(MSR_PEBS_DATA_CFG);
	if (is_timing(pebs)) {
		pebs->saved_threshold = hw_rdmsr(MSR_PEBS_LD_LAT_THRESHOLD);
		hw_wrmsr(MSR_PEBS_LD_LAT_THRESHOLD, threshold);
	}
	if (plan->needs_auxiliary)
		perfmon_program(&pebs->perfmon, PEBS_AUXILIARY_COUNTER,
				PEBS_AUXILIARY_EVENT);
	for (unsigned int i = 0; i < plan->nr_samplers; i++)
		perfmon_program(&pebs->perfmon, plan->samplers[i].counter,
				plan->samplers[i].event);
	set_ratio(pebs, READ_ONCE(settings->ratio));
}

static int pebs_cpu_start(struct memsamp_cpu *cpu, const char **why)
{
	struct pebs *pebs = memsamp_source_data(cpu);
	int err;

	err = pebs_make_plan(&pebs->plan, cpu->session->settings.event, why);
	if (err)
		return err;
	if (hw_rdmsr(MSR_IA32_PEBS_ENABLE))
		return memsamp_refuse(
			why, -EBUSY,
			"another profiler is using PEBS without a reservation; stop it first");
	err = perfmon_start(&pebs->perfmon, pebs->plan.tally_counter, why);
	if (err)
		return err;
	pebs->batch.head.core = pebs->perfmon.id.core;
	program(pebs);
	pmi_cpu_start();
	return 0;
}

static void pebs_cpu_stop(struct memsamp_cpu *cpu)
{
	struct pebs *pebs = memsamp_source_data(cpu);

	pmi_cpu_stop();
	if (is_timing(pebs))
		hw_wrmsr(MSR_PEBS_LD_LAT_THRESHOLD, pebs->saved_threshold);
	if (is_adaptive(pebs))
		hw_wrmsr(MSR_PEBS_DATA_CFG, pebs->saved_data_config);
	hw_wrmsr(MSR_IA32_DS_AREA, pebs->saved_ds_area);
	perfmon_stop(&pebs->perfmon);
	pebs_batch_flush(&pebs->batch, cpu);
}

static void free_buffers(struct memsamp_session *session)
{
	struct memsamp_cpu *cpu;
	unsigned int id;

	memsamp_for_each_cpu(cpu, session, id) {
		struct pebs *pebs = memsamp_source_data(cpu);

		pebs_buffer_free(pebs->buffer);
	}
}

/* After a failure too, free_buffers() frees what there is. */
static int alloc_buffers(struct memsamp_session *session, const char **why)
{
	struct memsamp_cpu *cpu;
	unsigned int id;

	memsamp_for_each_cpu(cpu, session, id) {
		struct pebs *pebs = memsamp_source_data(cpu);

		pebs->cpu = cpu;
		pebs->buffer = pebs_buffer_alloc(cpu_to_node(id));
		if (!pebs->buffer)
			return memsamp_refuse(
				why, -ENOMEM,
				"there is no memory for the PEBS buffers");
	}
	return 0;
}

static int pebs_create(struct memsamp_session *session, const char **why)
{
	int err;

	if (session->settings.min_latency > U16_MAX)
		return memsamp_refuse(why, -EINVAL,
				      "PEBS times up to 65535 cycles");
	err = pebs_batch_check_ring(session, why) ?: perfmon_reserve(why);
	if (err)
		return err;
	err = alloc_buffers(session, why);
	if (err)
		goto release;
	err = pmi_register(GLOBAL_STATUS_BUFFER_OVF, on_threshold);
	if (err)
		goto release;
	err = pebs_guests_watch(before_guest);
	if (err)
		goto unregister;
	return 0;

unregister:
	pmi_unregister();
release:
	free_buffers(session);
	perfmon_release();
	return err;
}

static void pebs_destroy(struct memsamp_session *session)
{
	pebs_guests_unwatch();
	pmi_unregister();
	free_buffers(session);
	perfmon_release();
}

/* What all CPUs so far have in common. */
struct survey {
	u32 events;
	int err;
	const char **why;
};

static void survey_cpu(void *data)
{
	struct survey *survey = data;
	struct pebs_plan plan;

	survey->err = pebs_make_plan(&plan, MEMSAMP_EVENT_LOADS, survey->why);
	if (!survey->err)
		survey->events &= plan.events;
}

static int pebs_probe(u32 *events, const char **why)
{
	struct survey survey = { .events = U32_MAX, .why = why };
	unsigned int id;
	int err;

	cpus_read_lock();
	for_each_online_cpu(id)
		if (!survey.err)
			smp_call_function_single(id, survey_cpu, &survey, true);
	cpus_read_unlock();
	err = survey.err ?: perfmon_reserve(why);
	if (err)
		return err;
	perfmon_release();
	*events = survey.events;
	*why = "single accesses from Intel PEBS, with a true count";
	return 0;
}

const struct memsamp_source memsamp_pebs_source = {
	.id = MEMSAMP_SOURCE_PEBS,
	.name = "pebs",
	.is_hardware = true,
	.default_window = PEBS_MAX_BATCH,
	.max_window = PEBS_MAX_BATCH,
	.cpu_size = sizeof(struct pebs),
	.probe = pebs_probe,
	.create = pebs_create,
	.destroy = pebs_destroy,
	.cpu_start = pebs_cpu_start,
	.cpu_stop = pebs_cpu_stop,
	.enter = pebs_enter,
	.leave = pebs_leave,
};
