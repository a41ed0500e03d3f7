/* SPDX-License-Identifier: GPL-2.0 */
/* The model of the general counters, and of PEBS on them. */
#ifndef MODEL_X86_PMU_H
#define MODEL_X86_PMU_H

#include "machine.h"

#define PMU_MAX_COUNTERS 8
#define PMU_COUNTER_MASK GENMASK_ULL(MODEL_COUNTER_BITS - 1, 0)

#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)
#define SELECT_ADAPTIVE BIT_ULL(34)
/* Edge, any thread, invert and the counter mask. */
#define SELECT_MODIFIERS (BIT_ULL(18) | BIT_ULL(21) | GENMASK_ULL(31, 23))

#define EVENT_LOADS 0x81d0
#define EVENT_STORES 0x82d0
#define EVENT_AUXILIARY 0x8203

#define STATUS_PEBS_BIT 62

struct pmu_registers {
	u64 counts[PMU_MAX_COUNTERS];
	u64 selects[PMU_MAX_COUNTERS];
	u64 control;
	u64 pebs_enable;
	u64 data_config;
	u64 latency_threshold;
	u64 ds_area;
};

struct pmu {
	struct pmu_registers now;
	struct pmu_registers first;
	unsigned long running; /* counters with both of their enable bits */
	unsigned long armed; /* those whose next event gives a record */
	u64 index; /* where the hardware last left the PEBS index */
};

/* The layout of the DS area. */
struct pmu_ds {
	u64 bts[4];
	u64 base;
	u64 index;
	u64 maximum;
	u64 threshold;
	u64 reloads[PMU_MAX_COUNTERS];
};

/* The calling CPU's. Interrupts are off for all that takes or uses it. */
struct pmu *model_pmu(void);

void model_pmu_count(const struct model_access *access);
void model_pmu_enter_guest(void);
void model_pmu_forget_reservations(void);

/* One record for all of @counters, which it then reloads. */
void model_pebs_record(struct pmu *pmu, unsigned long counters,
		       const struct model_access *access);
/* PEBS has begun to run on some counter. */
void model_pebs_begin(struct pmu *pmu);
/* While it runs, the index is the hardware's. */
void model_pebs_check_index(struct pmu *pmu);
bool model_pebs_has_records(const struct pmu *pmu);
void model_pebs_publish(void);

#endif
