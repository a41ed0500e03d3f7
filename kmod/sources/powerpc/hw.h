/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver's only way to the hardware. The test build has a model in its
 * place, which defines the same functions.
 *
 * Registers are those of the calling CPU, so preemption must be off.
 */
#ifndef MEMSAMP_POWERPC_HW_H
#define MEMSAMP_POWERPC_HW_H

#include <linux/types.h>

#include <asm/cpu_has_feature.h>
#include <asm/pmc.h>
#include <asm/reg.h>
#include <asm/synch.h>

#ifdef CONFIG_MEMSAMP_MODEL

u64 hw_mfspr(unsigned int spr);
void hw_mtspr(unsigned int spr, u64 value);
u32 hw_pvr(void);
int hw_reserve_pmu(perf_irq_t handler);
void hw_release_pmu(void);
void hw_take_cpu(void);
void hw_give_back_cpu(void);
void hw_make_loads(unsigned int count);

#else

/* The register's number is part of the instruction. */
#define hw_mfspr(spr) mfspr(spr)
#define hw_mtspr(spr, value) mtspr(spr, value)

/* 0 where a hypervisor has the chip act as an older one. */
static inline u32 hw_pvr(void)
{
	return cpu_has_feature(CPU_FTR_ARCH_207S) ? mfspr(SPRN_PVR) : 0;
}

static inline int hw_reserve_pmu(perf_irq_t handler)
{
	return reserve_pmc_hardware(handler);
}

static inline void hw_release_pmu(void)
{
	release_pmc_hardware();
}

/* A hypervisor lets the counters run, and keeps their state, only after this. */
static inline void hw_take_cpu(void)
{
	ppc_enable_pmcs();
	ppc_set_pmu_inuse(1);
}

static inline void hw_give_back_cpu(void)
{
	ppc_set_pmu_inuse(0);
}

/* Gives the counters something to count. GCC drops a READ_ONCE() of a local. */
static inline void hw_make_loads(unsigned int count)
{
	unsigned long word;

	while (count--)
		asm volatile("ld %0, 0(1)" : "=r"(word));
}

#endif

/* Lets a write to a control register take effect before what follows. */
static inline void hw_synchronize(void)
{
	mb(); /* as the manual of the PMU prescribes */
	isync();
}

#endif
