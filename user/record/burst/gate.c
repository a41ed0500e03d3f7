// SPDX-License-Identifier: GPL-2.0
#include "record/burst/gate.h"

/* Branches unless rcx is negative, by its top byte, so that flags survive. */
static struct emitter branch_on_sign(struct emitter *e)
{
	struct emitter aside;

	emit(e, x86_op_reg(OP_UNARY, EXT_NOT, RCX));
	emit(e, X86_CODE(0x48, 0x0f, 0xc9)); /* bswap rcx */
	emit(e, x86_op_reg(OP_MOVZX8, RCX, RCX));
	aside = emit_branch_aside(e, emit_jump_unless_rcx_zero(e, 0));
	emit_unspill(e, RCX);
	return aside;
}

void gate_charge(struct emitter *e, int amount, bool flags_live)
{
	struct emitter aside;

	emit_reclaim_r11(e);
	if (flags_live) {
		emit_charge(e, amount);
		emit_spill(e, RCX);
		emit(e, x86_op_reg(OP_LOAD, RCX, R11));
		emit(e, X86_CODE(0x48, 0x0f, 0xc9)); /* bswap rcx */
		emit(e, x86_op_reg(OP_MOVZX8, RCX, RCX));
		aside = emit_branch_aside(e, emit_jump_if_ecx_zero(e));
		emit_unspill(e, RCX);
	} else {
		emit(e, x86_arithmetic(EXT_ADD, R11, amount));
		e->state.pending = (int16_t)(e->state.pending + amount);
		aside = emit_branch_aside(e, emit_jump(e, CC_NOT_LESS, 0));
	}
	emit_exit(&aside, runtime_spent);
}

void gate_string(struct emitter *e, unsigned int accesses_per_element)
{
	struct emitter aside;

	emit_reclaim_r11(e);
	emit_unspill(e, RCX);
	emit_spill(e, RCX);
	emit_mem(e, OP_LEA, RCX,
		 x86_indexed(R11, RCX, accesses_per_element, 0));
	aside = branch_on_sign(e);
	emit_exit(&aside, runtime_spent);
}

void gate_enter_guard(struct emitter *e, bool at_function_entry)
{
	/* A tail call is still inside; only the return pops this much. */
	int limit = at_function_entry ? sizeof(uint64_t) : 0;

	emit_spill(e, RCX);
	emit_mem(e, OP_LEA, RCX, x86_at(RSP, limit - 1));
	emit(e, x86_op_reg(OP_UNARY, EXT_NOT, RCX));
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(guard));
	emit_exit(e, runtime_dispatch);
	e->state = state_between_blocks(e->state.pc);
}

void gate_leave_guard(struct emitter *e)
{
	struct emitter aside;

	emit_spill(e, RCX);
	emit_mem(e, OP_LOAD, RCX, SLOT_FIELD(guard));
	emit_mem(e, OP_LEA, RCX, x86_indexed(RSP, RCX, 1, 0));
	aside = branch_on_sign(e);
	emit_set(&aside, OP_SET, SLOT_FIELD(guard), 0);
	emit_exit(&aside, runtime_dispatch);
}
