/* SPDX-License-Identifier: GPL-2.0 */
/* A sample of one access, from any source, on its way to the sink. */
#ifndef RECORD_POINT_H
#define RECORD_POINT_H

#include "decode/perf_point.h"
#include "record/sink.h"

/* @window has the thread, the time and the weight. */
void point_add(struct sink *sink, struct mst_window window, uint32_t site,
	       const struct perf_point *point);

#endif
