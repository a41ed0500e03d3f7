// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view mrc_view = {
	.name = "mrc",
	.purpose = "the miss ratio for each cache size",
};
