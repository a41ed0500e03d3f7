// SPDX-License-Identifier: GPL-2.0
#include <linux/smp.h>

#include "hw.h"
#include "pt_meter.h"

#define TALLY_COUNTER 0

static void try_counters(void *failure)
{
	struct perfmon perfmon;
	const char *why;
	int err = perfmon_start(&perfmon, TALLY_COUNTER, &why);

	if (err)
		WRITE_ONCE(*(int *)failure, err);
	else
		perfmon_stop(&perfmon);
}

/* Weights of different units cannot be added, so it is every CPU or none. */
int pt_meter_reserve(void)
{
	const char *why;
	int err;

	err = perfmon_reserve(&why);
	if (err)
		return err;
	on_each_cpu(try_counters, &err, true);
	if (err)
		perfmon_release();
	return err;
}

int pt_meter_start(struct pt_meter *meter, bool counts_loads,
		   void (*expire)(struct memsamp_pacer *, u64),
		   const char **why)
{
	int err;

	meter->counts_loads = counts_loads;
	if (!counts_loads) {
		memsamp_pacer_init(&meter->pacer, expire);
		return 0;
	}
	err = perfmon_start(&meter->perfmon, TALLY_COUNTER, why);
	if (!err)
		perfmon_program(&meter->perfmon, PT_ALARM_COUNTER,
				PERFMON_ALL_LOADS | ARCH_PERFMON_EVENTSEL_INT);
	return err;
}

void pt_meter_stop(struct pt_meter *meter)
{
	if (meter->counts_loads)
		perfmon_stop(&meter->perfmon);
	else
		memsamp_pacer_cancel(&meter->pacer);
}

void pt_meter_resume(struct pt_meter *meter)
{
	meter->is_running = true;
	if (meter->counts_loads) {
		perfmon_take(&meter->perfmon);
		perfmon_resume(&meter->perfmon);
	} else {
		meter->read_ns = ktime_get_ns();
	}
}

void pt_meter_pause(struct pt_meter *meter)
{
	pt_meter_read(meter);
	meter->is_running = false;
	if (meter->counts_loads)
		perfmon_pause(&meter->perfmon);
	else
		memsamp_pacer_pause(&meter->pacer);
}

u64 pt_meter_read(struct pt_meter *meter)
{
	if (meter->is_running && meter->counts_loads) {
		struct perfmon_tally tally = perfmon_take(&meter->perfmon);

		meter->reading += tally.loads;
		meter->stores += tally.stores;
	} else if (meter->is_running) {
		u64 now = ktime_get_ns();

		meter->reading += now - meter->read_ns;
		meter->read_ns = now;
	}
	return meter->reading;
}

void pt_meter_set_alarm(struct pt_meter *meter, u64 delay)
{
	if (meter->counts_loads) {
		delay = clamp(delay, 2ULL, meter->perfmon.id.counter_mask / 2);
		perfmon_write(&meter->perfmon, PT_ALARM_COUNTER, -delay);
	} else {
		memsamp_pacer_set(&meter->pacer, delay);
		memsamp_pacer_resume(&meter->pacer);
	}
}
