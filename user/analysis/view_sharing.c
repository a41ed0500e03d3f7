// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view sharing_view = {
	.name = "sharing",
	.purpose = "lines that threads share, truly or falsely",
};
