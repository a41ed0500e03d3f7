/* SPDX-License-Identifier: GPL-2.0 */
/* Accesses that an instruction makes through the stack pointer. */
#include "expect.h"

	store	stack-8, 8
	push	$5
	store	stack-10, 2
	pushw	$6
	load	stack-10, 2
	pop	%ax
	load	stack-8, 8
	pop	%r11
	assert	%r11, 5
	store	stack-8, 8
	pushf
	load	stack-8, 8
	popf
	store	stack-8, 8
	push	%rsp
	load	stack-8, 8
	pop	%rsp
	assert	%rsp, stack

	load	data, 8
	store	stack-8, 8
	push	data
	load	stack-8, 8			/* addressed before rsp falls */
	store	stack-16, 8
	push	(%rsp)
	load	stack-16, 8			/* addressed after rsp rises */
	store	stack-8, 8
	pop	(%rsp)
	load	stack-8, 8
	store	data+8, 8
	pop	data+8(%rip)

	store	stack-8, 8
	call	1f
	jmp	2f
1:	load	stack-8, 8
	ret

2:	sub	$16, %rsp
	store	stack-24, 8
	call	1f
	assert	%rsp, stack
	jmp	2f
1:	load	stack-24, 8
	ret	$16

2:	mov	$99, %ebp
	store	stack-8, 8
	enter	$32, $0
	assert	%rsp, stack-40
	load	stack-8, 8
	leave
	assert	%rbp, 99
	exit	0
