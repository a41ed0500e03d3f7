// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view metrics_view = {
	.name = "metrics",
	.purpose = "footprint, growth, reuse and line use of each part",
};
