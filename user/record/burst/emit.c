// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/emit.h"
#include "record/burst/tuning.h"
#include "util/alloc.h"

/* Ignored before a jump, and unlike a nop it keeps cmp and jcc fused. */
#define PREFIX_CS 0x2e

static bool same_state(const struct state *a, const struct state *b)
{
	return a->pc == b->pc && a->rsp == b->rsp && a->pending == b->pending &&
	       a->spilled == b->spilled && a->flags == b->flags;
}

void emit(struct emitter *e, struct x86_code code)
{
	struct area *area = e->area;

	if (!area->nr_marks ||
	    !same_state(&area->marks[area->nr_marks - 1].state, &e->state)) {
		if (area->nr_marks == area->marks_capacity)
			area->marks =
				xgrow(area->marks, &area->marks_capacity,
				      area->nr_marks + 1, sizeof(*area->marks));
		area->marks[area->nr_marks++] =
			(struct mark){ area->top, e->state };
	}
	memcpy(e->cache->code + area->top, code.bytes, sizeof(code.bytes));
	area->top += code.length;
}

void emit_mem(struct emitter *e, enum x86_op op, unsigned int reg,
	      struct x86_mem mem)
{
	emit(e, x86_op_mem(op, reg, mem));
}

void emit_set(struct emitter *e, enum x86_op op, struct x86_mem mem,
	      int32_t value)
{
	emit(e, x86_with_immediate(x86_op_mem(op, EXT_NONE, mem), value, 4));
}

void emit_align(struct emitter *e, unsigned int alignment)
{
	unsigned int gap;

	while ((gap = -emit_offset(e) & (alignment - 1)))
		emit(e, x86_nop(gap < X86_NOP_MAX ? gap : X86_NOP_MAX));
}

uint32_t emit_jump(struct emitter *e, unsigned int condition, uint32_t target)
{
	emit(e, x86_jump(condition, emit_offset(e), target));
	return emit_offset(e) - 4;
}

void emit_near_jump(struct emitter *e, unsigned int condition, uint32_t target)
{
	int64_t distance = (int64_t)target - (emit_offset(e) + 2);

	if (distance != (int8_t)distance)
		emit_jump(e, condition, target);
	else
		emit(e,
		     X86_CODE(condition == CC_ALWAYS ? 0xeb : 0x70 | condition,
			      distance));
}

uint32_t emit_live_jump(struct emitter *e, unsigned int condition)
{
	struct x86_code jump = x86_jump(condition, 0, 0);

	while ((emit_offset(e) + jump.length - 4) % 8 > 4) {
		memmove(jump.bytes + 1, jump.bytes, jump.length++);
		jump.bytes[0] = PREFIX_CS;
	}
	emit(e, jump);
	return emit_offset(e) - 4;
}

uint32_t emit_jump_unless_rcx_zero(struct emitter *e, uint32_t target)
{
	emit(e, X86_CODE(0xe3, 5)); /* jrcxz over the jump */
	return emit_jump(e, CC_ALWAYS, target);
}

/* Follows a branch of 8 bits, which goes to the jmp that this nop hides. */
static uint32_t emit_hidden_jump(struct emitter *e)
{
	emit(e, X86_CODE(0x0f, 0x1f, 0x84, 0xe9, 0, 0, 0, 0));
	return emit_offset(e) - 4;
}

/* loop tests for 1, and takes no jump on a match. */
int emit_match(void)
{
	return tuning()->has_fast_loop;
}

void emit_jump_unless_match(struct emitter *e, uint32_t target)
{
	if (!emit_match()) {
		emit_jump_unless_rcx_zero(e, target);
		return;
	}
	emit(e, X86_CODE(0xe2, 3)); /* loop */
	cache_patch(e->cache, emit_hidden_jump(e), target);
}

uint32_t emit_jump_if_ecx_zero(struct emitter *e)
{
	emit(e, X86_CODE(0x67, 0xe3, 3)); /* jecxz */
	return emit_hidden_jump(e);
}

struct emitter emit_branch_aside(const struct emitter *e, uint32_t site)
{
	struct emitter aside = emit_aside(e);

	cache_patch(e->cache, site, emit_offset(&aside));
	return aside;
}

void emit_spill(struct emitter *e, enum x86_reg reg)
{
	if (e->state.spilled & REG_BIT(reg))
		return;
	if ((~e->mirrored | e->stale) & REG_BIT(reg))
		emit_mem(e, OP_STORE, reg, slot_reg(reg));
	e->state.spilled |= REG_BIT(reg);
}

void emit_unspill(struct emitter *e, enum x86_reg reg)
{
	if (!(e->state.spilled & REG_BIT(reg)))
		return;
	emit_mem(e, OP_LOAD, reg, slot_reg(reg));
	e->state.spilled &= ~REG_BIT(reg);
}

void emit_mirror(struct emitter *e, unsigned int regs)
{
	e->stale &= ~regs;
	for (regs &= e->mirrored; regs; regs &= regs - 1)
		emit_mem(e, OP_STORE, __builtin_ctz(regs),
			 slot_reg(__builtin_ctz(regs)));
}

void emit_vacate_r11(struct emitter *e)
{
	if (e->state.flags & STATE_BUDGET_IN_SLOT)
		return;
	emit_mem(e, OP_STORE, R11, SLOT_FIELD(budget));
	e->state.flags |= STATE_BUDGET_IN_SLOT;
	e->r11_changed = false;
}

void emit_lend_r11(struct emitter *e)
{
	emit_vacate_r11(e);
	emit_unspill(e, R11);
}

void emit_reclaim_r11(struct emitter *e)
{
	if (!(e->state.flags & STATE_BUDGET_IN_SLOT))
		return;
	if (e->r11_changed)
		emit_spill(e, R11);
	e->state.spilled |= REG_BIT(R11);
	emit_mem(e, OP_LOAD, R11, SLOT_FIELD(budget));
	e->state.flags &= ~STATE_BUDGET_IN_SLOT;
}

void emit_save_flags(struct emitter *e)
{
	emit_spill(e, RAX);
	emit(e, X86_CODE(0x9f)); /* lahf */
	emit(e, X86_CODE(0x0f, 0x90, 0xc0)); /* seto al */
	emit_mem(e, OP_STORE & ~X86_WIDE, RAX, SLOT_FIELD(flags));
	e->state.flags |= STATE_FLAGS_IN_SLOT;
}

void emit_restore_flags(struct emitter *e)
{
	emit_mem(e, OP_LOAD32, RAX, SLOT_FIELD(flags));
	emit(e, X86_CODE(0x04, 0x7f)); /* add al, 127: overflows if al is 1 */
	emit(e, X86_CODE(0x9e)); /* sahf */
	e->state.flags &= ~STATE_FLAGS_IN_SLOT;
}

void emit_charge(struct emitter *e, int amount)
{
	if (!amount)
		return;
	emit_mem(e, OP_LEA, R11, x86_at(R11, amount));
	e->state.pending = (int16_t)(e->state.pending + amount);
}

void emit_settle(struct emitter *e)
{
	emit_reclaim_r11(e);
	emit_charge(e, -e->state.pending);
	emit_unspill(e, RCX);
	emit_unspill(e, R10);
}

void emit_exit(struct emitter *e, const uint8_t *door)
{
	emit_settle(e);
	emit_spill(e, R10);
	emit(e, x86_load_constant(R10, e->state.pc));
	emit_jump(e, CC_ALWAYS, door - runtime_start);
}

void emit_detour(struct emitter *e, const uint8_t *routine, uint32_t word)
{
	bool was_lent = e->state.flags & STATE_BUDGET_IN_SLOT;
	int pending = e->state.pending;
	uint32_t way_back;

	emit_reclaim_r11(e);
	emit_charge(e, -pending);
	emit_spill(e, RCX);
	emit(e, x86_load_constant(RCX, e->state.pc));
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(pc));
	emit(e, x86_op_rip(OP_LEA, RCX, 0, 0));
	way_back = emit_offset(e) - 4;
	emit_jump(e, CC_ALWAYS, routine - runtime_start);
	emit(e, x86_with_immediate((struct x86_code){ 0 }, word, sizeof(word)));
	cache_patch(e->cache, way_back, emit_offset(e));
	emit_charge(e, pending);
	if (was_lent)
		emit_lend_r11(e);
}
