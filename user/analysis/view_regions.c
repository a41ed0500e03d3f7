// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view regions_view = {
	.name = "regions",
	.purpose = "hot address ranges, a heatmap and their affinity",
};
