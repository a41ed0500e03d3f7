// SPDX-License-Identifier: GPL-2.0
#include "hw.h"
#include "pt_unit.h"
#include "refuse.h"

#define CPUID_7_EBX_PT BIT(25)
#define CPUID_PT 0x14
#define CPUID_PT_EBX_IP_FILTER BIT(2)
#define CPUID_PT_EBX_PTWRITE BIT(4)
#define CPUID_PT_ECX_MULTI_ENTRY_TOPA (BIT(0) | BIT(1))
#define CPUID_PT_1_EAX_RANGES GENMASK(2, 0)

/* Each ptwrite of user mode, with its address. No branches, and no times. */
#define PT_CONTROL                                                             \
	(RTIT_CTL_USR | RTIT_CTL_TOPA | RTIT_CTL_PTW_EN | RTIT_CTL_FUP_ON_PTW)
#define PT_CONTROL_FILTER(n) BIT_ULL(RTIT_CTL_ADDR0_OFFSET + 4 * (n))

int pt_unit_init(struct pt_unit *unit, const char **why)
{
	struct hw_cpuid features;

	if (!hw_is_intel())
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU is not Intel's; use --source burst");
	if (hw_has_hypervisor())
		return memsamp_refuse(
			why, -ENODEV,
			"a hypervisor owns Intel PT; record on the host, or use --source burst");
	if (hw_cpuid(0, 0).eax < CPUID_PT ||
	    !(hw_cpuid(7, 0).ebx & CPUID_7_EBX_PT))
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU has no Intel PT; use --source burst");
	features = hw_cpuid(CPUID_PT, 0);
	if (!(features.ebx & CPUID_PT_EBX_PTWRITE))
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU's Intel PT has no PTWRITE; use --source pebs or burst");
	if (~features.ecx & CPUID_PT_ECX_MULTI_ENTRY_TOPA)
		return memsamp_refuse(
			why, -ENODEV,
			"this CPU's Intel PT has no multi-entry ToPA; use --source pebs or burst");
	if (hw_rdmsr(MSR_IA32_RTIT_CTL) & RTIT_CTL_TRACEEN)
		return memsamp_refuse(
			why, -EBUSY,
			"perf or a debugger is using Intel PT; end its trace first");

	*unit = (struct pt_unit){};
	if (features.ebx & CPUID_PT_EBX_IP_FILTER && features.eax >= 1)
		unit->max_filters = min_t(u32, PT_MAX_FILTERS,
					  hw_cpuid(CPUID_PT, 1).eax &
						  CPUID_PT_1_EAX_RANGES);
	return 0;
}

static s64 gap_after(const struct pt_filter *filter)
{
	return filter[1].first - filter[0].last;
}

/* Returns how many are left. */
static unsigned int join_closest(struct pt_filter *filters, unsigned int nr)
{
	unsigned int at = 0;

	for (unsigned int i = 1; i < nr - 1; i++)
		if (gap_after(&filters[i]) < gap_after(&filters[at]))
			at = i;
	filters[at].last = max(filters[at].last, filters[at + 1].last);
	memmove(&filters[at + 1], &filters[at + 2],
		(nr - at - 2) * sizeof(*filters));
	return nr - 1;
}

/* The CPU has few filters, so some take in the code between two guards. */
static unsigned int cover(struct memsamp_ranges guards, unsigned int max,
			  struct pt_filter *filters)
{
	unsigned int nr = 0;

	for (unsigned int i = 0; max && i < guards.nr; i++) {
		filters[nr].first = guards.range[i].start;
		filters[nr].last = guards.range[i].end - 1;
		if (++nr > max)
			nr = join_closest(filters, nr);
	}
	return nr;
}

static void read_filters(struct pt_filter *filters, unsigned int nr)
{
	for (unsigned int n = 0; n < nr; n++) {
		filters[n].first = hw_rdmsr(MSR_IA32_RTIT_ADDR0_A + 2 * n);
		filters[n].last = hw_rdmsr(MSR_IA32_RTIT_ADDR0_B + 2 * n);
	}
}

static void write_filters(const struct pt_filter *filters, unsigned int nr)
{
	for (unsigned int n = 0; n < nr; n++) {
		hw_wrmsr(MSR_IA32_RTIT_ADDR0_A + 2 * n, filters[n].first);
		hw_wrmsr(MSR_IA32_RTIT_ADDR0_B + 2 * n, filters[n].last);
	}
}

static struct topa_pointer read_pointer(void)
{
	return (struct topa_pointer){ hw_rdmsr(MSR_IA32_RTIT_OUTPUT_BASE),
				      hw_rdmsr(MSR_IA32_RTIT_OUTPUT_MASK) };
}

static void write_pointer(struct topa_pointer pointer)
{
	hw_wrmsr(MSR_IA32_RTIT_OUTPUT_BASE, pointer.base);
	hw_wrmsr(MSR_IA32_RTIT_OUTPUT_MASK, pointer.mask);
}

static void restore(const struct pt_unit *unit)
{
	write_filters(unit->saved_filters, unit->nr_filters);
	write_pointer(unit->saved_pointer);
	hw_wrmsr(MSR_IA32_RTIT_STATUS, unit->saved_status);
	hw_wrmsr_safe(MSR_IA32_RTIT_CTL, unit->saved_control);
}

bool pt_unit_begin(struct pt_unit *unit, struct topa *topa,
		   const struct topa_span *span, struct memsamp_ranges guards)
{
	struct pt_filter filters[PT_MAX_FILTERS + 1];

	unit->saved_control = hw_rdmsr(MSR_IA32_RTIT_CTL);
	if (unit->saved_control & RTIT_CTL_TRACEEN)
		return false;
	unit->nr_filters = cover(guards, unit->max_filters, filters);
	unit->saved_status = hw_rdmsr(MSR_IA32_RTIT_STATUS);
	unit->saved_pointer = read_pointer();
	read_filters(unit->saved_filters, unit->nr_filters);

	write_filters(filters, unit->nr_filters);
	write_pointer(topa_mark(topa, span));
	/* With no bytes counted the stream starts with a PSB, and so decodes. */
	hw_wrmsr(MSR_IA32_RTIT_STATUS, 0);
	unit->control = PT_CONTROL;
	for (unsigned int n = 0; n < unit->nr_filters; n++)
		unit->control |= PT_CONTROL_FILTER(n);
	/* Some CPUs fault on this while KVM has them in VMX operation. */
	if (!hw_wrmsr_safe(MSR_IA32_RTIT_CTL, unit->control | RTIT_CTL_TRACEEN))
		return true;
	topa_unmark(topa, span);
	restore(unit);
	return false;
}

static bool stop(const struct pt_unit *unit, const struct topa *topa,
		 const struct topa_span *span, u32 *size)
{
	u64 control = hw_rdmsr(MSR_IA32_RTIT_CTL);
	long distance;
	u64 status;

	/* Whoever has pointed the unit elsewhere has taken it over. */
	if (!topa_has_table(topa, hw_rdmsr(MSR_IA32_RTIT_OUTPUT_BASE)))
		return false;
	if (control & RTIT_CTL_TRACEEN)
		hw_wrmsr(MSR_IA32_RTIT_CTL, control & ~RTIT_CTL_TRACEEN);
	/* That flushed the packets, but only a fence puts them before the head. */
	wmb();
	status = hw_rdmsr(MSR_IA32_RTIT_STATUS);
	distance = topa_distance(topa, span, read_pointer());
	restore(unit);

	if (distance < 0)
		return false;
	*size = distance;
	return control == (unit->control | RTIT_CTL_TRACEEN) &&
	       !(status & (RTIT_STATUS_ERROR | RTIT_STATUS_STOPPED));
}

bool pt_unit_end(struct pt_unit *unit, struct topa *topa,
		 const struct topa_span *span, u32 *size)
{
	bool is_whole;

	*size = 0;
	is_whole = stop(unit, topa, span, size);
	topa_unmark(topa, span);
	return is_whole;
}
