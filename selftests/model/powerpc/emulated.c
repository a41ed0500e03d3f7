// SPDX-License-Identifier: GPL-2.0
/*
 * The driver on QEMU's own registers. QEMU counts, overflows and freezes, so all
 * that is added here is what it lacks: instructions stand in for the events, the
 * sample is written in, and the kernel is told that an interrupt has come.
 */
#include "pmu.h"

#define INSTRUCTIONS 0x02

MODEL_KNOB(emulated, 0, "use QEMU's PMU in place of the model's");

#define EACH_SPR(use)                                                          \
	use(SPRN_MMCR0);                                                       \
	use(SPRN_MMCR1);                                                       \
	use(SPRN_MMCR2);                                                       \
	use(SPRN_MMCRA);                                                       \
	use(SPRN_SIAR);                                                        \
	use(SPRN_SDAR);                                                        \
	use(SPRN_SIER);                                                        \
	use(SPRN_PMC1);                                                        \
	use(SPRN_PMC2);                                                        \
	use(SPRN_PMC3);                                                        \
	use(SPRN_PMC4);                                                        \
	use(SPRN_PMC5);                                                        \
	use(SPRN_PMC6)

#define READ_SPR(number)                                                       \
	case number:                                                           \
		return mfspr(number)
#define WRITE_SPR(number)                                                      \
	case number:                                                           \
		mtspr(number, value);                                          \
		break

bool model_is_emulated(void)
{
	return emulated;
}

u64 model_emulated_read(unsigned int spr)
{
	switch (spr) {
		EACH_SPR(READ_SPR);
	}
	return 0;
}

static u64 count_instructions(u64 mmcr1)
{
	for (unsigned int shift = 0; shift < 32; shift += 8)
		if (mmcr1 >> shift & 0xff)
			mmcr1 = (mmcr1 & ~(0xffULL << shift)) |
				INSTRUCTIONS << shift;
	return mmcr1;
}

void model_emulated_write(unsigned int spr, u64 value)
{
	if (spr == SPRN_MMCR1)
		value = count_instructions(value);
	switch (spr) {
		EACH_SPR(WRITE_SPR);
	}
}

void model_emulated_feed(const struct model_access *access)
{
	struct model_registers registers = { .mmcra = mfspr(SPRN_MMCRA) };

	if (access->in_kernel || !(mfspr(SPRN_MMCR0) & MMCR0_PMAO))
		return;
	model_describe(&registers, access);
	mtspr(SPRN_SIAR, registers.siar);
	mtspr(SPRN_SDAR, registers.sdar);
	mtspr(SPRN_SIER, registers.sier);
	/* It is replayed into the real handler when interrupts are enabled. */
	hard_irq_disable();
	set_pmi_irq_pending();
}
