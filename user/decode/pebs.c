// SPDX-License-Identifier: GPL-2.0
#include "decode/pebs.h"

#include "util/alloc.h"

#define NR_SOURCES 16

/* Left unknown: an L3 miss and no more, an L4 or persistent memory, and I/O. */
#define COMMON_LEVELS                                                          \
	[0x1] = MST_LEVEL_L1, [0x2] = MST_LEVEL_LFB, [0x3] = MST_LEVEL_L2,     \
	[0x4] = MST_LEVEL_L3, [0x5] = MST_LEVEL_L3, [0x6] = MST_LEVEL_L3,      \
	[0x7] = MST_LEVEL_L3, [0x9] = MST_LEVEL_REMOTE,                        \
	[0xa] = MST_LEVEL_DRAM, [0xb] = MST_LEVEL_REMOTE,                      \
	[0xd] = MST_LEVEL_REMOTE

struct dialect {
	uint8_t levels[NR_SOURCES];
	uint16_t tlb_miss;
};

static const struct dialect haswell = {
	{ COMMON_LEVELS, [0x8] = MST_LEVEL_REMOTE, [0xc] = MST_LEVEL_DRAM },
	1 << 4,
};
static const struct dialect skylake = {
	{ COMMON_LEVELS, [0xc] = MST_LEVEL_REMOTE },
	1 << 4,
};
static const struct dialect gracemont = {
	{ COMMON_LEVELS, [0x8] = MST_LEVEL_L3, [0xc] = MST_LEVEL_DRAM },
	1 << 5,
};
static const struct dialect crestmont = {
	{ COMMON_LEVELS, [0x8] = MST_LEVEL_L3, [0xc] = MST_LEVEL_REMOTE },
	1 << 6,
};

static const struct dialect *const dialects[] = {
	[MEMSAMP_INTEL_HASWELL] = &haswell,
	[MEMSAMP_INTEL_BROADWELL] = &haswell,
	[MEMSAMP_INTEL_SKYLAKE] = &skylake,
	[MEMSAMP_INTEL_ICE_LAKE] = &skylake,
	[MEMSAMP_INTEL_GOLDEN_COVE] = &skylake,
	[MEMSAMP_INTEL_REDWOOD_COVE] = &skylake,
	[MEMSAMP_INTEL_GRACEMONT] = &gracemont,
	[MEMSAMP_INTEL_CRESTMONT] = &crestmont,
};

const struct memsamp_pebs_point *pebs_points(const void *data, size_t size,
					     uint32_t count)
{
	const struct memsamp_pebs_batch *batch = data;

	if (size < sizeof(*batch) ||
	    count > (size - sizeof(*batch)) / sizeof(struct memsamp_pebs_point))
		return NULL;
	return (const void *)(batch + 1);
}

static enum perf_op op_of(const struct memsamp_pebs_point *point)
{
	if (point->flags & MEMSAMP_PEBS_EITHER)
		return PERF_OP_EITHER;
	return point->flags & MEMSAMP_PEBS_STORE ? PERF_OP_STORE : PERF_OP_LOAD;
}

struct perf_point pebs_point_decode(const struct memsamp_pebs_point *point,
				    enum memsamp_intel_core core)
{
	const struct dialect *dialect =
		core < ARRAY_SIZE(dialects) ? dialects[core] : NULL;
	struct perf_point decoded = { .op = op_of(point),
				      .addr = point->address };

	if (!(point->flags & MEMSAMP_PEBS_TIMED))
		return decoded;
	decoded.latency = point->latency;
	if (dialect) {
		decoded.level = dialect->levels[point->source % NR_SOURCES];
		decoded.outcome = point->source & dialect->tlb_miss ?
					  MST_OUTCOME_TLB_MISS :
					  MST_OUTCOME_TLB_HIT;
	}
	return decoded;
}
