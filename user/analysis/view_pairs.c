// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view pairs_view = {
	.name = "pairs",
	.purpose = "instructions that run close together, and overlap",
};
