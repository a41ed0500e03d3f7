// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>

#include "x86/operation.h"

/* NO_REG for all but the 32-bit and 64-bit general registers. */
static uint8_t place_of(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return PLACE_MEMORY;
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return PLACE_CONSTANT;
	class = ZydisRegisterGetClass(operand->reg.value);
	if (class != ZYDIS_REGCLASS_GPR32 && class != ZYDIS_REGCLASS_GPR64)
		return NO_REG;
	return ZydisRegisterGetId(operand->reg.value);
}

static struct x86_operation make(enum x86_operator what, uint8_t output,
				 uint8_t first, uint8_t second)
{
	if (output == NO_REG || first == NO_REG || second == NO_REG)
		what = OPERATOR_OTHER;
	return (struct x86_operation){ what, output, { first, second } };
}

static struct x86_operation describe(const ZydisDecodedInstruction *info,
				     uint8_t a, uint8_t b)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVZX:
	case ZYDIS_MNEMONIC_CDQE:
		return make(OPERATOR_MOVE, a, b, PLACE_CONSTANT);
	case ZYDIS_MNEMONIC_XOR:
		return make(a == b ? OPERATOR_MOVE : OPERATOR_OTHER, a,
			    PLACE_CONSTANT, PLACE_CONSTANT);
	case ZYDIS_MNEMONIC_ADD:
		return make(OPERATOR_ADD, a, a, b);
	case ZYDIS_MNEMONIC_SUB:
		return make(OPERATOR_SUBTRACT, a, a, b);
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return make(OPERATOR_ADD, a, a, PLACE_CONSTANT);
	case ZYDIS_MNEMONIC_NEG:
		return make(OPERATOR_MULTIPLY, a, a, PLACE_CONSTANT);
	case ZYDIS_MNEMONIC_SHL:
		return make(OPERATOR_MULTIPLY, a, a, b);
	case ZYDIS_MNEMONIC_IMUL:
		if (info->operand_count_visible == 1)
			break;
		return make(OPERATOR_MULTIPLY, a, b,
			    info->operand_count_visible == 2 ? a :
							       PLACE_CONSTANT);
	case ZYDIS_MNEMONIC_LEA:
		return make(OPERATOR_ADDRESS, a, b, PLACE_CONSTANT);
	default:
		break;
	}
	return make(OPERATOR_OTHER, NO_REG, NO_REG, NO_REG);
}

struct x86_operation x86_operation_of(const struct x86_insn *insn)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction info;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	if (insn->flow != FLOW_NEXT ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(
		    &decoder, insn->bytes, insn->length, &info, operands)) ||
	    info.operand_count < 2)
		return make(OPERATOR_OTHER, NO_REG, NO_REG, NO_REG);
	return describe(&info, place_of(&operands[0]), place_of(&operands[1]));
}
