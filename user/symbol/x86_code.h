/* SPDX-License-Identifier: GPL-2.0 */
/* A function's instructions, cut down to what they do to addresses. */
#ifndef SYMBOL_X86_CODE_H
#define SYMBOL_X86_CODE_H

#include <elfutils/libdw.h>

#include "symbol/binary.h"

/* Registers have DWARF's numbers. */
#define NR_REGISTERS 16
#define REGISTER_RAX 0
#define REGISTER_RSP 7
#define REGISTER_NONE NR_REGISTERS

/* base + index * scale + constant */
struct sum {
	uint8_t base;
	uint8_t index;
	bool is_address; /* it comes from a memory operand */
	int64_t scale;
	int64_t constant;
};

enum effect {
	EFFECT_OTHER,
	EFFECT_NOP,
	EFFECT_STORE, /* the "result" is stored, whole, at the sum */
	EFFECT_SUM, /* the result is the sum */
	EFFECT_LOAD, /* it is the eight bytes at the sum */
	EFFECT_ADD_LOAD, /* those are added to it */
	EFFECT_CHOOSE, /* it stays, or becomes the sum */
	EFFECT_CALL,
};

struct op {
	uint64_t pc;
	uint64_t target; /* of a direct jump or call, or 0 */
	struct sum sum;
	uint16_t written; /* a bit for each register */
	uint16_t size; /* of its access at the sum; 0 if it makes none */
	uint8_t kinds; /* of that access: a bit for each enum mst_kind */
	uint8_t effect;
	uint8_t result; /* a register */
	bool is_narrow; /* the result has 32 bits, and so is no pointer */
	bool runs_on;
};

/* In order of address. The caller frees @ops. */
size_t x86_code_read(const struct binary *binary, Dwarf_Die *function,
		     struct op **ops);

#endif
