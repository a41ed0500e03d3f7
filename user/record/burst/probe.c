// SPDX-License-Identifier: GPL-2.0
#include "record/burst/probe.h"

#define BLOCKS offsetof(struct slot, log_block)
#define BASES offsetof(struct slot, log_base)
#define INDEXES offsetof(struct slot, log_index)

/* Otherwise each access has a slot of its own. */
static bool shares_slots(const struct x86_insn *insn)
{
	return insn->nr_accesses && insn->accesses[0].form >= FORM_BIT;
}

int probe_charge(enum tier tier, const struct x86_insn *insn)
{
	if (tier != TIER_LOG && insn_varies(insn))
		return 0;
	if (tier != TIER_LOG || !shares_slots(insn))
		return insn->nr_accesses;
	if (insn_is_repeated(insn))
		return REPEATED_SLOTS;
	return insn->accesses[0].form == FORM_GATHER ?
		       insn->index.bytes / (int)sizeof(uint64_t) :
		       2;
}

int probe_slots(const struct x86_insn *insn, int access)
{
	if (!shares_slots(insn))
		return 1;
	return access + 1 < insn->nr_accesses ? 0 :
						probe_charge(TIER_LOG, insn);
}

/* An entry of a column, @at places on from where r11 points. */
static struct x86_mem log_entry(size_t column, unsigned int size, int at)
{
	return slot_mem(column + (size_t)at * size, R11, size);
}

static int first_pending(const struct emitter *e)
{
	return LOG_SLOTS - e->state.pending;
}

void probe_log_block(struct emitter *e, uint32_t block)
{
	emit_set(e, OP_SET32, log_entry(BLOCKS, 4, first_pending(e)),
		 (int32_t)block);
	e->state.flags |= STATE_IN_BLOCK;
}

static void log_register(struct emitter *e, size_t column, int at,
			 enum x86_reg reg)
{
	struct x86_mem entry = log_entry(column, 8, at);

	if (reg == NO_REG)
		return;
	if (reg != R11) {
		emit_mem(e, OP_STORE, reg, entry);
		return;
	}
	emit_spill(e, R10);
	emit_mem(e, OP_LOAD, R10, slot_reg(R11));
	emit_mem(e, OP_STORE, R10, entry);
	emit_unspill(e, R10);
}

static void log_lanes(struct emitter *e, const struct x86_insn *insn, int at)
{
	const struct x86_access *access = &insn->accesses[0];

	log_register(e, BASES, at, access->mem.base);
	if (access->form == FORM_GATHER)
		emit(e,
		     x86_store_vector(log_entry(INDEXES, 8, at), insn->index));
	else
		log_register(e, INDEXES, at, access->mem.index);
	emit_spill(e, R10);
	emit(e, x86_load_lane_mask(R10, insn));
	log_register(e, BASES, at + 1, R10);
	emit_unspill(e, R10);
}

void probe_log_before(struct emitter *e, const struct x86_insn *insn, int at)
{
	if (insn_is_repeated(insn)) {
		log_register(e, BASES, at, RCX);
		log_register(e, BASES, at + 1, RSI);
		log_register(e, INDEXES, at + 1, RDI);
	} else if (insn_has_lanes(insn)) {
		log_lanes(e, insn, at);
	} else if (shares_slots(insn)) {
		log_register(e, BASES, at, insn->accesses[0].mem.base);
		log_register(e, INDEXES, at, insn->accesses[0].mem.index);
		log_register(e, BASES, at + 1, insn->accesses[0].bit_reg);
	} else {
		for (int i = 0; i < insn->nr_accesses; i++) {
			log_register(e, BASES, at + i,
				     insn->accesses[i].mem.base);
			log_register(e, INDEXES, at + i,
				     insn->accesses[i].mem.index);
		}
	}
}

void probe_log_after_string(struct emitter *e, int at)
{
	log_register(e, INDEXES, at, RCX);
	log_register(e, BASES, at + 2, RSI);
	log_register(e, INDEXES, at + 2, RDI);
}

static void count_lanes(struct emitter *e, const struct step *step)
{
	unsigned int lanes = step->insn.accesses[0].lanes;

	emit_save_flags(e);
	emit_spill(e, R10);
	emit(e, x86_load_lane_mask(R10, &step->insn));
	if (lanes < 16)
		emit(e, x86_arithmetic(EXT_AND, R10, (1 << lanes) - 1));
	emit(e, X86_CODE(0xf3, 0x4d, 0x0f, 0xb8, 0xd2)); /* popcnt r10, r10 */
	emit_mem(e, OP_STORE, R10, SLOT_FIELD(elements));
	emit_mem(e, OP_LEA, R11, x86_indexed(R11, R10, 1, 0));
	e->state.flags |= STATE_LANES_PENDING;
	emit_unspill(e, R10);
	emit_restore_flags(e);
	emit_unspill(e, RAX);
}

void probe_before(struct emitter *e, enum tier tier, const struct step *step)
{
	const struct x86_insn *insn = &step->insn;

	if (!insn->nr_accesses)
		return;
	if (tier == TIER_LOG) {
		emit_reclaim_r11(e);
		probe_log_before(e, insn, first_pending(e));
		if (insn_is_repeated(insn))
			e->state.flags |= STATE_REP_LOGGED;
	} else if (insn_has_lanes(insn)) {
		emit_reclaim_r11(e);
		count_lanes(e, step);
	} else if (insn_is_repeated(insn)) {
		emit_reclaim_r11(e);
		emit_mem(e, OP_STORE, RCX, SLOT_FIELD(elements));
		e->state.flags |=
			insn->nr_accesses == 1 ? STATE_REP_ONE : STATE_REP_TWO;
		if (insn->accesses[0].mem.addr32)
			e->state.flags |= STATE_REP_ECX;
	}
}

/* Adds rcx before, less rcx after, in one step. */
static void count_elements(struct emitter *e, const struct x86_insn *insn)
{
	emit_spill(e, RCX);
	emit_spill(e, R10);
	emit_mem(e, OP_LOAD, R10, SLOT_FIELD(elements));
	emit(e, x86_op_reg(OP_UNARY, EXT_NOT, RCX));
	emit_mem(e, insn->accesses[0].mem.addr32 ? OP_LEA32 : OP_LEA, R10,
		 x86_indexed(R10, RCX, 1, 1));
	emit_mem(e, OP_LEA, R11, x86_indexed(R11, R10, insn->nr_accesses, 0));
	e->state.flags &= ~(STATE_REP_ONE | STATE_REP_TWO | STATE_REP_ECX);
	emit_unspill(e, RCX);
	emit_unspill(e, R10);
}

void probe_after(struct emitter *e, enum tier tier, const struct step *step)
{
	const struct x86_insn *insn = &step->insn;

	e->state.flags &= ~STATE_LANES_PENDING;
	if (insn_is_repeated(insn) && tier == TIER_LOG) {
		probe_log_after_string(e, first_pending(e));
		e->state.flags &= ~STATE_REP_LOGGED;
	} else if (insn_is_repeated(insn)) {
		count_elements(e, insn);
	}
	e->state.pending =
		(int16_t)(e->state.pending - probe_charge(tier, insn));
}
