/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A long run in which no address repeats, so that a sampled window has just
 * one place in the full trace.  Each step makes three loads and two stores.
 */
#include "expect.h"

#define STEPS 200000

	mov	$field, %ebx
1:	mov	(%rbx), %rax
	mov	%eax, 8(%rbx)
	add	12(%rbx), %ax
	lea	16(%rbx), %rsi
	lea	24(%rbx), %rdi
	movsb
#ifdef DAWDLE
	mov	$200, %ecx
2:	imul	%rax, %rax
	dec	%ecx
	jnz	2b
#endif
	add	$32, %rbx
	cmp	$field+32*STEPS, %rbx
	jne	1b
	exit	0

	.bss
field:	.skip	32*STEPS
