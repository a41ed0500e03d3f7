// SPDX-License-Identifier: GPL-2.0
/* Breaks each rule of Intel PT, and sees the model object or keep its word. */
#include <linux/mm.h>

#include "pmi.h"
#include "pt.h"

#define CTL MSR_IA32_RTIT_CTL
#define STATUS MSR_IA32_RTIT_STATUS
#define BASE MSR_IA32_RTIT_OUTPUT_BASE
#define POINTER MSR_IA32_RTIT_OUTPUT_MASK
#define RANGE_A MSR_IA32_RTIT_ADDR0_A
#define RANGE_B MSR_IA32_RTIT_ADDR0_B

#define IDLE                                                                   \
	(RTIT_CTL_USR | RTIT_CTL_TOPA | RTIT_CTL_PTW_EN | RTIT_CTL_FUP_ON_PTW)
#define TRACING (IDLE | RTIT_CTL_TRACEEN)
#define RANGE(n, config) ((u64)(config) << (RTIT_CTL_ADDR0_OFFSET + 4 * (n)))

#define IP 0x401000
/* With the head of its packet, it is easy to find. */
#define PAYLOAD 0x4847464544434241
#define PACKET "\2\262ABCDEFGH"
#define PSB "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
/* So many fill more than a region, and fewer than two. */
#define OVER_A_REGION 350

static u64 table[PAGE_SIZE / sizeof(u64)] __aligned(PAGE_SIZE);
static u8 regions[2 * PAGE_SIZE] __aligned(PAGE_SIZE);
static unsigned int nr_nmis;

static bool put(u32 msr, u64 value)
{
	int err;

	local_irq_disable();
	err = hw_wrmsr_safe(msr, value);
	local_irq_enable();
	return !err;
}

static u64 get(u32 msr)
{
	u64 value;

	local_irq_disable();
	value = hw_rdmsr(msr);
	local_irq_enable();
	return value;
}

static bool objected(unsigned int rule)
{
	return model_objected(&model_pt_sheet, rule);
}

static bool faults(unsigned int rule, u32 msr, u64 value)
{
	return !put(msr, value) && objected(rule);
}

/* A ring of two regions, with @flags on the first. */
static bool prepare(u64 flags)
{
	memset(regions, 0, sizeof(regions));
	table[0] = model_pt_physical(regions) | flags;
	table[1] = model_pt_physical(regions + PAGE_SIZE);
	table[2] = model_pt_physical(table) | PT_ENTRY_END;
	return put(BASE, model_pt_physical(table)) && put(POINTER, 0) &&
	       put(STATUS, 0);
}

static bool start(u64 flags)
{
	return prepare(flags) && put(CTL, TRACING);
}

static bool stop(void)
{
	return put(CTL, get(CTL) & ~RTIT_CTL_TRACEEN);
}

static bool ptwrites(unsigned int nr, unsigned long ip)
{
	bool ran = true;

	local_irq_disable();
	while (nr--)
		ran &= model_pt_ptwrite(ip, PAYLOAD, sizeof(u64));
	local_irq_enable();
	return ran;
}

static unsigned int count(const char *bytes)
{
	size_t size = strlen(bytes);
	unsigned int nr = 0;

	for (size_t at = 0; at + size <= sizeof(regions); at++)
		nr += !memcmp(regions + at, bytes, size);
	return nr;
}

static bool run(u64 control, unsigned int nr, unsigned long ip)
{
	return put(CTL, control) && ptwrites(nr, ip) && stop();
}

static bool gives(unsigned int nr_packets, u64 control, unsigned long ip)
{
	return prepare(0) && run(control, 1, ip) && count(PACKET) == nr_packets;
}

static bool illegal_control(void)
{
	return faults(1, CTL, BIT_ULL(18)) &&
	       faults(1, CTL, RTIT_CTL_PWR_EVT_EN) &&
	       faults(1, CTL, 1ULL << RTIT_CTL_MTC_RANGE_OFFSET) &&
	       faults(1, CTL, RTIT_CTL_CYC_THRESH) &&
	       faults(1, CTL, RTIT_CTL_PSB_FREQ) &&
	       faults(1, CTL, RANGE(0, 3)) && faults(1, CTL, RANGE(2, 1)) &&
	       put(CTL, IDLE | RANGE(1, 2));
}

static bool absent_ptwrite(void)
{
	model_become("skylake");
	return faults(1, CTL, RTIT_CTL_PTW_EN);
}

static bool control_changes(void)
{
	return start(0) && faults(2, CTL, TRACING | RTIT_CTL_OS) &&
	       faults(2, CTL, 0) && put(CTL, TRACING) && put(CTL, IDLE);
}

static bool writes_while_tracing(void)
{
	return start(0) && faults(3, BASE, 0) && faults(3, POINTER, 0) &&
	       faults(3, STATUS, 0) && faults(3, RANGE_A, 0) &&
	       faults(3, MSR_IA32_RTIT_CR3_MATCH, 0);
}

static bool illegal_values(void)
{
	return faults(4, BASE, BIT(6)) &&
	       faults(4, BASE, BIT_ULL(MODEL_PHYSICAL_BITS)) &&
	       faults(4, RANGE_B, BIT_ULL(62)) &&
	       faults(4, MSR_IA32_RTIT_ADDR2_A, 0) && faults(4, STATUS, BIT(3));
}

static bool absent_cr3_filter(void)
{
	bool passed;

	model_pt_features.has_cr3_filter = false;
	passed = faults(4, MSR_IA32_RTIT_CR3_MATCH, 0);
	model_pt_features.has_cr3_filter = true;
	return passed;
}

static bool single_range(void)
{
	return prepare(0) && faults(5, CTL, TRACING & ~RTIT_CTL_TOPA);
}

static bool ends_in_error(void)
{
	return run(TRACING, OVER_A_REGION, IP) &&
	       get(STATUS) & RTIT_STATUS_ERROR && objected(6);
}

static bool is_bad_entry(unsigned int index, u64 entry)
{
	bool is_ready = prepare(0);

	table[index] = entry;
	return is_ready && ends_in_error();
}

static bool bad_entries(void)
{
	u64 link = model_pt_physical(table) | PT_ENTRY_END;
	u64 region = model_pt_physical(regions);

	return is_bad_entry(0, region | BIT(1)) &&
	       is_bad_entry(1, region | BIT_ULL(MODEL_PHYSICAL_BITS)) &&
	       is_bad_entry(0, region | PAGE_SIZE |
				       FIELD_PREP(PT_ENTRY_SIZE, 1)) &&
	       is_bad_entry(1, link | PT_ENTRY_INT) &&
	       is_bad_entry(1, link | PT_ENTRY_STOP) && is_bad_entry(0, link);
}

static bool bad_pointers(void)
{
	return prepare(0) && put(BASE, model_pt_physical(table) + 128) &&
	       ends_in_error() && prepare(0) &&
	       put(POINTER, FIELD_PREP(PT_POINTER_OFFSET, PAGE_SIZE)) &&
	       ends_in_error();
}

static bool second_region(void)
{
	bool had = model_pt_features.has_multi_entry;
	bool passed;

	model_pt_features.has_multi_entry = false;
	passed = prepare(0) && ends_in_error();
	model_pt_features.has_multi_entry = had;
	return passed;
}

static bool stays_halted(u64 bit)
{
	return prepare(0) && put(STATUS, bit) && run(TRACING, 10, IP) &&
	       objected(7) && get(STATUS) & bit &&
	       !memchr_inv(regions, 0, sizeof(regions));
}

static bool halted(void)
{
	return stays_halted(RTIT_STATUS_ERROR) &&
	       stays_halted(RTIT_STATUS_STOPPED) && gives(1, TRACING, IP);
}

static bool stale_output(void)
{
	return start(0) && ptwrites(1, IP) && !count(PACKET) &&
	       ptwrites(19, IP) && count(PACKET) &&
	       get(POINTER) == PT_POINTER_ONES && stop() &&
	       count(PACKET) == 20 && get(POINTER) != PT_POINTER_ONES;
}

static bool live_edit(void)
{
	bool is_on = start(0);

	table[1] |= PT_ENTRY_STOP;
	return is_on && stop() && objected(8);
}

static int count_nmi(unsigned int type, struct pt_regs *regs)
{
	nr_nmis++;
	return NMI_HANDLED;
}

/* Interrupts stay off, or the PMI would come as soon as they were back. */
static bool interrupts_after_stop(unsigned int nr)
{
	bool passed = start(PT_ENTRY_INT);

	nr_nmis = 0;
	local_irq_disable();
	for (unsigned int i = 0; i < OVER_A_REGION; i++)
		model_pt_ptwrite(IP, PAYLOAD, sizeof(u64));
	hw_wrmsr(CTL, IDLE);
	passed &= !nr_nmis;
	model_pmi_deliver();
	passed &= nr_nmis == nr && hw_read_lvtpc() & APIC_LVT_MASKED;
	local_irq_enable();
	return passed && get(MSR_CORE_PERF_GLOBAL_STATUS) & BIT_ULL(PT_PMI_BIT);
}

static bool late_pmi(void)
{
	hw_register_nmi(count_nmi);
	hw_write_lvtpc(APIC_DM_NMI);
	return interrupts_after_stop(1) && interrupts_after_stop(0) &&
	       put(MSR_CORE_PERF_GLOBAL_OVF_CTRL, BIT_ULL(PT_PMI_BIT)) &&
	       !get(MSR_CORE_PERF_GLOBAL_STATUS);
}

static bool synchronisation(void)
{
	return gives(1, TRACING, IP) && !memcmp(regions, PSB, strlen(PSB)) &&
	       run(TRACING, 1, IP) && count(PSB) == 1 &&
	       run(TRACING, OVER_A_REGION, IP) && count(PSB) >= 3 &&
	       count(PACKET) == OVER_A_REGION + 2;
}

static bool cut_at_stop(void)
{
	return prepare(PT_ENTRY_STOP) &&
	       put(POINTER, FIELD_PREP(PT_POINTER_OFFSET, PAGE_SIZE - 5)) &&
	       run(TRACING, 1, IP) && get(STATUS) & RTIT_STATUS_STOPPED &&
	       !memcmp(regions + PAGE_SIZE - 5, PSB, 5) &&
	       !regions[PAGE_SIZE] &&
	       get(POINTER) == (FIELD_PREP(PT_POINTER_OFFSET, PAGE_SIZE) |
				PT_POINTER_ONES);
}

static bool variety(void)
{
	/* "H" ends a payload. Then comes padding, or a FUP in one of five forms. */
	static const char *const sequels[] = { "H\x3d", "H\x5d", "H\x7d",
					       "H\x9d", "H\xdd" };
	unsigned long seen = 0;
	unsigned int unpadded = 0, packets = 0;

	for (int round = 0; round < 8; round++) {
		if (!prepare(0) || !run(TRACING, OVER_A_REGION, IP))
			return false;
		packets += count(PACKET);
		for (size_t i = 0; i < ARRAY_SIZE(sequels); i++) {
			unsigned int nr = count(sequels[i]);

			unpadded += nr;
			seen |= nr ? BIT(i) : 0;
		}
	}
	return hweight_long(seen) == ARRAY_SIZE(sequels) && unpadded < packets;
}

static bool overflow(void)
{
	bool is_on = start(0);

	local_irq_disable();
	model_pt_overflow(model_pt(), 3);
	local_irq_enable();
	return is_on && ptwrites(5, IP) && stop() && count(PACKET) == 2 &&
	       count("\2\xf3") == 1;
}

static bool silent_wrap(void)
{
	return prepare(0) && run(TRACING, 3 * OVER_A_REGION, IP) &&
	       !(get(STATUS) & PT_HALTED) && count(PACKET) < 2 * OVER_A_REGION;
}

static bool freed_memory(void)
{
	struct page *page = alloc_page(GFP_KERNEL);
	bool is_ready = prepare(0);

	if (!page)
		return false;
	table[0] = page_to_phys(page);
	/* With interrupts off, nobody gets the page from this CPU's list. */
	local_irq_disable();
	__free_page(page);
	hw_wrmsr(CTL, TRACING);
	hw_wrmsr(CTL, IDLE);
	local_irq_enable();
	return is_ready && objected(11);
}

static bool any_cpu(void)
{
	hw_rdmsr(CTL);
	/* Without a count of preemption, the model cannot tell. */
	return objected(11) || !preemptible();
}

static bool ip_filters(void)
{
	u64 control = TRACING | RANGE(0, PT_RANGE_FILTERS);

	return put(RANGE_A, IP) && put(RANGE_B, IP + 9) &&
	       gives(0, control, IP - 1) && gives(1, control, IP) &&
	       gives(1, control, IP + 9) && gives(0, control, IP + 10) &&
	       gives(0, TRACING | RANGE(0, PT_RANGE_STOPS), IP) &&
	       get(STATUS) & RTIT_STATUS_STOPPED;
}

static bool matches_cr3(u64 bits)
{
	bool passed = prepare(0);

	/* A kernel thread borrows whichever address space was there. */
	local_irq_disable();
	hw_wrmsr(MSR_IA32_RTIT_CR3_MATCH, __pa(current->active_mm->pgd) | bits);
	hw_wrmsr(CTL, TRACING | RTIT_CTL_CR3EN);
	model_pt_ptwrite(IP, PAYLOAD, sizeof(u64));
	local_irq_enable();
	return passed && stop() && count(PACKET);
}

static bool contexts(void)
{
	if (!gives(0, TRACING ^ RTIT_CTL_USR ^ RTIT_CTL_OS, IP) ||
	    !gives(0, TRACING & ~RTIT_CTL_PTW_EN, IP) || !matches_cr3(0) ||
	    matches_cr3(BIT_ULL(MODEL_PHYSICAL_BITS - 1)))
		return false;
	model_become("pti");
	return matches_cr3(PAGE_SIZE) && !matches_cr3(0);
}

static bool undefined_opcode(void)
{
	model_become("icelake");
	return !ptwrites(1, IP);
}

static bool is_unreleased(void)
{
	model_check_released();
	return objected(13);
}

static bool not_restored(void)
{
	u64 base = get(BASE);

	return put(BASE, 0) && is_unreleased() && put(BASE, base) &&
	       !is_unreleased() && start(0) && is_unreleased();
}

static bool power_loss(void)
{
	bool is_on = start(0);

	model_lose_power();
	return is_on && objected(13) && !get(CTL) && !get(BASE) &&
	       !get(STATUS) && !get(RANGE_A);
}

const struct model_check model_pt_checks[] = {
	{ 1, "reserved bits and values of RTIT_CTL fault", illegal_control },
	{ 1, "PTWEn faults on a CPU without PTWRITE", absent_ptwrite },
	{ 2, "only TraceEn may change while tracing", control_changes },
	{ 3, "no other MSR may be written while tracing",
	  writes_while_tracing },
	{ 4, "illegal bases, ranges and status bits fault", illegal_values },
	{ 4, "CR3_MATCH faults without the feature", absent_cr3_filter },
	{ 5, "single-range output faults where it is absent", single_range },
	{ 6, "malformed entries set Error", bad_entries },
	{ 6, "a misaligned table and a wild offset set Error", bad_pointers },
	{ 6, "a second region sets Error on a single-entry CPU",
	  second_region },
	{ 7, "nothing comes until Error and Stopped are cleared", halted },
	{ 8, "bytes and pointers lag until tracing ends", stale_output },
	{ 8, "editing a live table is noticed", live_edit },
	{ 9, "the PMI comes after the stop, and masks itself", late_pmi },
	{ 10, "PSBs come with a zero count, and then by size",
	  synchronisation },
	{ 10, "STOP cuts a packet, and leaves the offset full", cut_at_stop },
	{ 10, "padding and the forms of an IP vary", variety },
	{ 10, "an overflow drops packets, and says so", overflow },
	{ 11, "without STOP the ring is silently overwritten", silent_wrap },
	{ 11, "output into freed memory is noticed", freed_memory },
	{ 11, "an MSR of no certain CPU is noticed", any_cpu },
	{ 12, "ranges filter to the byte, or stop the trace", ip_filters },
	{ 12, "privilege and the user's CR3 must match", contexts },
	{ 12, "ptwrite is undefined without the feature", undefined_opcode },
	{ 13, "registers that are not restored are noticed", not_restored },
	{ 13, "a suspend clears all, and minds a running trace", power_loss },
	{},
};
