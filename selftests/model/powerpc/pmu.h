/* SPDX-License-Identifier: GPL-2.0 */
/* A strict model of a POWER8's PMU. Its rules: Documentation/reference/testing.md. */
#ifndef MODEL_POWERPC_PMU_H
#define MODEL_POWERPC_PMU_H

#include <linux/irq_work.h>

#include "model/frame.h"
#include "sources/powerpc/hw.h"

#define NR_PMCS 6
#define PMC_OVERFLOW 0x80000000U

struct model_registers {
	u64 mmcr0, mmcr1, mmcr2, mmcra;
	u64 siar, sdar, sier;
	u32 pmc[NR_PMCS];
};

struct model_pmu {
	struct model_registers now;
	struct model_registers found; /* when the PMU was reserved */
	bool enabled; /* the hypervisor was asked to let it count */
	bool in_use; /* and to keep its state */
	bool is_good; /* the sample in the registers is one to keep */

	bool pending; /* an interrupt */
	unsigned int delay; /* in accesses */
	bool handling;
	struct irq_work straggler;
};

/* What the checks set; the knobs of the same names set them too. */
struct model_machine {
	unsigned int pvr;
	unsigned int powernv; /* else pseries */
	unsigned int denied; /* the hypervisor lets nothing count */
	unsigned int marking; /* one access in so many is marked */
	unsigned int spoiling; /* one sample in so many is unusable */
	unsigned int lateness; /* one interrupt in so many is late */
	unsigned int
		spurious; /* one access in so many raises one for nothing */
};

extern struct model_machine model_machine;
extern const struct model_sheet model_power8_sheet;
/* Samples that a driver should deliver, and loads that it should count. */
extern atomic_t model_produced;
extern atomic_t model_counted;

DECLARE_PER_CPU(struct model_pmu, model_pmus);

#define OBJECT(rule, ...) model_object(&model_power8_sheet, rule, __VA_ARGS__)

/* pmu.c: the registers. */
void model_pmu_power_on(struct model_pmu *pmu);
/* The hypervisor runs another partition for a while. */
void model_pmu_switch_partition(struct model_pmu *pmu);
bool model_pmu_is_reserved(void);

/* count.c: counting and marking. Interrupts are off. */
void model_feed(const struct model_access *access);
/* The registers that describe @access, as hardware fills them in. */
void model_describe(struct model_registers *registers,
		    const struct model_access *access);

/* pmi.c: the interrupt. */
void model_pmi_init(void);
void model_pmi_exit(void);
void model_pmi_set_handler(perf_irq_t handler);
/* Raises an alert if the registers call for one, and returns whether it did. */
bool model_pmi_check(struct model_pmu *pmu);
void model_pmi_raise(struct model_pmu *pmu);
/* Software has cleared PMAO. */
void model_pmi_withdraw(struct model_pmu *pmu);
/* Chances to deliver one: after an access, and in the driver's own code. */
void model_pmi_tick(struct model_pmu *pmu);
void model_pmi_intrude(struct model_pmu *pmu);

/* emulated.c: with model_emulated=1, QEMU's own registers stand in. */
bool model_is_emulated(void);
u64 model_emulated_read(unsigned int spr);
void model_emulated_write(unsigned int spr, u64 value);
void model_emulated_feed(const struct model_access *access);

#endif
