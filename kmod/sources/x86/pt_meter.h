/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far the targets have got on one CPU: in user-mode loads if the counters
 * can be had, or else in nanoseconds. Call it on that CPU, with interrupts off.
 */
#ifndef MEMSAMP_PT_METER_H
#define MEMSAMP_PT_METER_H

#include "pacer.h"
#include "perfmon.h"

/* Its bit of GLOBAL_STATUS comes with the alarm, which is a PMI. */
#define PT_ALARM_COUNTER 2

struct pt_meter {
	bool counts_loads;
	bool is_running;
	u64 reading;
	u64 stores; /* which are counted beside the loads */
	u64 read_ns;
	struct perfmon perfmon;
	struct memsamp_pacer pacer;
};

/* For all CPUs, and may sleep. perfmon_release() gives the counters back. */
int pt_meter_reserve(void);

/* @expire is the alarm if it does not count loads. Readings outlast a stop. */
int pt_meter_start(struct pt_meter *meter, bool counts_loads,
		   void (*expire)(struct memsamp_pacer *, u64),
		   const char **why);
void pt_meter_stop(struct pt_meter *meter);

void pt_meter_resume(struct pt_meter *meter);
void pt_meter_pause(struct pt_meter *meter);
u64 pt_meter_read(struct pt_meter *meter);
/* Lasts until the next pause. It rings late, and early if @delay is huge. */
void pt_meter_set_alarm(struct pt_meter *meter, u64 delay);

#endif
