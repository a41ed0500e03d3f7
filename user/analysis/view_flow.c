// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view flow_view = {
	.name = "flow",
	.purpose = "which functions write and read each object",
};
