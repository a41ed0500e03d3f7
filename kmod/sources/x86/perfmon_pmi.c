// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>

#include "hw.h"
#include "perfmon_pmi.h"

struct pmi_state {
	bool started;
	bool expected; /* an NMI is on its way, and its status bit is gone */
	struct memsamp_cpu *allowed;
	u32 saved_lvtpc;
};

static DEFINE_PER_CPU(struct pmi_state, pmi_states);
/* There is one hardware session at a time. */
static u64 pmi_status;
static void (*pmi_handle)(struct memsamp_cpu *cpu);

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct pmi_state *pmi = this_cpu_ptr(&pmi_states);

	if (pmi->started && hw_rdmsr(MSR_CORE_PERF_GLOBAL_STATUS) & pmi_status)
		hw_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, pmi_status);
	else if (!pmi->expected)
		return NMI_DONE;
	pmi->expected = false;
	if (pmi->allowed)
		pmi_handle(pmi->allowed);
	/*
	 * Delivery masked it. Some cores want it unmasked earlier, so as not to
	 * miss an overflow in the handler, but we count in user mode alone.
	 */
	hw_write_lvtpc(pmi->started ? APIC_DM_NMI : pmi->saved_lvtpc);
	return NMI_HANDLED;
}

int pmi_register(u64 status_bits, void (*handle)(struct memsamp_cpu *))
{
	unsigned int id;

	for_each_possible_cpu(id)
		per_cpu(pmi_states, id).expected = false;
	pmi_status = status_bits;
	pmi_handle = handle;
	return hw_register_nmi(on_nmi);
}

void pmi_unregister(void)
{
	hw_unregister_nmi();
}

/* The kernel would report an NMI that nobody claims. */
static void clear_stale_status(struct pmi_state *pmi)
{
	if (hw_rdmsr(MSR_CORE_PERF_GLOBAL_STATUS) & pmi_status) {
		WRITE_ONCE(pmi->expected, true);
		hw_wrmsr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, pmi_status);
	}
}

void pmi_cpu_start(void)
{
	struct pmi_state *pmi = this_cpu_ptr(&pmi_states);

	pmi->saved_lvtpc = hw_read_lvtpc();
	WRITE_ONCE(pmi->started, true);
	hw_write_lvtpc(APIC_DM_NMI);
}

void pmi_cpu_stop(void)
{
	struct pmi_state *pmi = this_cpu_ptr(&pmi_states);

	clear_stale_status(pmi);
	WRITE_ONCE(pmi->started, false);
	hw_write_lvtpc(pmi->saved_lvtpc);
}

void pmi_allow(struct memsamp_cpu *cpu)
{
	struct pmi_state *pmi = this_cpu_ptr(&pmi_states);

	clear_stale_status(pmi);
	barrier();
	WRITE_ONCE(pmi->allowed, cpu);
}

void pmi_forbid(void)
{
	this_cpu_write(pmi_states.allowed, NULL);
	barrier();
}
