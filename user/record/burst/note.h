/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that writes notes: what a thread logs without spending its budget.
 * One store of the slot's next_note commits a note, which has its position
 * among the accesses.
 */
#ifndef BURST_NOTE_H
#define BURST_NOTE_H

#include "record/burst/emit.h"

/* Notes that a block without accesses begins. */
void note_block(struct emitter *e, uint32_t block);

#endif
