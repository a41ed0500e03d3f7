// SPDX-License-Identifier: GPL-2.0
#include "record/point.h"

void point_add(struct sink *sink, struct mst_window window, uint32_t site,
	       const struct perf_point *point)
{
	uint32_t level = point->level;

	window.count = 1;
	window.site = &site;
	window.addr = &point->addr;
	window.latency = point->latency ? &point->latency : NULL;
	window.level = level ? &level : NULL;
	window.outcome = point->outcome ? &point->outcome : NULL;
	sink_add_window(sink, &window);
}
