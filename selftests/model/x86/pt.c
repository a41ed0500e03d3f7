// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

const struct model_sheet model_pt_sheet = {
	.name = "pt",
	.nr_rules = 13,
	.reset = model_machine_reset,
};

struct hw_cpuid model_pt_cpuid(u32 subleaf)
{
	return (struct hw_cpuid){};
}

bool model_pt_ptwrite(unsigned long ip, u64 payload, unsigned int size)
{
	return model_profile->has_ptwrite;
}

static bool pt_has_msr(u32 msr)
{
	return false;
}

static void pt_reset(bool cold)
{
}

static void pt_check_released(void)
{
}

const struct model_unit model_pt_unit = {
	.sheet = &model_pt_sheet,
	.cpu_rule = 11,
	.has_msr = pt_has_msr,
	.reset = pt_reset,
	.check_released = pt_check_released,
};
