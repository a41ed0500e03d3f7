// SPDX-License-Identifier: GPL-2.0
#include "record/burst/note.h"

#define BLOCK_AT(reg) slot_mem(SLOT_NOTE_BLOCKS, reg, sizeof(uint32_t))
#define POSITION_AT(reg) slot_mem(SLOT_NOTE_POSITIONS, reg, sizeof(int64_t))

/* Leaves unless there is room, which the sign byte tells. Overwrites rcx. */
static void need_room(struct emitter *e)
{
	struct x86_mem sign = SLOT_FIELD(next_note);
	struct emitter aside;

	sign.disp += sizeof(int64_t) - 1;
	emit_spill(e, RCX);
	emit_mem(e, OP_MOVZX8, RCX, sign);
	aside = emit_branch_aside(e, emit_jump_if_ecx_zero(e));
	emit_exit(&aside, runtime_full);
}

void note_block(struct emitter *e, uint32_t block)
{
	need_room(e);
	emit_mem(e, OP_LOAD, RCX, SLOT_FIELD(next_note));
	emit_set(e, OP_SET32, BLOCK_AT(RCX), (int32_t)block);
	emit_mem(e, OP_STORE, R11, POSITION_AT(RCX));
	emit_mem(e, OP_LEA, RCX, x86_at(RCX, 1));
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(next_note));
	e->state.flags |= STATE_IN_BLOCK;
	emit_unspill(e, RCX);
}

/* The program's registers are all needed, so r11 points at the note. */
static void borrow_r11(struct emitter *e)
{
	emit_reclaim_r11(e);
	emit_vacate_r11(e);
	emit_mem(e, OP_LOAD, R11, SLOT_FIELD(next_note));
}

void note_registers(struct emitter *e, const struct x86_insn *insn,
		    uint32_t block)
{
	emit_reclaim_r11(e);
	need_room(e);
	emit_mem(e, OP_LEA, RCX, x86_at(R11, -e->state.pending));
	borrow_r11(e);
	emit_set(e, OP_SET32, BLOCK_AT(R11), (int32_t)block);
	emit_mem(e, OP_STORE, RCX, POSITION_AT(R11));
	emit_unspill(e, RCX);
	probe_log_before(e, insn, NOTES_END);
	emit_mem(e, OP_LEA, R11, x86_at(R11, probe_charge(TIER_LOG, insn)));
	emit_mem(e, OP_STORE, R11, SLOT_FIELD(next_note));
	emit_reclaim_r11(e);
}

void note_string_end(struct emitter *e)
{
	borrow_r11(e);
	probe_log_after_string(e, NOTES_END - REPEATED_SLOTS);
	emit_reclaim_r11(e);
}
