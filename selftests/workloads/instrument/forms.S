/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to form an address, and to branch, that compilers seldom use. */
#include "instrument/function.h"

BEGIN(forms)
	push	%rbx
	mov	(%rdi), %rax

	/* One register as base and index, and as index alone. */
	mov	%rdi, %rsi
	shr	%rsi
	add	8(%rsi,%rsi), %rax
	shr	$2, %rsi
	add	-8 + 32(,%rsi,8), %rax
#ifndef __PIE__
	/* An absolute address, and one that wraps at 32 bits. */
	add	numbers + 40, %rax
	mov	$0x80000000, %edx
	lea	(%rdi,%rdx), %rsi
	add	16(%esi,%edx), %rax
#endif
	/* The flags live across each of these. */
	stc
	adc	48(%rdi), %rax
	cmp	%rax, %rax
	cmovz	56(%rdi), %rbx
	lock xadd %rbx, 64(%rdi)

	/* Two places in one instruction. */
	pushq	72(%rdi)
	popq	-8(%rsp)
	push	%rbx
	popq	80(%rdi)
	lea	88(%rdi), %rsi
	movsq

	/* Strings of each kind, and an empty one. */
	push	%rdi
	lea	32(%rdi), %rsi
	mov	$5, %ecx
	rep movsb
	rep movsw
	mov	$2, %ecx
	rep stosl
	mov	$2, %ecx
	rep lodsq
	pop	%rdi

	/* Branches with only a short form, over code that grows past its reach. */
	mov	$3, %ecx
1:	jrcxz	2f
	.rept	20
	add	(%rdi,%rcx,8), %rax
	.endr
	loop	1b
2:	call	tail_caller
	pop	%rbx
	ret
END(forms)

/* It runs on into the next function. */
BEGIN(tail_caller)
	add	8(%rdi), %rax
END(tail_caller)

BEGIN(tail)
	add	16(%rdi), %rax
	ret
END(tail)

	.section .note.GNU-stack, "", @progbits
