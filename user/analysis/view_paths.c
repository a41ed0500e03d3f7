// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view paths_view = {
	.name = "paths",
	.purpose = "branch frequencies and the hottest paths",
};
