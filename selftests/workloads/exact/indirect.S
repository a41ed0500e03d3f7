/* SPDX-License-Identifier: GPL-2.0 */
/* Calls and jumps through registers and through memory. */
#include "expect.h"

/* Calls a function of its own whose address is kept at @slot. */
.macro	call_through operand, slot, top=stack
	store	\slot, 8
	movq	$1f, \slot
	load	\slot, 8
	store	\top-8, 8
	call	*\operand
	jmp	2f
1:	load	\top-8, 8
	ret
2:
.endm

	call_through data(%rip), data
	mov	$data, %r11d
	mov	$2, %r10d
	call_through "(%r11,%r10,8)", data+16
	mov	$data, %ecx
	call_through 24(%rcx), data+24
	call_through -8(%rsp), stack-8		/* overwritten by the call */
	sub	$8, %rsp
	call_through (%rsp), stack-8, stack-8
	add	$8, %rsp

	mov	$1f, %r11d
	store	stack-8, 8
	call	*%r11
	jmp	2f
1:	load	stack-8, 8
	ret

2:	store	data, 8
	movq	$1f, data
	load	data, 8
	jmp	*(%rcx)
	jmp	fail
1:	mov	$1f, %ecx
	jmp	*%rcx
	jmp	fail

1:	mov	$3, %ecx
1:	load	data+3, 1, 3, -1
	mov	data(%rcx), %al
	loop	1b
	jrcxz	1f
	jmp	fail
1:	exit	0
