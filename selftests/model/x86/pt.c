// SPDX-License-Identifier: GPL-2.0
/* The registers of Intel PT, and which writes to them fault. */
#include <linux/module.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "pt.h"

#define fault(...) (pt_object(__VA_ARGS__), false)

/* A bit for each value that the field may have. */
#define MTC_FREQUENCIES 0x0249
#define CYCLE_THRESHOLDS 0x003f
#define PSB_FREQUENCIES 0x003f

#define STATUS_READ_ONLY                                                       \
	(RTIT_STATUS_FILTEREN | RTIT_STATUS_CONTEXTEN | RTIT_STATUS_TRIGGEREN)
#define STATUS_WRITABLE (PT_HALTED | RTIT_STATUS_BYTECNT)

struct pt_features model_pt_features = { 2, true, true };
module_param_named(model_pt_ranges, model_pt_features.nr_ranges, uint, 0644);
MODULE_PARM_DESC(model_pt_ranges, "how many IP filters there are");
module_param_named(model_pt_multi_entry, model_pt_features.has_multi_entry,
		   bool, 0644);
MODULE_PARM_DESC(model_pt_multi_entry, "a ToPA table may have many regions");

static DEFINE_PER_CPU(struct pt, pts);

struct pt *model_pt(void)
{
	return this_cpu_ptr(&pts);
}

u64 model_pt_physical(const void *page)
{
	return PFN_PHYS(vmalloc_to_pfn(page));
}

static unsigned int nr_ranges(void)
{
	return min_t(unsigned int, model_pt_features.nr_ranges, PT_MAX_RANGES);
}

struct hw_cpuid model_pt_cpuid(u32 subleaf)
{
	const struct pt_features *has = &model_pt_features;

	if (subleaf == 0)
		return (struct hw_cpuid){
			.eax = 1,
			/* Bits 1 and 3: PSB frequencies and cycles, and MTC. */
			.ebx = has->has_cr3_filter | BIT(1) |
			       !!nr_ranges() << 2 | BIT(3) |
			       model_profile->has_ptwrite << 4,
			.ecx = BIT(0) | has->has_multi_entry << 1,
		};
	if (subleaf == 1)
		return (struct hw_cpuid){
			.eax = MTC_FREQUENCIES << 16 | nr_ranges(),
			.ebx = PSB_FREQUENCIES << 16 | CYCLE_THRESHOLDS,
		};
	return (struct hw_cpuid){};
}

static bool is_range(u32 msr)
{
	return msr >= MSR_IA32_RTIT_ADDR0_A && msr <= MSR_IA32_RTIT_ADDR3_B;
}

static bool pt_has_msr(u32 msr)
{
	return msr == MSR_IA32_RTIT_OUTPUT_BASE ||
	       msr == MSR_IA32_RTIT_OUTPUT_MASK || msr == MSR_IA32_RTIT_CTL ||
	       msr == MSR_IA32_RTIT_STATUS || msr == MSR_IA32_RTIT_CR3_MATCH ||
	       is_range(msr);
}

/* NULL if this CPU lacks it. */
static u64 *find_register(struct pt_registers *registers, u32 msr)
{
	if (!model_profile->has_pt)
		return NULL;
	switch (msr) {
	case MSR_IA32_RTIT_CTL:
		return &registers->control;
	case MSR_IA32_RTIT_STATUS:
		return &registers->status;
	case MSR_IA32_RTIT_OUTPUT_BASE:
		return &registers->base;
	case MSR_IA32_RTIT_OUTPUT_MASK:
		return &registers->pointer;
	case MSR_IA32_RTIT_CR3_MATCH:
		return model_pt_features.has_cr3_filter ?
			       &registers->cr3_match :
			       NULL;
	default:
		msr -= MSR_IA32_RTIT_ADDR0_A;
		return msr < 2 * nr_ranges() ? &registers->ranges[msr] : NULL;
	}
}

static bool pt_read(u32 msr, u64 *value)
{
	struct pt *pt = model_pt();
	u64 *own = find_register(&pt->now, msr);

	if (!own)
		return fault(4, "this CPU has no MSR %#x", msr);
	*value = *own;
	if (msr == MSR_IA32_RTIT_STATUS && model_pt_is_running(pt))
		*value |= RTIT_STATUS_TRIGGEREN;
	return true;
}

static u64 control_bits(void)
{
	u64 bits = RTIT_CTL_TRACEEN | RTIT_CTL_CYCLEACC | RTIT_CTL_OS |
		   RTIT_CTL_USR | RTIT_CTL_TOPA | RTIT_CTL_MTC_EN |
		   RTIT_CTL_TSC_EN | RTIT_CTL_DISRETC | RTIT_CTL_BRANCH_EN |
		   RTIT_CTL_MTC_RANGE | RTIT_CTL_CYC_THRESH | RTIT_CTL_PSB_FREQ;

	if (model_pt_features.has_cr3_filter)
		bits |= RTIT_CTL_CR3EN;
	if (model_profile->has_ptwrite)
		bits |= RTIT_CTL_PTW_EN | RTIT_CTL_FUP_ON_PTW;
	for (unsigned int n = 0; n < nr_ranges(); n++)
		bits |= RTIT_CTL_ADDR0 << 4 * n;
	return bits;
}

static bool is_control(u64 value)
{
	for (unsigned int n = 0; n < PT_MAX_RANGES; n++)
		if (PT_RANGE_CONFIG(value, n) > PT_RANGE_STOPS)
			return false;
	return !(value & ~control_bits()) &&
	       MTC_FREQUENCIES & BIT(FIELD_GET(RTIT_CTL_MTC_RANGE, value)) &&
	       CYCLE_THRESHOLDS & BIT(FIELD_GET(RTIT_CTL_CYC_THRESH, value)) &&
	       PSB_FREQUENCIES & BIT(FIELD_GET(RTIT_CTL_PSB_FREQ, value));
}

static bool write_control(struct pt *pt, u64 value)
{
	bool was_on = pt->now.control & RTIT_CTL_TRACEEN;
	bool is_on = value & RTIT_CTL_TRACEEN;

	if (!is_control(value))
		return fault(1, "RTIT_CTL cannot be %#llx", value);
	if (was_on && (value ^ pt->now.control) & ~RTIT_CTL_TRACEEN)
		return fault(2, "RTIT_CTL changes while tracing");
	if (is_on && !(value & RTIT_CTL_TOPA))
		return fault(5, "this CPU has no single-range output");
	if (is_on && model_pt_is_barred())
		return false;

	if (was_on && !is_on) {
		model_pt_end_packets(pt);
		model_pt_end_output(pt);
	}
	pt->now.control = value;
	if (!was_on && is_on) {
		model_pt_begin_output(pt);
		model_pt_begin_packets(pt);
	}
	return true;
}

static bool fits(u32 msr, u64 value)
{
	switch (msr) {
	case MSR_IA32_RTIT_STATUS:
		return !(value & ~(STATUS_READ_ONLY | STATUS_WRITABLE));
	case MSR_IA32_RTIT_OUTPUT_BASE:
		return !(value & ~GENMASK_ULL(MODEL_PHYSICAL_BITS - 1, 7));
	case MSR_IA32_RTIT_CR3_MATCH:
		return !(value & GENMASK_ULL(4, 0));
	default:
		return !is_range(msr) ||
		       __is_canonical_address(value,
					      boot_cpu_data.x86_virt_bits);
	}
}

static bool pt_write(u32 msr, u64 value)
{
	struct pt *pt = model_pt();
	u64 *own = find_register(&pt->now, msr);

	if (!own)
		return fault(4, "this CPU has no MSR %#x", msr);
	if (msr == MSR_IA32_RTIT_CTL)
		return write_control(pt, value);
	if (pt->now.control & RTIT_CTL_TRACEEN)
		return fault(3, "MSR %#x is written while tracing", msr);
	if (!fits(msr, value))
		return fault(4, "MSR %#x cannot be %#llx", msr, value);

	if (msr == MSR_IA32_RTIT_STATUS)
		value &= STATUS_WRITABLE;
	else if (msr == MSR_IA32_RTIT_OUTPUT_MASK)
		value |= PT_POINTER_ONES;
	*own = value;
	return true;
}

static void pt_reset(bool cold)
{
	static const struct pt_registers cleared = { .pointer =
							     PT_POINTER_ONES };
	/* As after a trace of branches that has filled its buffer. */
	static const struct pt_registers used = {
		.control = RTIT_CTL_OS | RTIT_CTL_TOPA | RTIT_CTL_BRANCH_EN,
		.status = RTIT_STATUS_STOPPED |
			  0x123ULL << RTIT_STATUS_BYTECNT_OFFSET,
		.base = 0x7654321000,
		.pointer = 0x1000000001ff,
		.ranges = { 0x1000, 0x1fff, 0x3000, 0x3fff },
	};
	const struct pt_registers *first = cold ? &cleared : &used;

	*model_pt() = (struct pt){ .now = *first, .first = *first };
}

static void pt_check_released(void)
{
	const struct pt *pt = model_pt();

	if (model_pt_has_rival())
		return;
	if (memcmp(&pt->now, &pt->first, sizeof(pt->now)))
		pt_object(
			13,
			"registers are not restored: RTIT_CTL is %#llx, and OUTPUT_BASE %#llx",
			pt->now.control, pt->now.base);
}

const struct model_unit model_pt_unit = {
	.sheet = &model_pt_sheet,
	.cpu_rule = 11,
	.has_msr = pt_has_msr,
	.read = pt_read,
	.write = pt_write,
	.reset = pt_reset,
	.check_released = pt_check_released,
};

const struct model_sheet model_pt_sheet = {
	.name = "pt",
	.nr_rules = 13,
	.checks = model_pt_checks,
	.reset = model_machine_reset,
};
