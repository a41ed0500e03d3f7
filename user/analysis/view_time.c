// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view time_view = {
	.name = "time",
	.purpose = "phases, and intervals down to single windows",
};
