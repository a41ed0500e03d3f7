/* SPDX-License-Identifier: GPL-2.0 */
/* The performance monitoring interrupt: an NMI, which can come late. */
#ifndef MEMSAMP_X86_PERFMON_PMI_H
#define MEMSAMP_X86_PERFMON_PMI_H

#include <linux/types.h>

struct memsamp_cpu;

/*
 * Claims the NMIs that @status_bits of GLOBAL_STATUS account for, and calls
 * @handle for those that come while they are allowed. These two may sleep.
 */
int pmi_register(u64 status_bits, void (*handle)(struct memsamp_cpu *));
void pmi_unregister(void);

/* The rest is about the calling CPU, which has interrupts off. */

/* Call these while the hardware is stopped. */
void pmi_cpu_start(void);
void pmi_cpu_stop(void);

/* Call it when @cpu is ready for @handle, and before the hardware starts. */
void pmi_allow(struct memsamp_cpu *cpu);
/* From here on @handle keeps out. */
void pmi_forbid(void);

#endif
