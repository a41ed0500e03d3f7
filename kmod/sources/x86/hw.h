/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drivers' only way to the hardware. The test build has a model in its
 * place, which defines the same functions.
 *
 * Registers are those of the calling CPU, so preemption must be off.
 */
#ifndef MEMSAMP_X86_HW_H
#define MEMSAMP_X86_HW_H

#include <linux/sched/smt.h>
#include <linux/string.h>
#include <linux/types.h>

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/nmi.h>
#include <asm/perf_event.h>
#include <asm/processor.h>

struct hw_cpuid {
	u32 eax, ebx, ecx, edx;
};

#ifdef CONFIG_MEMSAMP_MODEL

struct hw_cpuid hw_cpuid(u32 leaf, u32 subleaf);
u64 hw_rdmsr(u32 msr);
void hw_wrmsr(u32 msr, u64 value);
int hw_wrmsr_safe(u32 msr, u64 value);
bool hw_has_pti(void);
bool hw_has_smt(void);
u32 hw_read_lvtpc(void);
void hw_write_lvtpc(u32 value);
int hw_register_nmi(nmi_handler_t handler);
void hw_unregister_nmi(void);
bool hw_reserve_counter(unsigned int n);
void hw_release_counter(unsigned int n);

#else

static inline struct hw_cpuid hw_cpuid(u32 leaf, u32 subleaf)
{
	struct hw_cpuid id;

	cpuid_count(leaf, subleaf, &id.eax, &id.ebx, &id.ecx, &id.edx);
	return id;
}

static inline u64 hw_rdmsr(u32 msr)
{
	u64 value;

	rdmsrl(msr, value);
	return value;
}

static inline void hw_wrmsr(u32 msr, u64 value)
{
	wrmsrl(msr, value);
}

/* Returns -EIO if the write faults. */
static inline int hw_wrmsr_safe(u32 msr, u64 value)
{
	return wrmsrl_safe(msr, value);
}

static inline bool hw_has_pti(void)
{
	return boot_cpu_has(X86_FEATURE_PTI);
}

/* Whether some core runs two threads. */
static inline bool hw_has_smt(void)
{
	return sched_smt_active();
}

/* apic_read() and apic_write() are static calls that modules cannot reach. */
static inline u32 hw_read_lvtpc(void)
{
	return apic->read(APIC_LVTPC);
}

static inline void hw_write_lvtpc(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

/* One at a time. It runs before perf's, which clears every status bit. */
static inline int hw_register_nmi(nmi_handler_t handler)
{
	static struct nmiaction action = {
		.list = LIST_HEAD_INIT(action.list),
		.flags = NMI_FLAG_FIRST,
		.name = KBUILD_MODNAME,
	};

	action.handler = handler;
	return __register_nmi_handler(NMI_LOCAL, &action);
}

/* Waits until no CPU is in the handler. */
static inline void hw_unregister_nmi(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

/* General counter @n of every CPU. It is the selector that keeps perf out. */
static inline bool hw_reserve_counter(unsigned int n)
{
	if (!reserve_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + n))
		return false;
	if (reserve_perfctr_nmi(MSR_ARCH_PERFMON_PERFCTR0 + n))
		return true;
	release_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + n);
	return false;
}

static inline void hw_release_counter(unsigned int n)
{
	release_perfctr_nmi(MSR_ARCH_PERFMON_PERFCTR0 + n);
	release_evntsel_nmi(MSR_ARCH_PERFMON_EVENTSEL0 + n);
}

#endif

static inline bool hw_is_intel(void)
{
	struct hw_cpuid id = hw_cpuid(0, 0);
	u32 vendor[] = { id.ebx, id.edx, id.ecx };

	return !memcmp(vendor, "GenuineIntel", sizeof(vendor));
}

static inline bool hw_has_hypervisor(void)
{
	return hw_cpuid(1, 0).ecx & BIT(31);
}

#endif
