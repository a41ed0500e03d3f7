/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The few instructions that a rewriter adds, and copies of the ones that it
 * moves. The common ones are put together by hand: a general encoder would
 * cost more than all the rest of a translation.
 */
#ifndef X86_ENCODE_H
#define X86_ENCODE_H

#include "x86/insn.h"

/* One instruction. */
struct x86_code {
	uint8_t bytes[X86_LENGTH_MAX + 1];
	uint8_t length;
};

/* The opcode, with X86_WIDE for a 64-bit operand. */
#define X86_WIDE 0x10000
enum x86_op {
	OP_STORE = X86_WIDE | 0x89,
	OP_LOAD = X86_WIDE | 0x8b,
	OP_LOAD32 = 0x8b,
	OP_LEA = X86_WIDE | 0x8d,
	OP_LEA32 = 0x8d,
	OP_MOVZX8 = 0x0fb6,
	OP_MOVZX16 = 0x0fb7,
	/* These take an x86_extension in place of a register. */
	OP_ARITHMETIC = X86_WIDE | 0x81,
	OP_ARITHMETIC8 = X86_WIDE | 0x83,
	OP_POP = 0x8f,
	OP_SET = X86_WIDE | 0xc7,
	OP_SET32 = 0xc7,
	OP_UNARY = X86_WIDE | 0xf7,
	OP_INDIRECT = 0xff,
	OP_PTWRITE = X86_WIDE | 0x0fae, /* after the prefix f3 */
};

enum x86_extension {
	EXT_NONE = 0,
	EXT_ADD = 0,
	EXT_CALL = 2,
	EXT_NOT = 2,
	EXT_AND = 4,
	EXT_JUMP = 4,
	EXT_PTWRITE = 4,
	EXT_PUSH = 6,
};

enum x86_condition {
	CC_NOT_LESS = 0xd,
	CC_ALWAYS = 0x10,
	CC_CALL,
};

#define X86_CODE(...)                                                          \
	((struct x86_code){ { __VA_ARGS__ },                                   \
			    sizeof((uint8_t[]){ __VA_ARGS__ }) })

static inline bool x86_fits32(int64_t value)
{
	return value == (int32_t)value;
}

static inline struct x86_mem x86_indexed(enum x86_reg base, enum x86_reg index,
					 unsigned int scale, int64_t disp)
{
	return (struct x86_mem){ disp, base, index, scale, SEG_FLAT, false };
}

static inline struct x86_mem x86_at(enum x86_reg base, int64_t disp)
{
	return x86_indexed(base, NO_REG, 1, disp);
}

/* The displacement must fit in 32 bits. */
struct x86_code x86_op_mem(enum x86_op op, unsigned int reg,
			   struct x86_mem mem);
struct x86_code x86_op_reg(enum x86_op op, unsigned int reg, enum x86_reg rm);
/* For an instruction placed at @pc, with @address in its reach. */
struct x86_code x86_op_rip(enum x86_op op, unsigned int reg, uint64_t pc,
			   uint64_t address);
struct x86_code x86_with_immediate(struct x86_code code, int64_t value,
				   unsigned int size);
/* add or and of a register with a 32-bit constant. */
struct x86_code x86_arithmetic(enum x86_extension what, enum x86_reg reg,
			       int32_t value);
struct x86_code x86_load_constant(enum x86_reg reg, uint64_t value);
/* With a 32-bit displacement, which ends the instruction. */
struct x86_code x86_jump(unsigned int condition, uint64_t pc, uint64_t target);
struct x86_code x86_nop(unsigned int length);
#define X86_NOP_MAX 8

/* Sets a bit of @reg for each active lane; higher bits may be set too. */
struct x86_code x86_load_lane_mask(enum x86_reg reg,
				   const struct x86_insn *insn);
struct x86_code x86_store_vector(struct x86_mem mem, struct x86_vector vector);

/* A copy of @insn that works at @pc; length 0 if its operand is too far. */
struct x86_code x86_relocate(const struct x86_insn *insn, uint64_t pc);
/* A register that x86_rebase() can use: not r11, and none of @insn's. */
enum x86_reg x86_free_base(const struct x86_insn *insn);
/* A copy of a RIP-relative @insn that needs x86_next_pc() in @base. */
struct x86_code x86_rebase(const struct x86_insn *insn, enum x86_reg base);

#endif
