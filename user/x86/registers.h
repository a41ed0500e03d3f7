/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions as code blocks describe them: their registers, and their exits. */
#ifndef X86_REGISTERS_H
#define X86_REGISTERS_H

#include <memsamp/model.h>

#include "x86/insn.h"

/* The DWARF numbers that the x86-64 ABI gives to what is not general. */
enum x86_dwarf {
	DWARF_XMM0 = 17,
	DWARF_ST0 = 33, /* stands for the whole x87 stack */
	DWARF_MM0 = 41,
	DWARF_FLAGS = 49,
	DWARF_XMM16 = 67,
	DWARF_K0 = 118,
};

/*
 * All but nr_sites, which is 0. The sets describe the flow of values:
 * - A register that is written in part, or only sometimes, is also used.
 * - An idiom such as "xor %eax, %eax" uses nothing.
 * - The status flags are one register, which any write replaces.
 * - A pointer or count that the instruction steps by itself, as push, ret and
 *   movs do, is not defined: it still derives from whatever it did before.
 */
struct mst_instruction x86_instruction_of(const struct x86_insn *insn);

#define X86_SUCCESSORS_MAX 2

/* Sets the ending and the successors of a @block that has its ip and offset. */
void x86_end_block(struct mst_code_block *block, const struct x86_insn *last,
		   uint64_t successors[X86_SUCCESSORS_MAX]);

#endif
