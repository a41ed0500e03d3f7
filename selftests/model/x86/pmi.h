/* SPDX-License-Identifier: GPL-2.0 */
/* GLOBAL_STATUS, LVTPC, and the interrupt that the units share. */
#ifndef MODEL_X86_PMI_H
#define MODEL_X86_PMI_H

#include "machine.h"

extern const struct model_unit model_pmi_unit;

int model_pmi_init(void);
void model_pmi_exit(void);
void model_pmi_forget_handler(void);

/* The rest is about the calling CPU, which has interrupts off. */

u64 *model_global_status(void);
/*
 * Sets that bit of GLOBAL_STATUS. Unless LVTPC is masked, an NMI follows: some
 * accesses later, amid the driver's use of MSRs, or just after that.
 */
void model_pmi_raise(unsigned int status_bit);

/* These send NMIs, so no unit may be in the middle of something. */

/* An access has gone by. */
void model_pmi_tick(void);
/* Before and after each use of an MSR. */
void model_pmi_intrude(void);
void model_pmi_hasten(void);
/* Now, if one is on its way. */
void model_pmi_deliver(void);
/* One that has nothing to do with the units. */
void model_pmi_send_foreign(void);

#endif
