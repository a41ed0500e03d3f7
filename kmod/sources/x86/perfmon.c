// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include <asm/cpu.h>

#include "hw.h"
#include "perfmon.h"
#include "refuse.h"

#define OUR_COUNTERS GENMASK_ULL(PERFMON_COUNTERS - 1, 0)

#define CPUID_1_ECX_PDCM BIT(15)
#define CPUID_7_EDX_RTM_ALWAYS_ABORT BIT(11)
#define CPUID_7_EDX_TSX_FORCE_ABORT BIT(13)
#define CPUID_7_EDX_HYBRID BIT(15)
#define CPUID_1A_ATOM 0x20
#define CAPABILITY_FULL_WIDTH BIT_ULL(13)

/* Models of family 6. Their names differ between kernel versions. */
static const struct generation {
	u8 models[8];
	enum memsamp_intel_core core;
	enum memsamp_intel_core small_core; /* of a hybrid part */
} generations[] = {
	{ { 0x3c, 0x3f, 0x45, 0x46 }, MEMSAMP_INTEL_HASWELL },
	{ { 0x3d, 0x47, 0x4f, 0x56 }, MEMSAMP_INTEL_BROADWELL },
	{ { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 }, MEMSAMP_INTEL_SKYLAKE },
	{ { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 },
	  MEMSAMP_INTEL_ICE_LAKE },
	{ { 0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf },
	  MEMSAMP_INTEL_GOLDEN_COVE,
	  MEMSAMP_INTEL_GRACEMONT },
	{ { 0xad, 0xae, 0xaa, 0xac, 0xb5 },
	  MEMSAMP_INTEL_REDWOOD_COVE,
	  MEMSAMP_INTEL_CRESTMONT },
	{ { 0x7a, 0x86, 0x96, 0x9c }, MEMSAMP_INTEL_GOLDMONT_PLUS },
	{ { 0xbe }, MEMSAMP_INTEL_GRACEMONT },
	{ { 0xaf, 0xb6 }, MEMSAMP_INTEL_CRESTMONT },
};

static bool is_small_core(void)
{
	return hw_cpuid(7, 0).edx & CPUID_7_EDX_HYBRID &&
	       hw_cpuid(0x1a, 0).eax >> 24 == CPUID_1A_ATOM;
}

/* Some microcode for Skylake uses counter 3 during transactions. */
static bool tsx_spoils_counter(void)
{
	u32 features = hw_cpuid(7, 0).edx;

	return features & CPUID_7_EDX_TSX_FORCE_ABORT &&
	       !(features & CPUID_7_EDX_RTM_ALWAYS_ABORT);
}

static bool find_core(enum memsamp_intel_core *core)
{
	u32 signature = hw_cpuid(1, 0).eax;
	unsigned int model = x86_model(signature);

	if (x86_family(signature) != 6 || !model)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(generations); i++) {
		const struct generation *known = &generations[i];

		if (memchr(known->models, model, sizeof(known->models))) {
			*core = known->small_core && is_small_core() ?
					known->small_core :
					known->core;
			return true;
		}
	}
	return false;
}

int perfmon_identify(struct perfmon_id *id, const char **why)
{
	union cpuid10_eax counters;

	if (!hw_is_intel())
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU is not Intel's; use --source perf");
	if (hw_has_hypervisor())
		return memsamp_refuse(
			why, -ENODEV,
			"a hypervisor owns the counters; record on the host, or use --source perf");
	counters.full = hw_cpuid(0xa, 0).eax;
	id->version = counters.split.version_id;
	/* There perf uses other MSRs, which the reservation does not cover. */
	if (id->version > 5)
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU's counters cannot be reserved against perf; use --source perf");
	if (!find_core(&id->core))
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU model's events are unknown to the module; use --source perf");
	if (tsx_spoils_counter())
		return memsamp_refuse(
			why, -ENODEV,
			"this microcode lets TSX spoil a counter; update it, or use --source perf");
	id->capabilities = hw_cpuid(1, 0).ecx & CPUID_1_ECX_PDCM ?
				   hw_rdmsr(MSR_IA32_PERF_CAPABILITIES) :
				   0;
	if (id->version < 2 || counters.split.num_counters < PERFMON_COUNTERS ||
	    !(id->capabilities & CAPABILITY_FULL_WIDTH))
		return memsamp_refuse(
			why, -ENODEV,
			"the CPU's counters are switched off; see the firmware's settings");
	id->counter_mask = GENMASK_ULL(counters.split.bit_width - 1, 0);
	return 0;
}

static void release_counters(unsigned int nr)
{
	while (nr--)
		hw_release_counter(nr);
}

int perfmon_reserve(const char **why)
{
	struct perfmon_id id;
	int err;

	local_irq_disable();
	err = perfmon_identify(&id, why);
	local_irq_enable();
	if (err)
		return err;
	for (unsigned int n = 0; n < PERFMON_COUNTERS; n++) {
		if (!hw_reserve_counter(n)) {
			release_counters(n);
			return memsamp_refuse(
				why, -EBUSY,
				"perf or the NMI watchdog holds the counters; end perf, and run sysctl kernel.nmi_watchdog=0");
		}
	}
	return 0;
}

void perfmon_release(void)
{
	release_counters(PERFMON_COUNTERS);
}

u64 perfmon_read(unsigned int counter)
{
	return hw_rdmsr(MSR_IA32_PMC0 + counter);
}

void perfmon_write(const struct perfmon *perfmon, unsigned int counter,
		   u64 value)
{
	hw_wrmsr(MSR_IA32_PMC0 + counter, value & perfmon->id.counter_mask);
}

void perfmon_program(struct perfmon *perfmon, unsigned int counter, u64 event)
{
	perfmon_write(perfmon, counter, 0);
	hw_wrmsr(MSR_ARCH_PERFMON_EVENTSEL0 + counter,
		 event | ARCH_PERFMON_EVENTSEL_USR |
			 ARCH_PERFMON_EVENTSEL_ENABLE);
	perfmon->in_use |= BIT_ULL(counter);
}

/* Firmware may be using the other counters, so their bits stay as they were. */
static void run_counters(const struct perfmon *perfmon, u64 counters)
{
	hw_wrmsr(MSR_CORE_PERF_GLOBAL_CTRL,
		 (perfmon->saved_control & ~OUR_COUNTERS) | counters);
}

void perfmon_resume(const struct perfmon *perfmon)
{
	run_counters(perfmon, perfmon->in_use);
}

void perfmon_pause(const struct perfmon *perfmon)
{
	run_counters(perfmon, 0);
}

int perfmon_start(struct perfmon *perfmon, unsigned int tally_counter,
		  const char **why)
{
	int err;

	*perfmon = (struct perfmon){ .tally_counter = tally_counter };
	err = perfmon_identify(&perfmon->id, why);
	if (err)
		return err;
	for (unsigned int n = 0; n < PERFMON_COUNTERS; n++) {
		u64 select = hw_rdmsr(MSR_ARCH_PERFMON_EVENTSEL0 + n);

		if (select & ARCH_PERFMON_EVENTSEL_ENABLE)
			return memsamp_refuse(
				why, -EBUSY,
				"firmware or another profiler is using the counters without a reservation; stop it first");
		perfmon->saved_selects[n] = select;
		perfmon->saved_counts[n] = perfmon_read(n);
	}
	perfmon->saved_control = hw_rdmsr(MSR_CORE_PERF_GLOBAL_CTRL);

	perfmon_pause(perfmon);
	perfmon_program(perfmon, tally_counter, PERFMON_ALL_LOADS);
	perfmon_program(perfmon, tally_counter + 1, PERFMON_ALL_STORES);
	return 0;
}

void perfmon_stop(struct perfmon *perfmon)
{
	perfmon_pause(perfmon);
	for (unsigned int n = 0; n < PERFMON_COUNTERS; n++) {
		hw_wrmsr(MSR_ARCH_PERFMON_EVENTSEL0 + n,
			 perfmon->saved_selects[n]);
		perfmon_write(perfmon, n, perfmon->saved_counts[n]);
	}
	hw_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, perfmon->in_use);
	hw_wrmsr(MSR_CORE_PERF_GLOBAL_CTRL, perfmon->saved_control);
}

struct perfmon_tally perfmon_take(struct perfmon *perfmon)
{
	struct perfmon_tally before = perfmon->taken;
	u64 mask = perfmon->id.counter_mask;

	perfmon->taken.loads = perfmon_read(perfmon->tally_counter);
	perfmon->taken.stores = perfmon_read(perfmon->tally_counter + 1);
	return (struct perfmon_tally){
		.loads = (perfmon->taken.loads - before.loads) & mask,
		.stores = (perfmon->taken.stores - before.stores) & mask,
	};
}
