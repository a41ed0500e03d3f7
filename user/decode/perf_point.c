// SPDX-License-Identifier: GPL-2.0
#include "decode/perf_point.h"

#include "decode/ibs.h"
#include "util/alloc.h"

/* A field of perf_mem_data_src, whose bit-fields depend on the byte order. */
#define SOURCE_FIELD(source, name, bits)                                       \
	((source) >> PERF_MEM_##name##_SHIFT & ((1U << (bits)) - 1))

#define LVLNUM_L2_MISS_BUFFER 5 /* since Linux 6.11 */
#define POWER_NO_ADDRESS UINT64_MAX

static enum mst_level level_of_number(unsigned int number)
{
	switch (number) {
	case PERF_MEM_LVLNUM_L1:
		return MST_LEVEL_L1;
	case PERF_MEM_LVLNUM_LFB:
	case LVLNUM_L2_MISS_BUFFER:
		return MST_LEVEL_LFB;
	case PERF_MEM_LVLNUM_L2:
		return MST_LEVEL_L2;
	case PERF_MEM_LVLNUM_L3:
		return MST_LEVEL_L3;
	case PERF_MEM_LVLNUM_RAM:
		return MST_LEVEL_DRAM;
	default:
		return MST_LEVEL_UNKNOWN;
	}
}

/* The nearest wins: AMD flags "L3 or a neighbour's cache" as both. */
static enum mst_level level_of_flags(unsigned int flags)
{
	static const struct {
		unsigned int flags;
		enum mst_level level;
	} levels[] = {
		{ PERF_MEM_LVL_L1, MST_LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, MST_LEVEL_LFB },
		{ PERF_MEM_LVL_L2, MST_LEVEL_L2 },
		{ PERF_MEM_LVL_L3, MST_LEVEL_L3 },
		{ PERF_MEM_LVL_LOC_RAM, MST_LEVEL_DRAM },
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
			  PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
		  MST_LEVEL_REMOTE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(levels) && flags > PERF_MEM_LVL_NA;
	     i++)
		if (flags & levels[i].flags)
			return levels[i].level;
	return MST_LEVEL_UNKNOWN;
}

/* Drivers fill in the older flags, the newer number, or both. */
static enum mst_level level_of(uint64_t source)
{
	unsigned int flags = SOURCE_FIELD(source, LVL, 14);
	enum mst_level level;

	/* A miss names the level that did not serve the access. */
	if (flags & PERF_MEM_LVL_MISS && !(flags & PERF_MEM_LVL_HIT))
		return MST_LEVEL_UNKNOWN;
	if (SOURCE_FIELD(source, REMOTE, 1))
		return MST_LEVEL_REMOTE;
	level = level_of_number(SOURCE_FIELD(source, LVLNUM, 4));
	return level ? level : level_of_flags(flags);
}

static uint32_t tlb_outcome_of(uint64_t source)
{
	unsigned int tlb = SOURCE_FIELD(source, TLB, 7);

	if (tlb & PERF_MEM_TLB_MISS)
		return MST_OUTCOME_TLB_MISS;
	return tlb & PERF_MEM_TLB_HIT ? MST_OUTCOME_TLB_HIT : 0;
}

static enum perf_op op_of(uint64_t source)
{
	unsigned int op = SOURCE_FIELD(source, OP, 5);

	if (op & PERF_MEM_OP_LOAD)
		return PERF_OP_LOAD;
	if (op & PERF_MEM_OP_STORE)
		return PERF_OP_STORE;
	if (op & (PERF_MEM_OP_PFETCH | PERF_MEM_OP_EXEC))
		return PERF_OP_NONE;
	return PERF_OP_EITHER;
}

bool perf_point_decode(const struct perf_record *record, bool ibs,
		       struct perf_point *point)
{
	const struct perf_sample *sample = &record->sample;

	*point = (struct perf_point){
		.op = op_of(sample->data_src),
		.addr = sample->addr,
		.latency = sample->weight < UINT32_MAX ? sample->weight :
							 UINT32_MAX,
		.level = level_of(sample->data_src),
		.outcome = tlb_outcome_of(sample->data_src),
	};
	if (ibs)
		ibs_complete_point(record, point);
	if (!point->addr || point->addr == POWER_NO_ADDRESS)
		point->op = PERF_OP_NONE;
	return point->op != PERF_OP_NONE;
}
