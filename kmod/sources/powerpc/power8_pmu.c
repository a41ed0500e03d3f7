// SPDX-License-Identifier: GPL-2.0
#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/minmax.h>

#include "hw.h"
#include "power8_pmu.h"
#include "refuse.h"

#define OVERFLOW 0x80000000U
/* An event that was counted on speculation can be taken back again. */
#define ROLLED_BACK 0xffffff00U

#define SELECT(pmc, selector) ((u64)(selector) << (32 - 8 * (pmc)))
#define INSTRUCTIONS(pmc) SELECT(pmc, 0x02)
#define LOADS SELECT(1, 0x2e)
#define STORES SELECT(2, 0x16)
#define MARKED_COMPLETED SELECT(4, 0xe0)
#define MARKED_L1_MISS SELECT(2, 0xe2)
#define MARKED_L3_MISS SELECT(2, 0xe4)

/* A kernel on bare metal runs in hypervisor state, so both must freeze. */
#define USER_ONLY(pmc) ((BIT_ULL(63) | BIT_ULL(57)) >> (9 * ((pmc)-1)))
#define MMCR2_USER_ONLY (USER_ONLY(1) | USER_ONLY(2) | USER_ONLY(4))

/* Marks loads and stores at random, which also gives their data source. */
#define MMCRA_MARK_ACCESSES (BIT_ULL(42) | BIT_ULL(1))
/* Counts the cycles from an instruction's issue until it has finished. */
#define MMCRA_TIME_ACCESSES 0x13400

/* The plain counters interrupt too, so that none wraps in a long turn. */
#define MMCR0_RUNNING                                                          \
	(MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMC1CE | MMCR0_PMCjCE | MMCR0_FC56)
#define MMCR0_FROZEN (MMCR0_FC | MMCR0_FC56)

#define TRIAL_LOADS 1000

/* Their events exist only on PMC2, where stores are counted otherwise. */
static bool samples_misses(enum memsamp_event event)
{
	return event == MEMSAMP_EVENT_L1_MISS ||
	       event == MEMSAMP_EVENT_LLC_MISS;
}

static u64 mmcr1_for(enum memsamp_event event)
{
	if (!samples_misses(event))
		return LOADS | STORES | MARKED_COMPLETED;
	return LOADS | (event == MEMSAMP_EVENT_L1_MISS ? MARKED_L1_MISS :
							 MARKED_L3_MISS);
}

/* Never sets PMAO: a POWER8E would raise no interrupt, and stay frozen. */
static void freeze(void)
{
	hw_mtspr(SPRN_MMCR0, MMCR0_FROZEN);
	hw_synchronize();
}

static void write_counters(const u32 pmc[6])
{
	hw_mtspr(SPRN_PMC1, pmc[0]);
	hw_mtspr(SPRN_PMC2, pmc[1]);
	hw_mtspr(SPRN_PMC3, pmc[2]);
	hw_mtspr(SPRN_PMC4, pmc[3]);
	hw_mtspr(SPRN_PMC5, pmc[4]);
	hw_mtspr(SPRN_PMC6, pmc[5]);
}

void power8_pmu_save(struct power8_state *state)
{
	hw_take_cpu();
	state->mmcr0 = hw_mfspr(SPRN_MMCR0);
	freeze();
	state->mmcr1 = hw_mfspr(SPRN_MMCR1);
	state->mmcr2 = hw_mfspr(SPRN_MMCR2);
	state->mmcra = hw_mfspr(SPRN_MMCRA);
	state->pmc[0] = hw_mfspr(SPRN_PMC1);
	state->pmc[1] = hw_mfspr(SPRN_PMC2);
	state->pmc[2] = hw_mfspr(SPRN_PMC3);
	state->pmc[3] = hw_mfspr(SPRN_PMC4);
	state->pmc[4] = hw_mfspr(SPRN_PMC5);
	state->pmc[5] = hw_mfspr(SPRN_PMC6);
}

/* It stays frozen whatever it was: nobody else has an interrupt handler. */
void power8_pmu_restore(const struct power8_state *state)
{
	freeze();
	power8_pmu_stop();
	hw_mtspr(SPRN_MMCRA, state->mmcra & ~MMCRA_SAMPLE_ENABLE);
	hw_mtspr(SPRN_MMCR1, state->mmcr1);
	hw_mtspr(SPRN_MMCR2, state->mmcr2);
	write_counters(state->pmc);
	hw_mtspr(SPRN_MMCR0,
		 (state->mmcr0 | MMCR0_FC) & ~(MMCR0_PMXE | MMCR0_PMAO));
	hw_give_back_cpu();
}

/* A hypervisor's refusal shows in no other way. */
int power8_pmu_try(const char **why)
{
	hw_mtspr(SPRN_MMCRA, 0);
	hw_mtspr(SPRN_MMCR1, LOADS | INSTRUCTIONS(2));
	hw_mtspr(SPRN_MMCR2, 0);
	write_counters((const u32[6]){});
	hw_mtspr(SPRN_MMCR0, MMCR0_FC56);
	hw_synchronize();
	hw_make_loads(TRIAL_LOADS);
	freeze();

	if (hw_mfspr(SPRN_PMC2) < TRIAL_LOADS)
		return memsamp_refuse(
			why, -ENODEV,
			"the hypervisor keeps the counters frozen; allow this partition to collect performance information");
	if (hw_mfspr(SPRN_PMC1) < TRIAL_LOADS / 2)
		return memsamp_refuse(
			why, -ENODEV,
			"the counters count instructions but not loads, as in an emulator");
	return 0;
}

void power8_pmu_resume(enum memsamp_event event, u32 period)
{
	u32 pmc[6] = {};

	pmc[samples_misses(event) ? 1 : 3] = OVERFLOW - period;
	write_counters(pmc);
	hw_synchronize();
	hw_mtspr(SPRN_MMCR0, MMCR0_RUNNING);
}

/* All is written afresh, since an idle CPU may have lost it. */
void power8_pmu_start(enum memsamp_event event, u32 period)
{
	u64 mmcra = MMCRA_MARK_ACCESSES;

	if (event == MEMSAMP_EVENT_LATENCY)
		mmcra |= MMCRA_TIME_ACCESSES;
	freeze();
	hw_mtspr(SPRN_MMCRA, mmcra);
	hw_mtspr(SPRN_MMCR1, mmcr1_for(event));
	hw_mtspr(SPRN_MMCR2, MMCR2_USER_ONLY);
	power8_pmu_resume(event, period);
	hw_synchronize();
	hw_mtspr(SPRN_MMCRA, mmcra | MMCRA_SAMPLE_ENABLE);
}

static u32 count_of(u32 pmc)
{
	return pmc >= ROLLED_BACK ? 0 : pmc;
}

void power8_pmu_read(enum memsamp_event event, struct power8_reading *reading)
{
	u32 pmc2, sampler;

	freeze();
	reading->point.mmcra = hw_mfspr(SPRN_MMCRA);
	reading->point.sier = hw_mfspr(SPRN_SIER);
	reading->point.siar = hw_mfspr(SPRN_SIAR);
	reading->point.sdar = hw_mfspr(SPRN_SDAR);
	pmc2 = hw_mfspr(SPRN_PMC2);
	sampler = samples_misses(event) ? pmc2 : hw_mfspr(SPRN_PMC4);

	reading->counts.loads = count_of(hw_mfspr(SPRN_PMC1));
	reading->counts.stores = samples_misses(event) ? 0 : count_of(pmc2);
	reading->left = sampler & OVERFLOW ?
				0 :
				min(OVERFLOW - sampler, POWER8_MAX_PERIOD);
}

void power8_pmu_stop(void)
{
	hw_mtspr(SPRN_MMCRA, hw_mfspr(SPRN_MMCRA) & ~MMCRA_SAMPLE_ENABLE);
	hw_synchronize();
	/* The next thread could read these. */
	hw_mtspr(SPRN_SIAR, 0);
	hw_mtspr(SPRN_SDAR, 0);
	hw_mtspr(SPRN_SIER, 0);
}
