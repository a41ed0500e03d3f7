// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view objects_view = {
	.name = "objects",
	.purpose = "variables, stacks and heap blocks by allocation site",
};
