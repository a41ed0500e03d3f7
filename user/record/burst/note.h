/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that writes notes: what a thread logs without spending its budget.
 * One store of the slot's next_note commits a note, which has its position
 * among the accesses.
 */
#ifndef BURST_NOTE_H
#define BURST_NOTE_H

#include "record/burst/probe.h"

/* Notes that a block without accesses begins. */
void note_block(struct emitter *e, uint32_t block);
/* Notes an instruction's registers, as the log would have them. */
void note_registers(struct emitter *e, const struct x86_insn *insn,
		    uint32_t block);
/* Completes that note after a string. */
void note_string_end(struct emitter *e);

#endif
