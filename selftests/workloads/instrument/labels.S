/* SPDX-License-Identifier: GPL-2.0 */
/* Not PIE. Exits with 0 if a label is the same in a jump table and beside it. */
#include "instrument/function.h"

BEGIN(main)
	xor	%edi, %edi
	jmp	*.Ltable(, %rdi, 8)
1:	mov	.Ltable(, %rdi, 8), %rax
	cmp	.Lcopy(%rip), %rax
	setne	%al
	movzbl	%al, %eax
	ret
END(main)

	.section .rodata
	.balign	8
.Ltable:
	.quad	1b, 0
.Lcopy:
	.quad	1b

	.section .note.GNU-stack, "", @progbits
