/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers of a POWER8's PMU, as a sampler and two counters. Call these on
 * the CPU itself, with its monitor interrupt masked or from that interrupt.
 */
#ifndef MEMSAMP_POWER8_PMU_H
#define MEMSAMP_POWER8_PMU_H

#include <linux/memsamp.h>
#include <linux/memsamp_power8.h>

#define POWER8_MAX_PERIOD 0x7fffffffU

struct power8_state {
	u64 mmcr0, mmcr1, mmcr2, mmcra;
	u32 pmc[6];
};

struct power8_reading {
	struct memsamp_power8_counts counts; /* since the counters last ran */
	u32 left; /* marked events until the next sample; 0: it is here */
	struct memsamp_power8_point point; /* as it stands, unchecked */
};

/* These two also tell a hypervisor whether the PMU is in use. */
void power8_pmu_save(struct power8_state *state);
void power8_pmu_restore(const struct power8_state *state);

/* Between those two: returns 0 if the counters count, or else why they do not. */
int power8_pmu_try(const char **why);

/* Counts user mode, and interrupts after @period marked events. */
void power8_pmu_start(enum memsamp_event event, u32 period);
/* An interrupt freezes the counters; this lets them go on. */
void power8_pmu_resume(enum memsamp_event event, u32 period);
/* Freezes the counters, if an interrupt has not, and reads them. */
void power8_pmu_read(enum memsamp_event event, struct power8_reading *reading);
/* After a reading, when the thread leaves. */
void power8_pmu_stop(void);

#endif
