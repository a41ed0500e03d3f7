// SPDX-License-Identifier: GPL-2.0
#include "analysis/view.h"

const struct view advice_view = {
	.name = "advice",
	.purpose = "what to change, the most promising first",
};
