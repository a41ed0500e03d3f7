/* SPDX-License-Identifier: GPL-2.0 */
/* The model of Intel PT. It shares no definition with the driver. */
#ifndef MODEL_X86_PT_H
#define MODEL_X86_PT_H

#include <linux/bitfield.h>

#include "machine.h"

#define pt_object(rule, ...) model_object(&model_pt_sheet, rule, __VA_ARGS__)

#define PT_MAX_RANGES 4
#define PT_RANGE_CONFIG(control, n)                                            \
	((control) >> (RTIT_CTL_ADDR0_OFFSET + 4 * (n)) & 0xf)
#define PT_RANGE_FILTERS 1ULL
#define PT_RANGE_STOPS 2ULL
#define PT_HALTED (RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED)
#define PT_PMI_BIT 55

/* Of OUTPUT_MASK_PTRS. */
#define PT_POINTER_ONES 0x7f
#define PT_POINTER_INDEX GENMASK_ULL(31, 7)
#define PT_POINTER_OFFSET GENMASK_ULL(63, 32)

#define PT_ENTRY_END BIT_ULL(0)
#define PT_ENTRY_INT BIT_ULL(2)
#define PT_ENTRY_STOP BIT_ULL(4)
#define PT_ENTRY_SIZE GENMASK_ULL(9, 6)
#define PT_ENTRY_ADDRESS GENMASK_ULL(MODEL_PHYSICAL_BITS - 1, 12)

/* What differs between CPUs that have PTWRITE, or could. */
struct pt_features {
	unsigned int nr_ranges;
	bool has_cr3_filter;
	bool has_multi_entry;
};

struct pt_registers {
	u64 control;
	u64 status;
	u64 base;
	u64 pointer;
	u64 cr3_match;
	u64 ranges[2 * PT_MAX_RANGES];
};

struct pt {
	struct pt_registers now;
	struct pt_registers first;

	/* Where output really is. The registers learn of it when tracing ends. */
	u64 table;
	u32 index;
	u32 offset;
	u64 entry;
	u32 table_hash;
	u8 held[128]; /* bytes that have not reached memory */
	unsigned int nr_held;

	u64 last_ip;
	bool forgot_ip; /* decoders disagree on the last IP after an overflow */
	unsigned int nr_to_drop; /* packets, until an overflow is over */
};

extern struct pt_features model_pt_features;
extern const struct model_check model_pt_checks[];

/* Of a page of the module's own data. */
u64 model_pt_physical(const void *page);

/* The calling CPU's. Interrupts are off for all that takes or uses it. */
struct pt *model_pt(void);

static inline bool model_pt_is_running(const struct pt *pt)
{
	return pt->now.control & RTIT_CTL_TRACEEN &&
	       !(pt->now.status & PT_HALTED);
}

/* TraceEn has been set. */
void model_pt_begin_output(struct pt *pt);
void model_pt_begin_packets(struct pt *pt);
/* TraceEn is about to be cleared. */
void model_pt_end_packets(struct pt *pt);
void model_pt_end_output(struct pt *pt);

void model_pt_output(struct pt *pt, const void *bytes, unsigned int size);
void model_pt_flush(struct pt *pt);
/* The next @nr_packets are dropped. */
void model_pt_overflow(struct pt *pt, unsigned int nr_packets);

/* Whether another tracer has the unit. */
bool model_pt_has_rival(void);
/* Whether the CPU is in VMX operation, where it cannot trace. */
bool model_pt_is_barred(void);

#endif
