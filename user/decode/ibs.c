// SPDX-License-Identifier: GPL-2.0
#include "decode/ibs.h"

#include "decode/perf_cursor.h"

#define FLAG(bit) (UINT64_C(1) << (bit))

#define CAPS_ZEN4 FLAG(11)

#define DATA_TAKEN FLAG(35)
#define DATA_MISPREDICTED FLAG(36)
#define DATA_BRANCH FLAG(37)

#define DATA2_SOURCE_LOW(data2) ((data2)&7)
#define DATA2_REMOTE_NODE FLAG(4)
#define DATA2_SOURCE_HIGH(data2) ((data2) >> 6 & 3)

#define DATA3_LOAD FLAG(0)
#define DATA3_STORE FLAG(1)
#define DATA3_L1_TLB_MISS FLAG(2)
#define DATA3_L2_TLB_MISS FLAG(3)
#define DATA3_L1_MISS FLAG(7)
#define DATA3_MISS_IN_FLIGHT FLAG(16)
#define DATA3_ADDRESS_VALID FLAG(17)
#define DATA3_L2_MISS FLAG(20)
#define DATA3_WIDTH(data3) ((data3) >> 22 & 15)
#define DATA3_MISS_LATENCY(data3) ((data3) >> 32 & 0xffff)

enum source {
	SOURCE_ZEN4_LOCAL_CACHE = 1,
	SOURCE_CACHE = 2, /* from Zen 4 on, that of another core complex */
	SOURCE_DRAM = 3,
	SOURCE_REMOTE_CACHE = 4,
	SOURCE_ZEN4_FAR_CACHE = 5,
};

struct registers {
	uint32_t caps;
	uint64_t data;
	uint64_t data2;
	uint64_t data3;
	uint64_t address;
};

static bool read_registers(const struct perf_record *record,
			   struct registers *regs)
{
	struct perf_cursor cursor = { record->sample.raw.data,
				      record->sample.raw.size, record->swapped,
				      false };

	regs->caps = perf_take_u32(&cursor);
	perf_take(&cursor, 2, sizeof(uint64_t)); /* control, instruction */
	regs->data = perf_take_u64(&cursor);
	regs->data2 = perf_take_u64(&cursor);
	regs->data3 = perf_take_u64(&cursor);
	regs->address = perf_take_u64(&cursor);
	return !cursor.overrun;
}

static enum mst_level level_beyond_l2(const struct registers *regs)
{
	unsigned int source = DATA2_SOURCE_LOW(regs->data2);
	bool zen4 = regs->caps & CAPS_ZEN4;

	if (zen4)
		source |= DATA2_SOURCE_HIGH(regs->data2) << 3;
	if (source == (zen4 ? SOURCE_ZEN4_LOCAL_CACHE : SOURCE_CACHE))
		return MST_LEVEL_L3;
	if (source == SOURCE_DRAM)
		return regs->data2 & DATA2_REMOTE_NODE ? MST_LEVEL_REMOTE :
							 MST_LEVEL_DRAM;
	if (source == SOURCE_CACHE ||
	    source == (zen4 ? SOURCE_ZEN4_FAR_CACHE : SOURCE_REMOTE_CACHE))
		return MST_LEVEL_REMOTE;
	return MST_LEVEL_UNKNOWN;
}

static enum mst_level level_of(const struct registers *regs)
{
	if (!(regs->data3 & DATA3_L1_MISS))
		return MST_LEVEL_L1;
	/* First, since on Zen 3 the other bits are then wrong (erratum 1293). */
	if (regs->data3 & DATA3_MISS_IN_FLIGHT)
		return MST_LEVEL_LFB;
	if (!(regs->data3 & DATA3_L2_MISS))
		return MST_LEVEL_L2;
	return regs->data3 & DATA3_LOAD ? level_beyond_l2(regs) :
					  MST_LEVEL_UNKNOWN;
}

static uint32_t outcome_of(const struct registers *regs)
{
	uint64_t walked = DATA3_L1_TLB_MISS | DATA3_L2_TLB_MISS;
	uint32_t outcome = (regs->data3 & walked) == walked ?
				   MST_OUTCOME_TLB_MISS :
				   MST_OUTCOME_TLB_HIT;

	if (!(regs->data & DATA_BRANCH))
		return outcome;
	outcome |= regs->data & DATA_TAKEN ? MST_OUTCOME_TAKEN :
					     MST_OUTCOME_NOT_TAKEN;
	outcome |= regs->data & DATA_MISPREDICTED ? MST_OUTCOME_MISPREDICTED :
						    MST_OUTCOME_PREDICTED;
	return outcome;
}

void ibs_complete_point(const struct perf_record *record,
			struct perf_point *point)
{
	struct registers regs;

	if (!read_registers(record, &regs))
		return;
	if (!(regs.data3 & (DATA3_LOAD | DATA3_STORE)) ||
	    !(regs.data3 & DATA3_ADDRESS_VALID)) {
		point->op = PERF_OP_NONE;
		return;
	}
	point->op = regs.data3 & DATA3_LOAD ? PERF_OP_LOAD : PERF_OP_STORE;
	point->addr = regs.address;
	point->outcome = outcome_of(&regs);
	if (DATA3_WIDTH(regs.data3))
		point->size = 1U << (DATA3_WIDTH(regs.data3) - 1);
	if (!point->level)
		point->level = level_of(&regs);
	if (point->op == PERF_OP_LOAD && regs.data3 & DATA3_L1_MISS)
		point->latency = DATA3_MISS_LATENCY(regs.data3);
}
