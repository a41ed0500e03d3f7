/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's PEBS records say. */
#ifndef DECODE_PEBS_H
#define DECODE_PEBS_H

#include <linux/memsamp_pebs.h>

#include "decode/perf_point.h"

/* The points after the batch at @data; NULL unless @size has room for @count. */
const struct memsamp_pebs_point *pebs_points(const void *data, size_t size,
					     uint32_t count);
/* @core is the batch's. Its size stays unknown: no record has one. */
struct perf_point pebs_point_decode(const struct memsamp_pebs_point *point,
				    enum memsamp_intel_core core);

#endif
