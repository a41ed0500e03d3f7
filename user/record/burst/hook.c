// SPDX-License-Identifier: GPL-2.0
#include "record/burst/hook.h"

static void begin_call(struct emitter *e,
		       const struct allocator_function *function)
{
	emit_unspill(e, RCX);
	emit_mem(e, OP_STORE, function->first, SLOT_FIELD(call_first));
	if (function->second != NO_REG)
		emit_mem(e, OP_STORE, function->second,
			 SLOT_FIELD(call_second));
	emit_set(e, OP_SET32, SLOT_FIELD(call_type), function->acquires);
	emit_spill(e, RCX);
	emit_mem(e, OP_LEA, RCX, x86_at(RSP, -1));
	emit(e, x86_op_reg(OP_UNARY, EXT_NOT, RCX));
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(call_sp));
}

void hook_entry(struct emitter *e, const struct allocator_function *function)
{
	uint32_t skip = 0;

	if (function->releases)
		emit_detour(e, runtime_releases, function->releases);
	/* What the allocator maps for itself is not the program's. */
	if (function->acquires == CALL_MAP) {
		emit_spill(e, RCX);
		emit_mem(e, OP_LOAD, RCX, SLOT_FIELD(call_sp));
		skip = emit_jump_unless_rcx_zero(e, 0);
	}
	if (function->acquires)
		begin_call(e, function);
	if (skip)
		cache_patch(e->cache, skip, emit_offset(e));
	emit_unspill(e, RCX);
}

void hook_return(struct emitter *e)
{
	struct emitter aside;

	emit_spill(e, RCX);
	emit_mem(e, OP_LOAD, RCX, SLOT_FIELD(call_sp));
	emit_mem(e, OP_LEA, RCX, x86_indexed(RSP, RCX, 1, 0));
	aside = emit_branch_aside(e, emit_jump_if_ecx_zero(e));
	emit_detour(&aside, runtime_has_acquired, 0);
	emit_jump(&aside, CC_ALWAYS, emit_offset(e));
}
