/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Appends code to the cache, with the state that holds before each instruction.
 * Callers change the state right after the instruction that makes it true.
 *
 * Between blocks r11 holds the budget and is the only register spilled. Nothing
 * here touches the stack, or the flags unless it says so.
 */
#ifndef BURST_EMIT_H
#define BURST_EMIT_H

#include "record/burst/cache.h"
#include "x86/encode.h"

struct emitter {
	struct cache *cache;
	struct area *area;
	struct state state;
	bool r11_changed; /* since the program got it back */
	/*
	 * Registers that the slot has too between blocks. They need no spill, so
	 * one reload does not wait for the last, in a chain without end.
	 */
	uint16_t mirrored;
	uint16_t stale; /* those of them that have been written since */
	bool sieves;
	bool call_charge; /* whether a call's store counts, as a rule */
};

#define SLOT_FIELD(field) slot_mem(offsetof(struct slot, field), NO_REG, 1)

static inline struct x86_mem slot_mem(size_t offset, enum x86_reg index,
				      unsigned int scale)
{
	struct x86_mem mem = x86_indexed(NO_REG, index, scale, (int64_t)offset);

	mem.segment = SEG_GS;
	return mem;
}

static inline struct x86_mem slot_reg(enum x86_reg reg)
{
	return slot_mem(SLOT_REGS + sizeof(uint64_t) * reg, NO_REG, 1);
}

static inline struct state state_between_blocks(uint64_t pc)
{
	return (struct state){ .pc = pc, .spilled = REG_BIT(R11) };
}

/* In an indirect transfer, until its target has been found. */
static inline struct state state_in_lookup(void)
{
	return (struct state){
		.spilled = REG_BIT(RCX) | REG_BIT(R10) | REG_BIT(R11),
		.flags = STATE_PC_IN_R10,
	};
}

static inline uint32_t emit_offset(const struct emitter *e)
{
	return e->area->top;
}

static inline uint64_t emit_address(const struct emitter *e)
{
	return e->cache->base + e->area->top;
}

/* One that writes out of line, starting from the same state. */
static inline struct emitter emit_aside(const struct emitter *e)
{
	struct emitter aside = *e;

	aside.area = &e->cache->areas[AREA_STUBS];
	return aside;
}

void emit(struct emitter *e, struct x86_code code);
void emit_mem(struct emitter *e, enum x86_op op, unsigned int reg,
	      struct x86_mem mem);
void emit_set(struct emitter *e, enum x86_op op, struct x86_mem mem,
	      int32_t value);
void emit_align(struct emitter *e, unsigned int alignment);
/* Returns the offset of the displacement, for cache_patch(). */
uint32_t emit_jump(struct emitter *e, unsigned int condition, uint32_t target);
/* A short one if that reaches. */
void emit_near_jump(struct emitter *e, unsigned int condition, uint32_t target);
/* For a jump that will be patched while threads run it. */
uint32_t emit_live_jump(struct emitter *e, unsigned int condition);
uint32_t emit_jump_unless_rcx_zero(struct emitter *e, uint32_t target);
/* What rcx must be for emit_jump_unless_match() to go on. */
int emit_match(void);
/* Overwrites rcx. */
void emit_jump_unless_match(struct emitter *e, uint32_t target);
/* For what is rare: it takes no jump otherwise. The target is to be patched. */
uint32_t emit_jump_if_ecx_zero(struct emitter *e);
/* Makes the jump at @site lead to code out of line. */
struct emitter emit_branch_aside(const struct emitter *e, uint32_t site);

void emit_spill(struct emitter *e, enum x86_reg reg);
void emit_unspill(struct emitter *e, enum x86_reg reg);
/* After the program has written to @regs, which are REG_BIT()s. */
void emit_mirror(struct emitter *e, unsigned int regs);
/* Gives r11 to the program, or takes it back. Each does nothing if it is so. */
void emit_lend_r11(struct emitter *e);
void emit_reclaim_r11(struct emitter *e);
/* For an instruction that replaces it: the old value stays in the slot. */
void emit_vacate_r11(struct emitter *e);
/* Both leave rax spilled and overwritten. */
void emit_save_flags(struct emitter *e);
void emit_restore_flags(struct emitter *e);

/* Adds to the budget register ahead of the accesses that it stands for. */
void emit_charge(struct emitter *e, int amount);
/* Undoes spills and charges, so that the state is that between blocks. */
void emit_settle(struct emitter *e);
/* Enters the runtime at the state's pc. */
void emit_exit(struct emitter *e, const uint8_t *door);
/*
 * Runs a routine of the runtime and comes back, with rcx spilled. The routine
 * gets the state's pc in the slot, and in rcx its way back, just after @word.
 */
void emit_detour(struct emitter *e, const uint8_t *routine, uint32_t word);

#endif
