/* SPDX-License-Identifier: GPL-2.0 */
/* What a rewriter or a stepper needs to know of one x86-64 instruction. */
#ifndef X86_INSN_H
#define X86_INSN_H

#include <stddef.h>

#include "x86/access.h"

#define X86_LENGTH_MAX 15
#define X86_ACCESSES_MAX 2
#define X86_SYSCALL_LENGTH 2
/* CF, PF, AF, ZF, SF and OF, as in RFLAGS. */
#define X86_STATUS_FLAGS 0x8d5

enum x86_flow {
	FLOW_NEXT,
	FLOW_TRAP, /* ud2, hlt, int3: what follows need not be code */
	FLOW_BRANCH,
	FLOW_LOOP, /* loop and jrcxz, which have only an 8-bit reach */
	FLOW_JUMP,
	FLOW_JUMP_INDIRECT,
	FLOW_CALL,
	FLOW_CALL_INDIRECT,
	FLOW_RETURN,
	FLOW_SYSCALL,
	FLOW_UNSUPPORTED, /* undecodable, far, transactional or using GS */
};

enum x86_vector_kind {
	VECTOR_MMX,
	VECTOR_SSE,
	VECTOR_AVX,
	VECTOR_OPMASK,
};

struct x86_vector {
	uint8_t kind; /* enum x86_vector_kind */
	uint8_t number;
	uint8_t bytes;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by topic */
struct x86_insn {
	uint64_t pc;
	uint8_t bytes[X86_LENGTH_MAX];
	uint8_t length;

	uint64_t target; /* of a direct transfer */
	uint8_t target_reg; /* of an indirect one; NO_REG if through operand */
	uint8_t flow; /* enum x86_flow */
	uint8_t condition; /* of a branch: its opcode's low four bits */
	uint16_t popped; /* the operand of ret */

	/* The explicit memory operand, accessed or not. */
	struct x86_mem operand;
	bool rip_relative;
	uint8_t modrm_offset;
	bool extends_base; /* REX.B or its VEX and EVEX forms */
	bool extends_index;
	uint8_t lea_reg; /* what a 64-bit lea sets, or NO_REG */
	bool is_nop;
	bool never_faults; /* known only of simple arithmetic */
	bool moves_immediate;
	int64_t immediate;

	uint16_t regs_used; /* REG_BIT()s, read or written */
	uint16_t regs_written;
	uint16_t regs_replaced; /* whole, and whatever their values were */
	uint16_t flags_read;
	uint16_t flags_written; /* whatever the operands are */

	/* Loads come before stores. */
	struct x86_access accesses[X86_ACCESSES_MAX];
	uint8_t nr_accesses;
	struct x86_vector mask; /* for an access with lanes */
	struct x86_vector index; /* for a gather or scatter */
};

/* Bytes that are no instruction give FLOW_UNSUPPORTED and a length of 1. */
void x86_decode(struct x86_insn *insn, uint64_t pc, const void *code,
		size_t size);

static inline uint64_t x86_next_pc(const struct x86_insn *insn)
{
	return insn->pc + insn->length;
}

#endif
