// SPDX-License-Identifier: GPL-2.0
/*
 * The power8 source. The core marks loads and stores at random, and after a
 * period of them interrupts with the addresses of the last.
 *
 * That interrupt comes as an NMI where others are disabled. So it is masked
 * around a turn's beginning and end, and takes no lock itself.
 */
#include <linux/interrupt.h>

#include "hw.h"
#include "power8_pace.h"
#include "power8_pmu.h"
#include "source.h"

#define SIER_USABLE (SIER_SIPR | SIER_SIAR_VALID | SIER_SDAR_VALID)
/* A point leaves room for the record that ends the CPU's counts. */
#define POINT_ROOM                                                             \
	(2 * sizeof(struct memsamp_power8_counts) +                            \
	 sizeof(struct memsamp_power8_point) + sizeof(struct memsamp_record))

struct sampler {
	struct power8_state saved;
	struct power8_pace pace;
	u32 paced_ratio;
	u32 period;
	u32 left; /* of it: kept over switches, so that short turns add up */
	struct memsamp_power8_counts untold;
	/* What the next load and the next store will stand for. */
	u64 load_weight;
	u64 store_weight;
};

/* Set during a turn. */
static DEFINE_PER_CPU(struct memsamp_cpu *, sampled_cpu);

static enum memsamp_event event_of(const struct memsamp_cpu *cpu)
{
	return cpu->session->settings.event;
}

static bool is_filtered(enum memsamp_event event)
{
	return event > MEMSAMP_EVENT_STORES;
}

static bool wants(enum memsamp_event event, bool store)
{
	return event == MEMSAMP_EVENT_ACCESSES ||
	       store == (event == MEMSAMP_EVENT_STORES);
}

/* The freeze bits do not keep every kernel address out of the registers. */
static bool is_valid(const struct memsamp_power8_point *point)
{
	u64 type = MEMSAMP_SIER_TYPE(point->sier);

	return (point->sier & SIER_USABLE) == SIER_USABLE &&
	       (type == MEMSAMP_SIER_LOAD || type == MEMSAMP_SIER_STORE) &&
	       point->siar < TASK_SIZE_MAX && point->sdar < TASK_SIZE_MAX;
}

static void append_counts(struct memsamp_cpu *cpu)
{
	struct sampler *sampler = memsamp_source_data(cpu);

	memsamp_window_append(cpu, &sampler->untold, sizeof(sampler->untold));
	sampler->untold = (struct memsamp_power8_counts){};
}

static void publish(struct memsamp_cpu *cpu,
		    const struct memsamp_power8_point *point, u64 *weight)
{
	struct memsamp_record record = {
		.unit = is_filtered(event_of(cpu)) ? MEMSAMP_UNIT_EVENTS :
						     MEMSAMP_UNIT_ACCESSES,
		.weight = *weight ?: 1,
		.count = 1,
	};

	if (!memsamp_window_open(cpu, POINT_ROOM)) {
		memsamp_hold_back(cpu, 1);
		return;
	}
	append_counts(cpu);
	memsamp_window_append(cpu, point, sizeof(*point));
	memsamp_window_close(cpu, &record);
	*weight = 0;
}

/* Returns whether the sample is one of the points that were asked for. */
static bool take_sample(struct memsamp_cpu *cpu,
			const struct memsamp_power8_point *point)
{
	bool store = MEMSAMP_SIER_TYPE(point->sier) == MEMSAMP_SIER_STORE;
	struct sampler *sampler = memsamp_source_data(cpu);
	u64 *weight = store ? &sampler->store_weight : &sampler->load_weight;

	if (is_filtered(event_of(cpu)) && !store)
		*weight += sampler->period;
	if (!is_valid(point)) {
		memsamp_count(cpu, MEMSAMP_COUNT_INVALID, 1);
		return false;
	}
	if (!wants(event_of(cpu), store))
		return false;
	publish(cpu, point, weight);
	return true;
}

static void take_counts(struct memsamp_cpu *cpu,
			const struct memsamp_power8_counts *counts)
{
	struct sampler *sampler = memsamp_source_data(cpu);
	enum memsamp_event event = event_of(cpu);

	sampler->untold.loads += counts->loads;
	sampler->untold.stores += counts->stores;
	sampler->pace.accesses += (wants(event, false) ? counts->loads : 0) +
				  (wants(event, true) ? counts->stores : 0);
	if (!is_filtered(event)) {
		sampler->load_weight += counts->loads;
		sampler->store_weight += counts->stores;
	}
}

static void draw_period(struct memsamp_cpu *cpu)
{
	struct sampler *sampler = memsamp_source_data(cpu);

	sampler->paced_ratio = READ_ONCE(cpu->session->settings.ratio);
	sampler->period = power8_pace_draw(&sampler->pace, cpu);
	sampler->left = sampler->period;
}

/* Freezes the counters, and takes what they have: that need not be a sample. */
static void collect(struct memsamp_cpu *cpu)
{
	struct sampler *sampler = memsamp_source_data(cpu);
	bool permitted = memsamp_may_sample(cpu);
	struct power8_reading reading;

	power8_pmu_read(event_of(cpu), &reading);
	if (permitted)
		take_counts(cpu, &reading.counts);
	sampler->left = reading.left;
	if (reading.left)
		return;
	power8_pace_sample(&sampler->pace, sampler->period,
			   permitted && take_sample(cpu, &reading.point));
	draw_period(cpu);
}

/* One that was masked may come after its turn, which has dealt with it. */
static void on_interrupt(struct pt_regs *regs)
{
	struct memsamp_cpu *cpu = __this_cpu_read(sampled_cpu);
	struct sampler *sampler;

	if (!cpu)
		return;
	sampler = memsamp_source_data(cpu);
	collect(cpu);
	power8_pmu_resume(event_of(cpu), sampler->left);
}

static void power8_enter(struct memsamp_cpu *cpu)
{
	struct sampler *sampler = memsamp_source_data(cpu);
	unsigned long flags;

	powerpc_local_irq_pmu_save(flags);
	if (sampler->paced_ratio != READ_ONCE(cpu->session->settings.ratio))
		draw_period(cpu);
	__this_cpu_write(sampled_cpu, cpu);
	power8_pmu_start(event_of(cpu), sampler->left);
	powerpc_local_irq_pmu_restore(flags);
}

static void power8_leave(struct memsamp_cpu *cpu, enum memsamp_end end)
{
	unsigned long flags;

	powerpc_local_irq_pmu_save(flags);
	__this_cpu_write(sampled_cpu, NULL);
	collect(cpu);
	power8_pmu_stop();
	powerpc_local_irq_pmu_restore(flags);
}

static int power8_cpu_start(struct memsamp_cpu *cpu, const char **why)
{
	struct sampler *sampler = memsamp_source_data(cpu);

	power8_pmu_save(&sampler->saved);
	return 0;
}

static void power8_cpu_stop(struct memsamp_cpu *cpu)
{
	struct sampler *sampler = memsamp_source_data(cpu);
	struct memsamp_record record = { .end = MEMSAMP_END_CHANGE };

	power8_pmu_restore(&sampler->saved);
	if (!sampler->untold.loads && !sampler->untold.stores)
		return;
	if (memsamp_window_open(cpu, sizeof(sampler->untold))) {
		append_counts(cpu);
		memsamp_window_close(cpu, &record);
	} else {
		memsamp_count(cpu, MEMSAMP_COUNT_LOST, 1);
	}
}

static int reserve(const char **why)
{
	if (hw_reserve_pmu(on_interrupt))
		return memsamp_refuse(
			why, -EBUSY,
			"perf or the NMI watchdog has the counters; end perf, or set kernel.nmi_watchdog=0");
	return 0;
}

static int power8_create(struct memsamp_session *session, const char **why)
{
	return reserve(why);
}

static void power8_destroy(struct memsamp_session *session)
{
	hw_release_pmu();
}

static int try_counters(const char **why)
{
	struct power8_state saved;
	unsigned long flags;
	int err;

	err = reserve(why);
	if (err)
		return err;
	powerpc_local_irq_pmu_save(flags);
	power8_pmu_save(&saved);
	err = power8_pmu_try(why);
	power8_pmu_restore(&saved);
	powerpc_local_irq_pmu_restore(flags);
	hw_release_pmu();
	return err;
}

static int power8_probe(u32 *events, const char **why)
{
	u32 version = PVR_VER(hw_pvr());

	if (version != PVR_POWER8 && version != PVR_POWER8E &&
	    version != PVR_POWER8NVL)
		return memsamp_refuse(
			why, -ENODEV,
			"this is not a POWER8; later chips work with --source perf");
	*events = GENMASK(MEMSAMP_EVENT_LLC_MISS, MEMSAMP_EVENT_ACCESSES);
	*why = "samples marked instructions";
	return try_counters(why);
}

const struct memsamp_source memsamp_power8_source = {
	.id = MEMSAMP_SOURCE_POWER8,
	.name = "power8",
	.is_hardware = true,
	.default_window = 1,
	.max_window = 1,
	.cpu_size = sizeof(struct sampler),
	.probe = power8_probe,
	.create = power8_create,
	.destroy = power8_destroy,
	.cpu_start = power8_cpu_start,
	.cpu_stop = power8_cpu_stop,
	.enter = power8_enter,
	.leave = power8_leave,
};
