// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view footprint_view = {
	.name = "footprint",
	.purpose = "data touched by windows of each length",
};
