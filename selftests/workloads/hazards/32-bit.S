/* SPDX-License-Identifier: GPL-2.0 */
/* A 32-bit program that works a little and exits with 32. */
	.globl	_start
_start:	mov	$10000000, %ecx
1:	push	%ecx
	pop	%ecx
	loop	1b
	mov	$1, %eax			/* exit */
	mov	$32, %ebx
	int	$0x80

	.section .note.GNU-stack, "", @progbits
