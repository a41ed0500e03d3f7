/* SPDX-License-Identifier: GPL-2.0 */
/* From the registers of a POWER8's sample to a point. */
#ifndef DECODE_POWER8_H
#define DECODE_POWER8_H

#include <linux/memsamp_power8.h>

#include "decode/perf_point.h"

struct perf_point power8_point_decode(const struct memsamp_power8_point *raw);

#endif
