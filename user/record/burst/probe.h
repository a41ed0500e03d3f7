/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that counts or logs an instruction's accesses. The log gets the
 * address registers as they are, which needs no scratch register and no flags;
 * the collector does the arithmetic (log.c).
 *
 *   form      slot   base column    index column
 *   plain     0      base           index
 *   bit       0      base           index
 *             1      bit number
 *   lanes     0      base           index, or the start of a vector of them
 *             1      lane mask
 *   repeated  0      rcx before     rcx after
 *             1      rsi before     rdi before
 *             2      rsi after      rdi after
 */
#ifndef BURST_PROBE_H
#define BURST_PROBE_H

#include "record/burst/emit.h"
#include "record/burst/scan.h"

#define REPEATED_SLOTS 3
#define STEP_SLOTS_MAX 8
#define BLOCK_SLOTS_MAX (BLOCK_STEPS_MAX * STEP_SLOTS_MAX)

/* What the block charges in advance for @insn. */
int probe_charge(enum tier tier, const struct x86_insn *insn);
/* The log slots of one of its accesses; 0 if it shares those of the next. */
int probe_slots(const struct x86_insn *insn, int access);
/* Logs the index of a block that was just charged. */
void probe_log_block(struct emitter *e, uint32_t block);

/* Write a record as above, @at places on from where r11 points. */
void probe_log_before(struct emitter *e, const struct x86_insn *insn, int at);
void probe_log_after_string(struct emitter *e, int at);

/* Around the instruction itself; the state's pc moves on in between. */
void probe_before(struct emitter *e, enum tier tier, const struct step *step);
void probe_after(struct emitter *e, enum tier tier, const struct step *step);

#endif
