// SPDX-License-Identifier: GPL-2.0
#include "record/burst/plain.h"
#include "record/burst/probe.h"
#include "record/burst/sieve.h"

static void emit_copy(struct emitter *e, const struct x86_insn *insn)
{
	struct x86_code code;
	enum x86_reg base;

	if (insn->regs_replaced & REG_BIT(R11))
		emit_vacate_r11(e);
	else if (insn->regs_used & REG_BIT(R11))
		emit_lend_r11(e);
	code = x86_relocate(insn, emit_address(e));
	if (!code.length && insn->lea_reg != NO_REG) {
		code = x86_load_constant(insn->lea_reg, insn->operand.disp);
	} else if (!code.length) {
		base = x86_free_base(insn);
		emit_spill(e, base);
		emit(e, x86_load_constant(base, x86_next_pc(insn)));
		code = x86_rebase(insn, base);
	}
	emit(e, code);
	e->stale |= insn->regs_written;
	if (insn->regs_written & REG_BIT(R11)) {
		e->state.spilled &= ~REG_BIT(R11);
		e->r11_changed = true;
	}
}

static void unspill_bases(struct emitter *e)
{
	unsigned int bases = e->state.spilled & ~(REG_BIT(R11) | REG_BIT(RCX));

	if (bases)
		emit_unspill(e, __builtin_ctz(bases));
}

void plain_emit(struct emitter *e, const struct run *run,
		const struct step *step)
{
	const struct x86_insn *insn = &step->insn;

	sieve_before(e, run->text, step);
	probe_before(e, run->tier, step);
	if (!insn->is_nop)
		emit_copy(e, insn);
	e->state.pc = x86_next_pc(insn);
	if (insn_is_repeated(insn))
		sieve_end_string(e);
	probe_after(e, run->tier, step);
	emit_mirror(e, step->last_writes);
	unspill_bases(e);
}

void plain_emit_mark(struct emitter *e, const struct run *run,
		     const struct step *step)
{
	sieve_before(e, run->text, step);
	emit_copy(e, &step->insn);
	unspill_bases(e);
	emit_set(e, OP_SET32, SLOT_FIELD(mark), step->mark);
	e->state.pc = x86_next_pc(&step->insn);
	emit_exit(e, runtime_mark);
}
