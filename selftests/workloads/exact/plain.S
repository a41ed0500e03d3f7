/* SPDX-License-Identifier: GPL-2.0 */
/* Loads and stores of every size, and instructions that do both. */
#include "expect.h"

	mov	$data, %ebx
	store	data+1, 1
	movb	$7, 1(%rbx)
	store	data+2, 2
	movw	$7, 2(%rbx)
	store	data+4, 4
	movl	$7, 4(%rbx)
	store	data+8, 8
	movq	$7, 8(%rbx)
	load	data+1, 1
	mov	1(%rbx), %ah
	load	data+2, 2
	movzwl	2(%rbx), %eax
	load	data+4, 4
	movslq	4(%rbx), %rax
	assert	%rax, 7
	load	data+61, 8			/* across a cache line */
	mov	61(%rbx), %rax
	load	data+16, 16
	movaps	16(%rbx), %xmm0
	store	data+33, 16
	movups	%xmm0, 33(%rbx)
	load	data+16, 4
	addss	16(%rbx), %xmm0
	store	data+16, 8
	movhps	%xmm0, 16(%rbx)
	load	data+64, 10
	fldt	64(%rbx)
	store	data+80, 8
	fstpl	80(%rbx)

	load	data+8, 8
	cmpq	$7, 8(%rbx)
	load	data+8, 8			/* loads though it does not move */
	cmovne	8(%rbx), %rax
	store	data+96, 1
	sete	96(%rbx)
	load	data+96, 1
	testb	$1, 96(%rbx)
	jz	fail

	modify	data+8, 8
	addq	$1, 8(%rbx)
	modify	data+4, 4
	lock incl 4(%rbx)
	modify	data+2, 2
	notw	2(%rbx)
	modify	data+1, 1
	shlb	1(%rbx)
	modify	data+8, 8
	xchg	%rax, 8(%rbx)
	assert	%rax, 8
	modify	data+128, 8
	lock xadd %rax, 128(%rbx)
	modify	data+128, 8			/* a failed one writes back too */
	lock cmpxchg %rdx, 128(%rbx)
	je	fail
	modify	data+144, 16
	lock cmpxchg16b 144(%rbx)

	/* Longer than one window, so that windows must join up. */
	xor	%ecx, %ecx
1:	store	data, 1, 70000
	movb	%cl, (%rbx)
	inc	%ecx
	cmp	$70000, %ecx
	jne	1b
	exit	0
