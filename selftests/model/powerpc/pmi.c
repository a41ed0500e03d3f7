// SPDX-License-Identifier: GPL-2.0
/* The performance monitor's interrupt, at its least convenient: rules 6 and 9. */
#include <linux/hardirq.h>
#include <linux/sched/task_stack.h>

#include "pmu.h"

#define MAX_DELAY 4
/* A late one is often so late that it finds the thread gone. */
#define LONG_DELAY 1000
#define MAX_REPEATS 8

static perf_irq_t handler;

void model_pmi_set_handler(perf_irq_t new_handler)
{
	WRITE_ONCE(handler, new_handler);
	synchronize_rcu();
}

void model_pmi_raise(struct model_pmu *pmu)
{
	pmu->pending = true;
	pmu->delay = 0;
	if (model_one_in(model_machine.lateness))
		pmu->delay = model_one_in(LONG_DELAY / 4) ?
				     LONG_DELAY :
				     1 + model_random(MAX_DELAY);
}

bool model_pmi_check(struct model_pmu *pmu)
{
	struct model_registers *now = &pmu->now;
	bool overflowed = false;

	for (unsigned int i = 0; i < NR_PMCS; i++)
		overflowed |= now->pmc[i] & PMC_OVERFLOW &&
			      now->mmcr0 & (i ? MMCR0_PMCjCE : MMCR0_PMC1CE);
	if (!overflowed || !(now->mmcr0 & MMCR0_PMXE))
		return false;
	now->mmcr0 = (now->mmcr0 | MMCR0_PMAO) & ~MMCR0_PMXE;
	if (now->mmcr0 & MMCR0_FCECE)
		now->mmcr0 |= MMCR0_FC;
	model_pmi_raise(pmu);
	return true;
}

/* Always as an NMI, which is what it is wherever interrupts are disabled. */
static void deliver(struct model_pmu *pmu)
{
	perf_irq_t handle = READ_ONCE(handler);
	unsigned int repeats = 0;

	if (!handle)
		return;
	pmu->handling = true;
	__preempt_count_add(NMI_OFFSET + HARDIRQ_OFFSET);
	do {
		pmu->pending = false;
		handle(task_pt_regs(current));
	} while (pmu->now.mmcr0 & MMCR0_PMAO && ++repeats < MAX_REPEATS);
	__preempt_count_sub(NMI_OFFSET + HARDIRQ_OFFSET);
	pmu->handling = false;
	if (repeats == MAX_REPEATS)
		OBJECT(6, "the handler leaves the alert standing, for ever");
}

/* The kernel replays an interrupt that it had masked, whatever has happened. */
void model_pmi_withdraw(struct model_pmu *pmu)
{
	if (pmu->pending)
		irq_work_queue(&pmu->straggler);
	pmu->pending = false;
}

static void deliver_straggler(struct irq_work *work)
{
	deliver(container_of(work, struct model_pmu, straggler));
}

void model_pmi_tick(struct model_pmu *pmu)
{
	if (pmu->pending ? !pmu->delay-- :
			   pmu->now.mmcr0 & MMCR0_PMXE &&
				   model_one_in(model_machine.spurious))
		deliver(pmu);
}

void model_pmi_intrude(struct model_pmu *pmu)
{
	if (pmu->pending && !pmu->handling &&
	    !(irq_soft_mask_return() & IRQS_PMI_DISABLED))
		deliver(pmu);
}

void model_pmi_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		init_irq_work(&per_cpu(model_pmus, id).straggler,
			      deliver_straggler);
}

void model_pmi_exit(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		irq_work_sync(&per_cpu(model_pmus, id).straggler);
}
