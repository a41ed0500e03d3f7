/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps perf off Intel PT, which the kernel gives a module no way to do. */
#ifndef MODULE_X86_PT_CLAIM_H
#define MODULE_X86_PT_CLAIM_H

#include "record/source.h"

/* Fails if perf has the unit. Drop the claim after a failure too. */
bool pt_claim_take(struct source_reason *why);
void pt_claim_drop(void);

#endif
