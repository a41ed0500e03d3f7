// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>

#include "x86/registers.h"

#define NO_NUMBER 128

static unsigned int dwarf_number(ZydisRegister reg)
{
	static const uint8_t general[] = {
		[RAX] = 0, [RDX] = 1, [RCX] = 2, [RBX] = 3,
		[RSI] = 4, [RDI] = 5, [RBP] = 6, [RSP] = 7,
	};
	unsigned int id = (uint8_t)ZydisRegisterGetId(reg);

	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		id = ZydisRegisterGetLargestEnclosing(
			     ZYDIS_MACHINE_MODE_LONG_64, reg) -
		     ZYDIS_REGISTER_RAX;
		return id < R8 ? general[id] : id;
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
		return id < 16 ? DWARF_XMM0 + id : DWARF_XMM16 + id - 16;
	case ZYDIS_REGCLASS_X87:
		return DWARF_ST0;
	case ZYDIS_REGCLASS_MMX:
		return DWARF_MM0 + id;
	case ZYDIS_REGCLASS_MASK:
		return DWARF_K0 + id;
	default:
		return NO_NUMBER;
	}
}

static void add_number(uint64_t set[2], unsigned int number)
{
	if (number < NO_NUMBER)
		set[number / 64] |= UINT64_C(1) << number % 64;
}

static void add(uint64_t set[2], ZydisRegister reg)
{
	add_number(set, dwarf_number(reg));
}

/* Given one register twice, these have a result that does not depend on it. */
static bool can_cancel(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_SBB:
	case ZYDIS_MNEMONIC_XORPS:
	case ZYDIS_MNEMONIC_XORPD:
	case ZYDIS_MNEMONIC_VXORPS:
	case ZYDIS_MNEMONIC_VXORPD:
	case ZYDIS_MNEMONIC_PXOR:
	case ZYDIS_MNEMONIC_VPXOR:
	case ZYDIS_MNEMONIC_VPXORD:
	case ZYDIS_MNEMONIC_VPXORQ:
	case ZYDIS_MNEMONIC_PCMPEQB:
	case ZYDIS_MNEMONIC_PCMPEQD:
	case ZYDIS_MNEMONIC_VPCMPEQB:
	case ZYDIS_MNEMONIC_VPCMPEQD:
	case ZYDIS_MNEMONIC_KXORW:
	case ZYDIS_MNEMONIC_KXNORB:
	case ZYDIS_MNEMONIC_KXNORW:
		return true;
	default:
		return false;
	}
}

/* The register whose value makes no difference to an idiom, or none. */
static ZydisRegister cancelled(const ZydisDecodedInstruction *info,
			       const ZydisDecodedOperand *operands)
{
	const ZydisDecodedOperand *last;

	if (!can_cancel(info->mnemonic))
		return ZYDIS_REGISTER_NONE;
	last = &operands[info->operand_count_visible - 1];
	if (last[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    last[-1].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    last[0].reg.value != last[-1].reg.value)
		return ZYDIS_REGISTER_NONE;
	return last->reg.value;
}

static bool is_stepped(const ZydisDecodedInstruction *info,
		       const ZydisDecodedOperand *operand)
{
	unsigned int number = dwarf_number(operand->reg.value);

	if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return false;
	if (info->meta.category == ZYDIS_CATEGORY_STRINGOP)
		return number != dwarf_number(ZYDIS_REGISTER_RAX);
	return number == dwarf_number(ZYDIS_REGISTER_RSP);
}

static bool keeps_old_value(const ZydisDecodedInstruction *info,
			    const ZydisDecodedOperand *operand)
{
	if (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE)
		return true;
	switch (ZydisRegisterGetClass(operand->reg.value)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
		return true;
	case ZYDIS_REGCLASS_XMM:
		return info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
		       operand->size < 128;
	default:
		return false;
	}
}

static void add_register(struct mst_instruction *result,
			 const ZydisDecodedInstruction *info,
			 const ZydisDecodedOperand *operand, bool is_cancelled)
{
	ZydisRegister reg = operand->reg.value;

	/* As a mask, k0 means none. */
	if (is_stepped(info, operand) ||
	    (reg == ZYDIS_REGISTER_K0 &&
	     operand->encoding == ZYDIS_OPERAND_ENCODING_MASK))
		return;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !is_cancelled)
		add(result->uses, reg);
	if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;
	add(result->defines, reg);
	if (keeps_old_value(info, operand))
		add(result->uses, reg);
}

static void add_memory(struct mst_instruction *result,
		       const struct x86_insn *insn,
		       const ZydisDecodedOperand *operand)
{
	add(result->uses, operand->mem.base);
	add(result->uses, operand->mem.index);
	if (!insn->nr_accesses)
		return;
	add(result->address_uses, operand->mem.base);
	add(result->address_uses, operand->mem.index);
}

/* What Zydis has no operand for, or does not count as part of an address. */
static void add_implied(struct mst_instruction *result,
			const struct x86_insn *insn)
{
	const struct x86_access *access = insn->accesses;
	ZydisRegister reg = ZYDIS_REGISTER_NONE;

	if (insn->flags_read)
		add_number(result->uses, DWARF_FLAGS);
	if (insn->flags_written)
		add_number(result->defines, DWARF_FLAGS);
	if (insn->flow == FLOW_SYSCALL)
		add(result->defines, ZYDIS_REGISTER_RAX);
	if (insn->nr_accesses && access->form == FORM_TABLE)
		reg = ZYDIS_REGISTER_RAX;
	else if (insn->nr_accesses && access->form == FORM_BIT)
		reg = ZYDIS_REGISTER_RAX + access->bit_reg;
	add(result->uses, reg);
	add(result->address_uses, reg);
}

struct mst_instruction x86_instruction_of(const struct x86_insn *insn)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct mst_instruction result = { .length = insn->length };
	ZydisDecodedInstruction info;
	ZydisDecoder decoder;
	ZydisRegister idle;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (insn->is_nop ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, insn->bytes,
					       insn->length, &info, operands)))
		return result;
	idle = cancelled(&info, operands);
	for (unsigned int i = 0; i < info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			add_register(&result, &info, operand,
				     operand->reg.value == idle);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			add_memory(&result, insn, operand);
	}
	add_implied(&result, insn);
	return result;
}

static enum mst_ending ending_of(const struct x86_insn *insn)
{
	switch (insn->flow) {
	case FLOW_BRANCH:
	case FLOW_LOOP:
		return MST_ENDING_BRANCH;
	case FLOW_JUMP:
	case FLOW_JUMP_INDIRECT:
		return MST_ENDING_JUMP;
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		return MST_ENDING_CALL;
	case FLOW_RETURN:
		return MST_ENDING_RETURN;
	default:
		return MST_ENDING_NEXT;
	}
}

void x86_end_block(struct mst_code_block *block, const struct x86_insn *last,
		   uint64_t successors[X86_SUCCESSORS_MAX])
{
	uint64_t to_offset = block->offset - block->ip;
	uint32_t count = 0;

	block->ending = ending_of(last);
	if (block->ending == MST_ENDING_BRANCH || last->flow == FLOW_JUMP ||
	    last->flow == FLOW_CALL)
		successors[count++] = last->target + to_offset;
	else if (last->nr_accesses && last->accesses[0].form == FORM_REPEATED)
		successors[count++] = last->pc + to_offset;
	if (block->ending == MST_ENDING_BRANCH || last->flow == FLOW_NEXT ||
	    last->flow == FLOW_SYSCALL)
		successors[count++] = x86_next_pc(last) + to_offset;
	block->successors = successors;
	block->nr_successors = count;
}
