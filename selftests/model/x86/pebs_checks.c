// SPDX-License-Identifier: GPL-2.0
#include "pmu.h"

const struct model_sheet model_pebs_sheet = {
	.name = "pebs",
	.nr_rules = 12,
	.reset = model_machine_reset,
};
