/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that reports calls of the allocator, without touching the stack.
 *
 * What a call releases is reported at its entry, and what it acquires at its
 * return, so a block's life never overlaps that of the next at its address.
 * The entry leaves its arguments and stack pointer in the slot, and each ret in
 * the allocator's file looks for that pointer. A call within a call replaces
 * it: only the innermost is reported, and one that throws leaves nothing behind.
 *
 * A hook can be run again, as it is when a thread is taken out just after it.
 */
#ifndef BURST_HOOK_H
#define BURST_HOOK_H

#include "record/burst/allocator.h"
#include "record/burst/emit.h"

void hook_entry(struct emitter *e, const struct allocator_function *function);
/* Leaves rcx spilled. */
void hook_return(struct emitter *e);

#endif
