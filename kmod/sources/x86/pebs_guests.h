/* SPDX-License-Identifier: GPL-2.0 */
/*
 * KVM switches off only perf's PEBS as it enters a guest. Ours would go on, and
 * write its records through the guest's page tables.
 */
#ifndef MEMSAMP_X86_PEBS_GUESTS_H
#define MEMSAMP_X86_PEBS_GUESTS_H

#include <linux/types.h>

/* Has @before_entry called with interrupts off, even if KVM is loaded later. */
int pebs_guests_watch(void (*before_entry)(void));
void pebs_guests_unwatch(void);
/* False once a KVM has come that could not be hooked. */
bool pebs_guests_are_watched(void);

#endif
