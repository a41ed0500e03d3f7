// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <limits.h>
#include <stdlib.h>

#include <memsamp/model.h>

#include "symbol/x86_code.h"
#include "util/alloc.h"
#include "util/order.h"

/* rax, rdx, rcx, rsi, rdi and r8 to r11 */
#define CALLER_SAVED 0x0f37
#define SHIFT_MAX 31

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint8_t number_of(ZydisRegister reg)
{
	static const uint8_t low[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(
		ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return REGISTER_NONE;
	return whole < ZYDIS_REGISTER_R8 ? low[whole - ZYDIS_REGISTER_RAX] :
					   whole - ZYDIS_REGISTER_RAX;
}

/* Only one of 32 or 64 bits. */
static uint8_t register_in(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || operand->size < 32)
		return REGISTER_NONE;
	return number_of(operand->reg.value);
}

/* False for a gather, or an address that a segment or a wrap takes part in. */
static bool read_address(struct op *op, const struct decoded *decoded,
			 const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *mem = &operand->mem;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
	    mem->type == ZYDIS_MEMOP_TYPE_VSIB ||
	    mem->segment == ZYDIS_REGISTER_FS ||
	    mem->segment == ZYDIS_REGISTER_GS ||
	    decoded->insn.address_width != 64)
		return false;
	op->sum = (struct sum){ number_of(mem->base), number_of(mem->index),
				true, mem->scale, mem->disp.value };
	if (mem->base == ZYDIS_REGISTER_RIP)
		op->sum.constant += (int64_t)(op->pc + decoded->insn.length);
	return true;
}

static void read_operands(struct op *op, const struct decoded *decoded)
{
	for (int i = 0; i < decoded->insn.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		bool writes =
			operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && writes &&
		    number_of(operand->reg.value) != REGISTER_NONE)
			op->written |= 1u << number_of(operand->reg.value);
		if ((reads || writes) && read_address(op, decoded, operand)) {
			op->size = operand->size / CHAR_BIT;
			op->kinds = reads << MST_LOAD | writes << MST_STORE;
		}
	}
}

static enum effect set_sum(struct op *op, uint8_t base, uint8_t index,
			   int64_t scale, int64_t constant)
{
	op->sum = (struct sum){ base, index, false, scale, constant };
	return EFFECT_SUM;
}

static enum effect with_immediate(struct op *op, ZydisMnemonic mnemonic,
				  int64_t value)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return set_sum(op, REGISTER_NONE, REGISTER_NONE, 0, value);
	case ZYDIS_MNEMONIC_ADD:
		return set_sum(op, op->result, REGISTER_NONE, 0, value);
	case ZYDIS_MNEMONIC_SUB:
		return set_sum(op, op->result, REGISTER_NONE, 0, -value);
	case ZYDIS_MNEMONIC_SHL:
		if (value < 0 || value > SHIFT_MAX)
			return EFFECT_OTHER;
		return set_sum(op, REGISTER_NONE, op->result,
			       INT64_C(1) << value, 0);
	default:
		return EFFECT_OTHER;
	}
}

static enum effect with_register(struct op *op, const struct decoded *decoded,
				 uint8_t from)
{
	switch (decoded->insn.mnemonic) {
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		op->is_narrow = true;
		/* fall through */
	case ZYDIS_MNEMONIC_MOV:
		return set_sum(op, from, REGISTER_NONE, 0, 0);
	case ZYDIS_MNEMONIC_ADD:
		return set_sum(op, op->result, from, 1, 0);
	case ZYDIS_MNEMONIC_SUB:
		return set_sum(op, op->result, from, -1, 0);
	case ZYDIS_MNEMONIC_XOR:
		if (from != op->result)
			return EFFECT_OTHER;
		return set_sum(op, REGISTER_NONE, REGISTER_NONE, 0, 0);
	case ZYDIS_MNEMONIC_IMUL:
		if (decoded->insn.operand_count_visible != 3)
			return EFFECT_OTHER;
		return set_sum(op, REGISTER_NONE, from,
			       decoded->operands[2].imm.value.s, 0);
	default:
		if (decoded->insn.meta.category != ZYDIS_CATEGORY_CMOV)
			return EFFECT_OTHER;
		set_sum(op, from, REGISTER_NONE, 0, 0);
		return EFFECT_CHOOSE;
	}
}

static enum effect effect_of(struct op *op, const struct decoded *decoded)
{
	const ZydisDecodedOperand *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->insn.mnemonic;

	if (decoded->insn.operand_count < 2)
		return EFFECT_OTHER;
	if (mnemonic == ZYDIS_MNEMONIC_MOV && op->size == sizeof(uint64_t) &&
	    register_in(from) != REGISTER_NONE) {
		op->result = register_in(from);
		return EFFECT_STORE;
	}
	op->result = register_in(&decoded->operands[0]);
	op->is_narrow = decoded->operands[0].size < 64;
	if (op->result == REGISTER_NONE || op->result == REGISTER_RSP)
		return EFFECT_OTHER;
	if (mnemonic == ZYDIS_MNEMONIC_LEA)
		return read_address(op, decoded, from) ? EFFECT_SUM :
							 EFFECT_OTHER;
	if (op->size == sizeof(uint64_t) && mnemonic == ZYDIS_MNEMONIC_MOV)
		return EFFECT_LOAD;
	if (op->size == sizeof(uint64_t) && mnemonic == ZYDIS_MNEMONIC_ADD)
		return EFFECT_ADD_LOAD;
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return with_immediate(op, mnemonic, from->imm.value.s);
	if (!op->size && register_in(from) != REGISTER_NONE)
		return with_register(op, decoded, register_in(from));
	return EFFECT_OTHER;
}

static struct op summarize(const struct decoded *decoded, uint64_t pc)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];
	ZydisInstructionCategory category = decoded->insn.meta.category;
	struct op op = { .pc = pc, .runs_on = true };

	if (decoded->insn.mnemonic == ZYDIS_MNEMONIC_NOP) {
		op.effect = EFFECT_NOP;
		return op;
	}
	read_operands(&op, decoded);
	op.effect = effect_of(&op, decoded);
	if (decoded->insn.operand_count &&
	    first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    first->imm.is_relative)
		op.target = pc + decoded->insn.length + first->imm.value.u;
	if (category == ZYDIS_CATEGORY_CALL) {
		op.effect = EFFECT_CALL;
		op.result = REGISTER_RAX;
		op.is_narrow = false;
		op.written |= CALLER_SAVED;
	} else if (category == ZYDIS_CATEGORY_SYSCALL) {
		op.written |= 1u << REGISTER_RAX;
	}
	op.runs_on = category != ZYDIS_CATEGORY_UNCOND_BR &&
		     category != ZYDIS_CATEGORY_RET &&
		     decoded->insn.mnemonic != ZYDIS_MNEMONIC_UD2;
	return op;
}

static int compare_ops(const void *left, const void *right)
{
	const struct op *a = left, *b = right;

	return COMPARE(a->pc, b->pc);
}

size_t x86_code_read(const struct binary *binary, Dwarf_Die *function,
		     struct op **ops)
{
	size_t file_size = 0, count = 0, capacity = 0;
	const char *file = elf_rawfile(binary->elf, &file_size);
	Dwarf_Addr base, pc, end;
	ZydisDecoder decoder;
	ptrdiff_t at = 0;

	*ops = NULL;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	while ((at = dwarf_ranges(function, at, &base, &pc, &end)) > 0) {
		struct decoded decoded;
		uint64_t offset;

		while (pc < end && binary_offset(binary, pc, &offset) &&
		       offset < file_size &&
		       ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			       &decoder, file + offset, file_size - offset,
			       &decoded.insn, decoded.operands))) {
			*ops = xgrow(*ops, &capacity, count + 1, sizeof(**ops));
			(*ops)[count++] = summarize(&decoded, pc);
			pc += decoded.insn.length;
		}
		if (count)
			(*ops)[count - 1].runs_on = false;
	}
	if (count)
		qsort(*ops, count, sizeof(**ops), compare_ops);
	return count;
}
