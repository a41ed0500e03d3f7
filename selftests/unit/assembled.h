/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions from the assembler, which need not run on this machine. */
#ifndef UNIT_ASSEMBLED_H
#define UNIT_ASSEMBLED_H

#include "x86/insn.h"

#define ASSEMBLED_PC UINT64_C(0x7f0000001000)

/* The nop takes the line number, which the assembler cannot give to data. */
#define ASSEMBLE(text)                                                         \
	({                                                                     \
		const uint8_t *code;                                           \
		struct x86_insn decoded;                                       \
		asm("nop\n.pushsection .rodata\n"                              \
		    "1: " text "\n.zero 15\n"                                  \
		    ".popsection\n"                                            \
		    "lea 1b(%%rip), %0"                                        \
		    : "=r"(code));                                             \
		x86_decode(&decoded, ASSEMBLED_PC, code, X86_LENGTH_MAX);      \
		decoded;                                                       \
	})

#endif
