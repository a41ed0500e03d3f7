/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop under a fast timer.  Writes to stdout, as one 64-bit number, how many
 * accesses it made, which depends on how many signals came.
 */
#include "expect.h"
#include "handler.h"

#define MIN_SIGNALS 200
#define LOOP_ACCESSES 11
#define HANDLER_ACCESSES 2

	handle	SIGALRM, on_alarm
	xor	%edi, %edi
	mov	$interval, %esi
	xor	%edx, %edx
	sys	__NR_setitimer

	xor	%r11d, %r11d
1:	call	leaf				/* 2 with the return */
	mov	$data, %esi
	mov	$data+64, %edi
	mov	$3, %ecx
	rep movsq				/* 6 */
	addq	$1, data+128			/* 2 */
	add	$LOOP_ACCESSES, %r11
	cmpq	$MIN_SIGNALS, signals		/* 1 */
	jb	1b
	mov	%r11, %rbx

	xor	%edi, %edi			/* SIG_BLOCK */
	mov	$every_signal, %esi
	xor	%edx, %edx
	mov	$8, %r10d
	sys	__NR_rt_sigprocmask
	imul	$HANDLER_ACCESSES, signals, %rax
	lea	2(%rbx,%rax), %rax		/* that load and this store */
	mov	%rax, data
	mov	$1, %edi
	mov	$data, %esi
	mov	$8, %edx
	sys	__NR_write
	exit	0

leaf:	ret

on_alarm:
	incq	signals
	sigreturn

	.data
interval:
	.quad	0, 500, 0, 500
every_signal:
	.quad	-1
signals:
	.quad	0
