// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "machine.h"

#define BIG_CORE_EVENTS                                                        \
	.hybrid_type = 0x40, .latency_event = 0x01cd, .l1_miss_event = 0x08d1, \
	.llc_miss_event = 0x20d1, .memory_counters = 0x0f
#define SMALL_CORE_EVENTS                                                      \
	.hybrid_type = 0x20, .latency_event = 0x05d0,                          \
	.latency_counters = 0x03, .splits_latency = true

static const struct model_core westmere = {
	.version = 3,
	.nr_counters = 4,
	.format = 1,
	.lacks_full_width = true,
};

static const struct model_core haswell = {
	BIG_CORE_EVENTS,
	.version = 3,
	.nr_counters = 4,
	.format = 2,
	.least_period = 32,
	.latency_counters = 0x08,
	.sources = { 0x1, 0x2, 0x3, 0x4, 0xc, 0xd },
};

static const struct model_core broadwell = {
	BIG_CORE_EVENTS,	  .version = 3,
	.nr_counters = 4,	  .format = 2,
	.latency_counters = 0x08, .sources = { 0x1, 0x2, 0x3, 0x5, 0xa, 0xb },
};

static const struct model_core skylake = {
	BIG_CORE_EVENTS,	  .version = 4,
	.nr_counters = 4,	  .format = 3,
	.latency_counters = 0x0f, .sources = { 0x1, 0x2, 0x3, 0x4, 0xa, 0xb },
};

#define SUNNY_COVE                                                             \
	BIG_CORE_EVENTS, .version = 5, .nr_counters = 8, .format = 4,          \
			 .latency_counters = 0xff,                             \
			 .sources = { 0x1, 0x2, 0x3, 0x6, 0xa, 0xb }

static const struct model_core sunny_cove = { SUNNY_COVE, .is_adaptive = true };
static const struct model_core basic_sunny_cove = { SUNNY_COVE };

#define GOLDEN_COVE                                                            \
	BIG_CORE_EVENTS, .nr_counters = 8, .is_adaptive = true,                \
			 .splits_latency = true, .latency_counters = 0xfe,     \
			 .sources = { 0x1, 0x2, 0x3, 0x4, 0xa, 0xb }

static const struct model_core golden_cove = {
	GOLDEN_COVE,
	.version = 5,
	.format = 4,
	.needs_auxiliary = true,
};

static const struct model_core redwood_cove = {
	GOLDEN_COVE,
	.version = 5,
	.format = 5,
};

/* Only what makes a driver refuse it. */
static const struct model_core lion_cove = {
	.version = 6,
	.nr_counters = 8,
	.format = 6,
	.is_adaptive = true,
};

static const struct model_core tremont = {
	.version = 5,
	.nr_counters = 4,
	.format = 4,
	.is_adaptive = true,
	.l1_miss_event = 0x08d1,
	.llc_miss_event = 0x80d1,
	.memory_counters = 0x0f,
};

static const struct model_core gracemont = {
	SMALL_CORE_EVENTS,	 .version = 5,
	.nr_counters = 6,	 .format = 4,
	.is_adaptive = true,	 .llc_miss_event = 0x80d1,
	.memory_counters = 0x3f, .sources = { 0x1, 0x2, 0x3, 0x8, 0xa, 0xb },
};

static const struct model_core crestmont = {
	SMALL_CORE_EVENTS,
	.version = 5,
	.nr_counters = 8,
	.format = 5,
	.is_adaptive = true,
	.memory_counters = 0xff,
	.sources = { 0x1, 0x2, 0x3, 0x8, 0xa, 0xc },
};

#define PTWRITE .has_pt = true, .has_ptwrite = true

const struct model_profile model_profiles[] = {
	{ "sapphirerapids", 0x8f, &golden_cove, PTWRITE, .has_smt = true },
	{ "haswell", 0x3f, &haswell },
	{ "broadwell", 0x4f, &broadwell, .has_pt = true },
	{ "skylake", 0x55, &skylake, .has_pt = true },
	{ "icelake", 0x6a, &sunny_cove, .has_pt = true },
	{ "graniterapids", 0xad, &redwood_cove, PTWRITE },
	{ "alderlake", 0x97, &golden_cove, &gracemont, PTWRITE },
	{ "meteorlake", 0xaa, &redwood_cove, &crestmont, PTWRITE },
	{ "tremont", 0x86, &tremont, PTWRITE },

	/* Where some driver must refuse. */
	{ "westmere", 0x2c, &westmere },
	{ "lunarlake", 0xbd, &lion_cove, PTWRITE },
	{ "unknown", 0xfe, &redwood_cove, PTWRITE },
	{ "amd", 0x01, &westmere, .is_amd = true },
	{ "hypervisor", 0x8f, &golden_cove, PTWRITE, .has_hypervisor = true },
	{ "pti", 0x8f, &golden_cove, PTWRITE, .has_pti = true },
	{ "haswell-smt", 0x3f, &haswell, .has_smt = true },
	{ "skylake-tsx", 0x55, &skylake, .has_tsx_erratum = true },
	{ "no-baseline", 0x6a, &basic_sunny_cove },
	{ "no-pebs", 0x8f, &golden_cove, PTWRITE, .pebs_is_off = true },
	{ "no-pmu", 0x8f, &golden_cove, PTWRITE, .pmu_is_off = true },
	{},
};

const struct model_profile *model_profile = model_profiles;

const struct model_profile *model_find_profile(const char *name)
{
	const struct model_profile *profile = model_profiles;

	while (profile->name && !sysfs_streq(profile->name, name))
		profile++;
	return profile->name ? profile : NULL;
}

const struct model_core *model_core(void)
{
	if (model_profile->odd_core && raw_smp_processor_id() % 2)
		return model_profile->odd_core;
	return model_profile->core;
}

bool hw_has_pti(void)
{
	return model_profile->has_pti;
}

bool hw_has_smt(void)
{
	return model_profile->has_smt;
}

static struct hw_cpuid vendor_leaf(void)
{
	u32 name[3];

	memcpy(name, model_profile->is_amd ? "AuthenticAMD" : "GenuineIntel",
	       sizeof(name));
	return (struct hw_cpuid){ 0x20, name[0], name[2], name[1] };
}

struct hw_cpuid hw_cpuid(u32 leaf, u32 subleaf)
{
	const struct model_profile *profile = model_profile;
	const struct model_core *core = model_core();
	struct hw_cpuid id = {};

	switch (leaf) {
	case 0:
		return vendor_leaf();
	case 1:
		id.eax = (profile->model >> 4) << 16 | 6 << 8 |
			 (profile->model & 0xf) << 4;
		/* DTES64 and PDCM; DS */
		id.ecx = BIT(2) | BIT(15) | (u32)profile->has_hypervisor << 31;
		id.edx = BIT(21);
		break;
	case 7:
		id.ebx = !subleaf && profile->has_pt ? BIT(25) : 0;
		id.edx = !subleaf && profile->odd_core ? BIT(15) : 0;
		id.edx |= !subleaf && profile->has_tsx_erratum ? BIT(13) : 0;
		break;
	case 0xa:
		id.eax = MODEL_COUNTER_BITS << 16 | core->nr_counters << 8 |
			 core->version;
		break;
	case 0x14:
		return profile->has_pt ? model_pt_cpuid(subleaf) : id;
	case 0x1a:
		id.eax = profile->odd_core ? core->hybrid_type << 24 : 0;
		break;
	case 0x80000008:
		id.eax = 48 << 8 | MODEL_PHYSICAL_BITS;
		break;
	}
	return id;
}
