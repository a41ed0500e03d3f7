// SPDX-License-Identifier: GPL-2.0
/*
 * The NMIs are real ones, which the CPU sends to itself and waits for. So they
 * come at chosen places, and the model sees whether the driver claims them.
 */
#include <linux/irq_work.h>
#include <linux/module.h>

#include "pmi.h"

#define NMI_NAME "memsamp-model"
/* Of the counters, PT, the two freezes, PEBS and a changed condition. */
#define STATUS_BITS                                                            \
	(GENMASK_ULL(model_core()->nr_counters - 1, 0) | GENMASK_ULL(34, 32) | \
	 BIT_ULL(55) | GENMASK_ULL(59, 58) | GENMASK_ULL(63, 62))

MODEL_KNOB(pmi_skid, 8, "a PMI is late by up to so many accesses");
MODEL_KNOB(foreign_nmi, 1000, "one access in so many brings another's NMI");

struct interrupts {
	u64 status;
	u32 lvtpc;
	u32 first_lvtpc;
	bool is_pending;
	bool was_raised; /* since the last NMI, even if it was masked */
	unsigned int skid;
	bool is_sent;
	bool was_claimed;
};

static DEFINE_PER_CPU(struct interrupts, interrupts);
static DEFINE_PER_CPU(struct irq_work, late_work);
static nmi_handler_t driver_handler;

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct interrupts *own = this_cpu_ptr(&interrupts);
	nmi_handler_t handler = READ_ONCE(driver_handler);

	if (!own->is_sent)
		return NMI_DONE;
	own->was_claimed = handler && handler(type, regs);
	WRITE_ONCE(own->is_sent, false);
	return NMI_HANDLED;
}

/* Returns whether the driver claimed it. */
static bool send_nmi(struct interrupts *own)
{
	WRITE_ONCE(own->is_sent, true);
	apic->send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR);
	while (READ_ONCE(own->is_sent))
		cpu_relax();
	barrier();
	own->was_raised = false;
	return own->was_claimed;
}

void model_pmi_deliver(void)
{
	struct interrupts *own = this_cpu_ptr(&interrupts);

	if (!own->is_pending || in_nmi())
		return;
	own->is_pending = false;
	own->lvtpc |= APIC_LVT_MASKED;
	if (!send_nmi(own))
		model_object(&model_pebs_sheet, 7, "nobody claims a PMI");
}

void model_pmi_send_foreign(void)
{
	struct interrupts *own = this_cpu_ptr(&interrupts);
	bool could_be_ours = own->was_raised;

	if (send_nmi(own) && !could_be_ours)
		model_object(&model_pebs_sheet, 7, "a foreign NMI is claimed");
}

u64 *model_global_status(void)
{
	return &this_cpu_ptr(&interrupts)->status;
}

void model_pmi_raise(unsigned int status_bit)
{
	struct interrupts *own = this_cpu_ptr(&interrupts);

	own->status |= BIT_ULL(status_bit);
	own->was_raised = true;
	if (own->is_pending || own->lvtpc != APIC_DM_NMI)
		return;
	own->is_pending = true;
	own->skid = 1 + model_random(READ_ONCE(pmi_skid));
}

void model_pmi_tick(void)
{
	struct interrupts *own = this_cpu_ptr(&interrupts);

	if (own->is_pending) {
		if (!own->skid--)
			model_pmi_deliver();
	} else if (!model_is_checking() &&
		   model_one_in(READ_ONCE(foreign_nmi))) {
		model_pmi_send_foreign();
	}
}

/* A check must know where its NMIs come. */
void model_pmi_intrude(void)
{
	if (this_cpu_read(interrupts.is_pending) && !model_is_checking() &&
	    model_one_in(8))
		model_pmi_deliver();
}

void model_pmi_hasten(void)
{
	if (this_cpu_read(interrupts.is_pending))
		irq_work_queue(this_cpu_ptr(&late_work));
}

static void deliver_late(struct irq_work *work)
{
	model_pmi_deliver();
}

u32 hw_read_lvtpc(void)
{
	return this_cpu_read(interrupts.lvtpc);
}

void hw_write_lvtpc(u32 value)
{
	this_cpu_write(interrupts.lvtpc, value);
}

int hw_register_nmi(nmi_handler_t handler)
{
	return WARN_ON(cmpxchg(&driver_handler, NULL, handler)) ? -EINVAL : 0;
}

void hw_unregister_nmi(void)
{
	model_pmi_forget_handler();
	synchronize_rcu();
}

void model_pmi_forget_handler(void)
{
	WRITE_ONCE(driver_handler, NULL);
}

static bool pmi_has_msr(u32 msr)
{
	return msr == MSR_CORE_PERF_GLOBAL_STATUS ||
	       msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL;
}

static bool pmi_read(u32 msr, u64 *value)
{
	*value =
		msr == MSR_CORE_PERF_GLOBAL_STATUS ? *model_global_status() : 0;
	return true;
}

static bool pmi_write(u32 msr, u64 value)
{
	if (msr == MSR_CORE_PERF_GLOBAL_STATUS) {
		model_object(&model_pebs_sheet, 1,
			     "GLOBAL_STATUS is read-only");
		return false;
	}
	if (value & ~STATUS_BITS) {
		model_object(&model_pebs_sheet, 2, "no status bits %#llx",
			     value & ~STATUS_BITS);
		return false;
	}
	*model_global_status() &= ~value;
	return true;
}

/* Once perf has had an event on a CPU, it leaves LVTPC unmasked. */
static void pmi_reset(bool cold)
{
	u32 lvtpc = cold || smp_processor_id() % 2 == 0 ? APIC_LVT_MASKED :
							  APIC_DM_NMI;

	*this_cpu_ptr(&interrupts) =
		(struct interrupts){ .lvtpc = lvtpc, .first_lvtpc = lvtpc };
}

static void pmi_check_released(void)
{
	const struct interrupts *own = this_cpu_ptr(&interrupts);

	if (own->status || own->lvtpc != own->first_lvtpc)
		model_object(&model_pebs_sheet, 12,
			     "GLOBAL_STATUS is left at %#llx, and LVTPC at %#x",
			     own->status, own->lvtpc);
}

const struct model_unit model_pmi_unit = {
	.sheet = &model_pebs_sheet,
	.cpu_rule = 12,
	.has_msr = pmi_has_msr,
	.read = pmi_read,
	.write = pmi_write,
	.reset = pmi_reset,
	.check_released = pmi_check_released,
};

int model_pmi_init(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		init_irq_work(per_cpu_ptr(&late_work, id), deliver_late);
	return register_nmi_handler(NMI_LOCAL, on_nmi, 0, NMI_NAME);
}

void model_pmi_exit(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		irq_work_sync(per_cpu_ptr(&late_work, id));
	unregister_nmi_handler(NMI_LOCAL, NMI_NAME);
}
