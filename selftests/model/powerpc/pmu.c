// SPDX-License-Identifier: GPL-2.0
/* The registers and who may touch them: rules 1, 2, 5 and 10. */
#include <linux/percpu.h>
#include <linux/string.h>

#include "pmu.h"

#define MMCRA_MODE(mmcra) ((mmcra) >> 1 & 3)
#define MMCRA_STOP(mmcra) ((mmcra) >> 8 & 15)
#define MMCRA_START(mmcra) ((mmcra) >> 12 & 15)
#define MMCRA_COMPARE(mmcra) ((mmcra) >> 32 & 0x3ff)
/* All but sampling's switch, and the latency, which hardware writes. */
#define MMCRA_SETTINGS (~(MMCRA_SAMPLE_ENABLE | GENMASK_ULL(29, 19)))

DEFINE_PER_CPU(struct model_pmu, model_pmus);
static bool reserved;

bool model_pmu_is_reserved(void)
{
	return reserved;
}

/* With what an earlier user might have left, so that restoring it shows. */
void model_pmu_power_on(struct model_pmu *pmu)
{
	pmu->now = (struct model_registers){
		.mmcr0 = MMCR0_FC | MMCR0_FCWAIT,
		.mmcr1 = 0x1e000000,
		.mmcr2 = BIT_ULL(62),
		.mmcra = BIT_ULL(42),
		.pmc = { 11, 22, 33, 44, PMC_OVERFLOW + 55, 66 },
	};
	pmu->enabled = false;
	pmu->in_use = false;
	pmu->pending = false;
}

void model_pmu_switch_partition(struct model_pmu *pmu)
{
	if (model_machine.powernv || pmu->in_use || pmu->now.mmcr0 & MMCR0_FC)
		return;
	OBJECT(2,
	       "the PMU ran while not marked in use, and has lost its state");
	pmu->now = (struct model_registers){ .mmcr0 = MMCR0_FC };
}

static bool may_access(unsigned int spr)
{
	if (!reserved)
		OBJECT(1, "SPR %u is used without the reservation", spr);
	else if (!irqs_disabled())
		OBJECT(1, "SPR %u of whichever CPU this is", spr);
	else
		return true;
	return false;
}

static u64 *wide_register(struct model_registers *registers, unsigned int spr)
{
	switch (spr) {
	case SPRN_MMCR0:
		return &registers->mmcr0;
	case SPRN_MMCR1:
		return &registers->mmcr1;
	case SPRN_MMCR2:
		return &registers->mmcr2;
	case SPRN_MMCRA:
		return &registers->mmcra;
	case SPRN_SIAR:
		return &registers->siar;
	case SPRN_SDAR:
		return &registers->sdar;
	case SPRN_SIER:
		return &registers->sier;
	default:
		OBJECT(1, "SPR %u is not this chip's, or not the driver's",
		       spr);
		return NULL;
	}
}

u64 hw_mfspr(unsigned int spr)
{
	struct model_pmu *pmu = raw_cpu_ptr(&model_pmus);
	u64 *wide;

	if (model_is_emulated())
		return model_emulated_read(spr);
	if (!may_access(spr))
		return 0;
	model_pmi_intrude(pmu);
	if (spr - SPRN_PMC1 < NR_PMCS)
		return pmu->now.pmc[spr - SPRN_PMC1];
	wide = wide_register(&pmu->now, spr);
	return wide ? *wide : 0;
}

static void check_mmcra(u64 mmcra)
{
	u64 compare = MMCRA_COMPARE(mmcra);

	if (MMCRA_MODE(mmcra) == 3)
		OBJECT(5, "sampling mode 3 is reserved");
	if (MMCRA_START(mmcra) == 15 || MMCRA_STOP(mmcra) == 15)
		OBJECT(5, "threshold code 15 is reserved");
	if (compare >> 7 && !(compare & 0x60))
		OBJECT(5, "the threshold %#llx is not normalised", compare);
}

static void check_write(const struct model_registers *now, unsigned int spr,
			u64 value)
{
	bool changes =
		(spr == SPRN_MMCR1 && value != now->mmcr1) ||
		(spr == SPRN_MMCRA && (value ^ now->mmcra) & MMCRA_SETTINGS);

	if (changes && !(now->mmcr0 & MMCR0_FC))
		OBJECT(5, "SPR %u is changed while the counters run", spr);
	if (spr == SPRN_MMCRA)
		check_mmcra(value);
	if (spr == SPRN_MMCR0 && value & (MMCR0_EBE | MMCR0_PMCC))
		OBJECT(5, "MMCR0 hands the PMU to user space");
}

static void follow_mmcr0(struct model_pmu *pmu, u64 before)
{
	bool is_set = pmu->now.mmcr0 & MMCR0_PMAO;

	if (!is_set)
		model_pmi_withdraw(pmu);
	else if (!(before & MMCR0_PMAO) &&
		 PVR_VER(model_machine.pvr) != PVR_POWER8E)
		model_pmi_raise(pmu);
}

void hw_mtspr(unsigned int spr, u64 value)
{
	struct model_pmu *pmu = raw_cpu_ptr(&model_pmus);
	u64 before, *wide;

	if (model_is_emulated())
		return model_emulated_write(spr, value);
	if (!may_access(spr))
		return;
	model_pmi_intrude(pmu);
	check_write(&pmu->now, spr, value);
	before = pmu->now.mmcr0;
	if (spr - SPRN_PMC1 < NR_PMCS) {
		pmu->now.pmc[spr - SPRN_PMC1] = value;
	} else {
		wide = wide_register(&pmu->now, spr);
		if (wide)
			*wide = value;
	}
	if (spr == SPRN_MMCR0)
		follow_mmcr0(pmu, before);
	model_pmi_check(pmu);
}

u32 hw_pvr(void)
{
	return model_machine.pvr;
}

/* The kernel's own reservation, so that perf really is kept out, or keeps us. */
int hw_reserve_pmu(perf_irq_t handler)
{
	int err = reserve_pmc_hardware(handler);
	unsigned int id;

	if (err)
		return err;
	for_each_possible_cpu(id)
		per_cpu(model_pmus, id).found = per_cpu(model_pmus, id).now;
	model_pmi_set_handler(handler);
	reserved = true;
	return 0;
}

static void check_release(const struct model_pmu *pmu, unsigned int id)
{
	const struct model_registers *now = &pmu->now;

	if ((now->mmcr0 & (MMCR0_FC | MMCR0_PMXE | MMCR0_PMAO)) != MMCR0_FC ||
	    now->mmcra & MMCRA_SAMPLE_ENABLE)
		OBJECT(10, "CPU %u is left running", id);
	else if (now->siar || now->sdar)
		OBJECT(10, "CPU %u is left with addresses that users can read",
		       id);
	else if (pmu->in_use)
		OBJECT(10, "CPU %u is left marked as in use", id);
	else if (memcmp(now, &pmu->found, sizeof(*now)))
		OBJECT(10, "CPU %u is not left as it was found", id);
}

void hw_release_pmu(void)
{
	unsigned int id;

	reserved = false;
	model_pmi_set_handler(NULL);
	for_each_possible_cpu(id)
		check_release(per_cpu_ptr(&model_pmus, id), id);
	release_pmc_hardware();
}

void hw_take_cpu(void)
{
	this_cpu_write(model_pmus.enabled, true);
	this_cpu_write(model_pmus.in_use, true);
}

void hw_give_back_cpu(void)
{
	this_cpu_write(model_pmus.in_use, false);
}

void hw_make_loads(unsigned int count)
{
	const struct model_access access = {
		.ip = _THIS_IP_,
		.address = (unsigned long)&count,
		.in_kernel = true,
	};

	while (count--)
		model_feed(&access);
}
