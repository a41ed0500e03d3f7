// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "record/burst/transfer.h"
#include "record/burst/tuning.h"

/* The table's entry for the 16 bits in r10, as an address in rcx. */
static void emit_table_load(struct emitter *e, enum tier tier)
{
	const struct cache *cache = e->cache;
	int64_t distance =
		cache->code - (const uint8_t *)cache_bucket(cache, tier, 0);

	emit(e, x86_op_rip(OP_LEA, RCX, emit_address(e), cache->base));
	emit_mem(e, OP_LOAD32, R10, x86_indexed(RCX, R10, 4, -distance));
	emit_mem(e, OP_LEA, RCX, x86_indexed(RCX, R10, 1, 0));
}

void transfer_jump(struct emitter *e, enum tier tier)
{
	e->state.pending = 0;
	e->state.flags = STATE_PC_IN_R10;
	emit_spill(e, RCX);
	emit_mem(e, OP_STORE, R10, SLOT_FIELD(pc));
	e->state.flags = STATE_PC_IN_SLOT;
	emit(e, x86_op_reg(OP_MOVZX16, R10, R10));
	emit_table_load(e, tier);
	emit_mem(e, OP_LOAD, R10, SLOT_FIELD(pc));
	emit(e, x86_op_reg(OP_INDIRECT, EXT_JUMP, RCX));
}

void transfer_expect(struct emitter *e, enum tier tier, uint64_t pc)
{
	e->state.pending = 0;
	e->state.flags = STATE_PC_IN_R10;
	emit_spill(e, RCX);
	transfer_accept(e, pc, e->cache->lookup[tier]);
}

void transfer_prepare(struct cache *cache, enum tier tier)
{
	struct emitter e = {
		.cache = cache,
		.area = &cache->areas[AREA_STUBS],
		.state = { .spilled = REG_BIT(R11), .flags = STATE_PC_IN_SLOT },
	};

	if (cache->dispatch[tier])
		return;
	cache->dispatch[tier] = emit_offset(&e);
	emit_spill(&e, RCX);
	emit_spill(&e, R10);
	emit_mem(&e, OP_LOAD, R10, SLOT_FIELD(pc));
	cache->lookup[tier] = emit_offset(&e);
	transfer_jump(&e, tier);
}

static void load_from_memory(struct emitter *e, struct x86_mem mem)
{
	bool fixed = mem.base == NO_REG && mem.index == NO_REG;

	if (fixed && !x86_fits32(mem.disp)) {
		/* Short of the limit, as the instruction's length counts too. */
		int64_t distance = mem.disp - (int64_t)emit_address(e);

		if (mem.segment == SEG_FLAT && x86_fits32(distance) &&
		    x86_fits32(distance - X86_LENGTH_MAX)) {
			emit(e, x86_op_rip(OP_LOAD, R10, emit_address(e),
					   mem.disp));
			return;
		}
		emit(e, x86_load_constant(R10, mem.disp));
		mem.base = R10;
		mem.disp = 0;
	}
	emit_mem(e, OP_LOAD, R10, mem);
}

void transfer_load_target(struct emitter *e, const struct x86_insn *insn)
{
	if (insn->regs_used & REG_BIT(R11))
		emit_lend_r11(e);
	emit_spill(e, R10);
	if (insn->target_reg == NO_REG)
		load_from_memory(e, insn->operand);
	else
		emit(e, x86_op_reg(OP_LOAD, R10, insn->target_reg));
	emit_reclaim_r11(e);
}

/* Bits 3 to 10 of the stack pointer, into rcx. */
static struct x86_mem emit_shadow_index(struct emitter *e)
{
	if (tuning()->has_rorx) {
		/* rorx ecx, esp, 3 */
		emit(e, X86_CODE(0xc4, 0xe3, 0x7b, 0xf0, 0xcc, 3));
		emit(e, x86_op_reg(OP_MOVZX8, RCX, RCX));
	} else {
		emit(e, x86_op_reg(OP_LOAD32, RCX, RSP));
		emit_mem(e, OP_LEA32, RCX, x86_indexed(NO_REG, RCX, 8, 0));
		emit_mem(e, OP_LEA32, RCX, x86_indexed(NO_REG, RCX, 4, 0));
		emit(e, X86_CODE(0x0f, 0xb6, 0xcd)); /* movzx ecx, ch */
	}
	return slot_mem(offsetof(struct slot, shadow), RCX, 8);
}

void transfer_return(struct emitter *e, enum tier tier,
		     const struct x86_insn *insn)
{
	bool pairs = !insn->popped && tier_pairs_calls(tier);
	struct x86_mem shadow;

	emit_spill(e, RCX);
	emit_spill(e, R10);
	if (pairs)
		shadow = emit_shadow_index(e);
	emit(e, X86_CODE(0x41, 0x5a)); /* pop r10 */
	e->state = state_in_lookup();
	if (insn->popped) {
		e->state.rsp = insn->popped;
		emit_mem(e, OP_LEA, RSP, x86_at(RSP, insn->popped));
		e->state.rsp = 0;
	}
	if (!pairs) {
		transfer_jump(e, tier);
		return;
	}
	emit_mem(e, OP_INDIRECT, EXT_PUSH, shadow);
	e->state.rsp = 8;
	emit(e, X86_CODE(0xc3)); /* ret */
}

/* A prologue serves all its callers, and must be able to undo the call. */
bool transfer_fits_prologue(const struct emitter *e,
			    const struct x86_insn *call)
{
	return call->flow == FLOW_CALL && call->length == PLAIN_CALL_LENGTH &&
	       e->state.pending == e->call_charge;
}

void transfer_pass_return(struct emitter *e, uint64_t address)
{
	emit_spill(e, RCX);
	emit(e, x86_load_constant(RCX, address));
}

void transfer_prologue(struct emitter *e, uint64_t pc)
{
	e->state = (struct state){
		.rsp = 8,
		.pending = e->call_charge,
		.spilled = REG_BIT(RCX) | REG_BIT(R11),
		.flags = STATE_CALLING,
	};
	emit_mem(e, OP_STORE, RCX, SLOT_FIELD(pc));
	e->state.flags |= STATE_PC_IN_SLOT;
	emit_mem(e, OP_POP, EXT_NONE, emit_shadow_index(e));
	e->state.rsp = 0;
	emit_mem(e, OP_INDIRECT, EXT_PUSH, SLOT_FIELD(pc));
	e->state.pc = pc;
	e->state.pending = 0;
	e->state.flags = 0;
	emit_settle(e);
}

uint32_t transfer_paired_call(struct emitter *e)
{
	emit_spill(e, RCX);
	return emit_jump(e, CC_CALL, 0);
}

void transfer_unpair(struct emitter *e)
{
	e->state.rsp = 8;
	emit_mem(e, OP_POP, EXT_NONE, emit_shadow_index(e));
	e->state.rsp = 0;
}

uint32_t transfer_push_return(struct emitter *e, uint64_t address)
{
	if (x86_fits32((int64_t)address)) {
		emit(e,
		     x86_with_immediate(X86_CODE(0x68), (int64_t)address, 4));
		return 0;
	}
	emit(e, x86_op_rip(OP_INDIRECT, EXT_PUSH, 0, 0));
	return emit_offset(e) - 4;
}

void transfer_place_literal(struct emitter *e, uint32_t site, uint64_t value)
{
	struct x86_code literal = { .length = sizeof(value) };

	if (!site)
		return;
	memcpy(literal.bytes, &value, sizeof(value));
	cache_patch(e->cache, site, emit_offset(e));
	emit(e, literal);
}

/* No cmp: on a mismatch the true target may need the flags. */
void transfer_accept(struct emitter *e, uint64_t pc, uint32_t next)
{
	int64_t offset = emit_match() - (int64_t)pc;

	e->state = state_in_lookup();
	if (x86_fits32(offset)) {
		emit_mem(e, OP_LEA, RCX, x86_at(R10, offset));
	} else {
		emit(e, x86_load_constant(RCX, offset));
		emit_mem(e, OP_LEA, RCX, x86_indexed(RCX, R10, 1, 0));
	}
	emit_jump_unless_match(e, next);
	e->state.pc = pc;
	e->state.flags = 0;
	emit_settle(e);
}
