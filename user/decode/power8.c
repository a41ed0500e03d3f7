// SPDX-License-Identifier: GPL-2.0
#include "decode/power8.h"

static enum mst_level level_of(uint64_t sier)
{
	switch (sier >> 1 & 7) {
	case 1:
		return MST_LEVEL_L1;
	case 2:
		return MST_LEVEL_L2;
	case 3:
		return MST_LEVEL_L3;
	case 4:
		return (sier >> 53 & 7) <= 1 ? MST_LEVEL_DRAM :
					       MST_LEVEL_REMOTE;
	case 5: /* another core's cache, which perf calls remote too */
	case 6:
		return MST_LEVEL_REMOTE;
	default: /* 7 says only that it was not L1 */
		return MST_LEVEL_UNKNOWN;
	}
}

struct perf_point power8_point_decode(const struct memsamp_power8_point *raw)
{
	bool stores = MEMSAMP_SIER_TYPE(raw->sier) == MEMSAMP_SIER_STORE;
	uint32_t mantissa = raw->mmcra >> 19 & 0x7f;
	uint32_t exponent = raw->mmcra >> 27 & 7;

	return (struct perf_point){
		.op = stores ? PERF_OP_STORE : PERF_OP_LOAD,
		.addr = raw->sdar,
		.latency = mantissa << 2 * exponent,
		.level = level_of(raw->sier),
	};
}
