/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that start with a loop, which gets padding in some of the copies,
 * and whose call has no landing pad. Exits with 0 if unwinding passes them all.
 */
#include "instrument/function.h"

.macro	looping name, callee
BEGIN(\name)
	.cfi_startproc
	.cfi_personality 0x9b, personality
	.cfi_lsda 0x1b, .Lhandlers\@
1:	.rept	7
	mov	(%rdi), %eax
	.endr
	test	%eax, %eax
	jnz	1b
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	\callee
2:	ud2
	.cfi_endproc
END(\name)
	.section .gcc_except_table, "a"
.Lhandlers\@:
	.byte	0xff, 0xff, 1, 4
	.byte	0, 2b - 1b, 0, 0
.endm

	looping	first, second
	looping	second, third
	looping	third, leave

BEGIN(leave)
	.cfi_startproc
	push	%rax
	.cfi_adjust_cfa_offset 8
	call	pthread_exit@PLT
	.cfi_endproc
END(leave)

BEGIN(main)
	.cfi_startproc
	lea	zero(%rip), %rdi
	jmp	first
	.cfi_endproc
END(main)

	.data
personality:
	.quad	__gcc_personality_v0
zero:	.long	0

	.section .note.GNU-stack, "", @progbits
