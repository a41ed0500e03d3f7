/* SPDX-License-Identifier: GPL-2.0 */
/* Each register as base, index and data: a translator borrows some of them. */
#include "expect.h"

	.irp	reg, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	mov	$data, %\reg
	store	data+8, 8
	mov	%\reg, 8(%\reg)
	modify	data+8, 8
	add	%\reg, 8(%\reg)
	load	data+8, 8
	mov	8(%\reg), %\reg
	sub	$data, %\reg
	assert	%\reg, data
	mov	$3, %\reg
	store	data+24, 8
	mov	%\reg, data(,%\reg,8)
	modify	data+24, 8
	xchg	%\reg, data+15(%\reg,%\reg,2)
	load	data+24, 8
	add	data+24(%rip), %\reg
	assert	%\reg, 6
	.endr

	mov	$data, %r10d
	mov	$4, %r11d
	mov	$77, %ecx
	store	data+32, 8
	mov	%rcx, (%r10,%r11,8)
	load	data+32, 8
	mov	(%r10,%r11,8), %r11
	xchg	%r10, %rcx
	store	data+77, 1
	mov	%r11b, (%rcx,%r10)
	load	data+77, 1
	movzbl	(%r11,%rcx), %r10d
	assert	%r10, 77
	assert	%r11, 77
	assert	%rcx, data

	/* The kernel returns the next ip in rcx. */
	sys	__NR_getpid
1:	assert	%rcx, 1b
	exit	0
