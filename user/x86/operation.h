/* SPDX-License-Identifier: GPL-2.0 */
/* The integer arithmetic of an instruction, as far as addresses are made of it. */
#ifndef X86_OPERATION_H
#define X86_OPERATION_H

#include "x86/insn.h"

enum x86_operator {
	OPERATOR_OTHER,
	OPERATOR_MOVE, /* of the first input, which may be extended */
	OPERATOR_ADD,
	OPERATOR_SUBTRACT,
	OPERATOR_MULTIPLY, /* also a shift left by a constant, and a negation */
	OPERATOR_ADDRESS, /* of the instruction's memory operand */
};

/* Beside enum x86_reg. */
enum x86_place {
	PLACE_MEMORY = NO_REG + 1,
	PLACE_CONSTANT,
};

struct x86_operation {
	uint8_t kind; /* enum x86_operator */
	uint8_t output;
	uint8_t inputs[2];
};

struct x86_operation x86_operation_of(const struct x86_insn *insn);

#endif
