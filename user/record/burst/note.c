// SPDX-License-Identifier: GPL-2.0
#include "record/burst/note.h"

#define NOTE_FIELD(column, reg)                                                \
	slot_mem(offsetof(struct slot, column[NOTE_SLOTS]), reg,               \
		 sizeof(((struct slot *)0)->column[0]))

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
	emit_set(e, OP_SET32, NOTE_FIELD(note_block, RCX), (int32_t)block);
	emit_mem(e, OP_STORE, R11, NOTE_FIELD(note_position, RCX));
	emit_mem(e, OP_LEA, RCX, x86_at(RCX, 1));
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(next_note));
	e->state.flags |= STATE_IN_BLOCK;
	emit_unspill(e, RCX);
}
