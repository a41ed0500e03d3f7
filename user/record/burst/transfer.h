/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls, returns and indirect jumps. The stack holds only native return
 * addresses, so a thread can leave the cache at any instruction.
 *
 * In the tiers that run most, a call is still a real call and a return a real
 * ret, for the processor's return predictor: the call moves the address that it
 * pushed to the slot's shadow, and ret goes there. The landing compares the
 * native address with its own and, if they differ, uses the table.
 *
 * For a plain call, that move is the prologue of the function, which the call
 * gives its native return address in rcx. Other calls each have their own.
 */
#ifndef BURST_TRANSFER_H
#define BURST_TRANSFER_H

#include "record/burst/emit.h"
#include "x86/insn.h"

#define PLAIN_CALL_LENGTH 5

static inline bool tier_pairs_calls(enum tier tier)
{
	return tier == TIER_COUNT || tier == TIER_IDLE;
}

/* Emits the tier's dispatch and lookup routines, unless they exist. */
void transfer_prepare(struct cache *cache, enum tier tier);

/* Loads an indirect target into r10. The instruction is still pending. */
void transfer_load_target(struct emitter *e, const struct x86_insn *insn);
void transfer_jump(struct emitter *e, enum tier tier);
/* The same, but falls through if the target is @pc. */
void transfer_expect(struct emitter *e, enum tier tier, uint64_t pc);
void transfer_return(struct emitter *e, enum tier tier,
		     const struct x86_insn *insn);

bool transfer_fits_prologue(const struct emitter *e,
			    const struct x86_insn *call);
/* Just before a call of a prologue. */
void transfer_pass_return(struct emitter *e, uint64_t address);
/* Ends in the state between blocks, at @pc. */
void transfer_prologue(struct emitter *e, uint64_t pc);

/* Returns the site of a call that must lead to transfer_unpair(). */
uint32_t transfer_paired_call(struct emitter *e);
void transfer_unpair(struct emitter *e);
/* Returns the site of the literal that transfer_place_literal() must fill. */
uint32_t transfer_push_return(struct emitter *e, uint64_t address);
void transfer_place_literal(struct emitter *e, uint32_t site, uint64_t value);

/* Falls through if r10 is @pc, and otherwise goes to @next. */
void transfer_accept(struct emitter *e, uint64_t pc, uint32_t next);

#endif
