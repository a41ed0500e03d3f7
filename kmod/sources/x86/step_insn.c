// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "step_insn.h"
#include "step_vectors.h"

static void copy_registers(u64 *out, const struct pt_regs *regs)
{
	const u64 values[] = {
		regs->ax,  regs->cx,  regs->dx,	 regs->bx,
		regs->sp,  regs->bp,  regs->si,	 regs->di,
		regs->r8,  regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15,
	};

	memcpy(out, values, sizeof(values));
}

/* Returns how many bytes there are: the next page need not be mapped. */
static size_t read_code(u8 *code, unsigned long ip)
{
	const u8 __user *from = (const u8 __user *)ip;
	size_t size = MEMSAMP_STEP_CODE_SIZE;
	size_t first = min_t(size_t, size, PAGE_SIZE - offset_in_page(ip));

	memset(code, 0, size);
	if (copy_from_user_nmi(code, from, first))
		return 0;
	if (first < size &&
	    copy_from_user_nmi(code + first, from + first, size - first))
		return first;
	return size;
}

static bool is_prefix(u8 byte)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x40 ... 0x4f:
	case 0x64 ... 0x67:
	case 0xf0:
	case 0xf2:
	case 0xf3:
		return true;
	default:
		return false;
	}
}

/*
 * Three kinds of instruction end a window. Some show or change the trap flag.
 * Some may be emulated by the kernel, which raises no trap, so that the next
 * would run unchecked. And some change a segment's base, or delay the trap.
 */
static bool is_safe_escaped(const u8 *opcode, bool repeated)
{
	switch (opcode[0]) {
	case 0x00 ... 0x01: /* UMIP's instructions, rdtscp, enclu... */
	case 0x07: /* sysret */
	case 0x30 ... 0x35: /* rdtsc, rdpmc, MSRs, sysexit */
	case 0xa1 ... 0xa2: /* pop fs, cpuid */
	case 0xa9: /* pop gs */
	case 0xb2: /* lss */
	case 0xb4 ... 0xb5: /* lfs, lgs */
		return false;
	case 0xae: /* with F3: ptwrite, wrfsbase, wrgsbase... */
		return !repeated;
	default:
		return true;
	}
}

static bool is_safe(const u8 *opcode, bool repeated)
{
	switch (opcode[0]) {
	case 0x0f:
		return is_safe_escaped(opcode + 1, repeated);
	case 0x6c ... 0x6f: /* ins, outs */
	case 0x8e: /* mov to a segment register */
	case 0x9c ... 0x9d: /* pushf, popf */
	case 0xca ... 0xcf: /* far returns, int3, int, iret */
	case 0xd5: /* REX2, which could hide any of these */
	case 0xe4 ... 0xe7: /* in, out */
	case 0xec ... 0xef:
	case 0xf1: /* int1 */
	case 0xf4: /* hlt */
	case 0xfa ... 0xfb: /* cli, sti */
		return false;
	case 0xc7: /* xbegin: a trap would abort the transaction */
		return opcode[1] != 0xf8;
	default:
		return true;
	}
}

static bool is_system_call(const u8 *opcode)
{
	return (opcode[0] == 0x0f &&
		(opcode[1] == 0x05 || opcode[1] == 0x34)) ||
	       (opcode[0] == 0xcd && opcode[1] == 0x80);
}

bool memsamp_step_capture(struct step_state *state, struct pt_regs *regs,
			  enum memsamp_end *end)
{
	struct memsamp_step *step = &state->step;
	size_t size = read_code(step->code, regs->ip);
	const u8 *opcode = step->code;
	bool repeated = false;

	step->flags = size;
	for (; size && is_prefix(*opcode); size--)
		repeated |= *opcode++ == 0xf3;
	*end = MEMSAMP_END_INSTRUCTION;
	/* Two bytes tell every case apart. */
	if (size < 2)
		return false;
	if (is_system_call(opcode)) {
		*end = MEMSAMP_END_SYSCALL;
		return false;
	}
	if (!is_safe(opcode, repeated))
		return false;

	step->ip = regs->ip;
	copy_registers(step->regs, regs);
	if (memsamp_step_read_vectors(&state->vectors, opcode, size))
		step->flags |= MEMSAMP_STEP_VECTORS;
	return true;
}
