/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every way to call and return under a fast timer, with rcx, r10, r11 and the
 * carry flag live throughout.  Writes its number of accesses, as timer.S does.
 */
#include "expect.h"
#include "handler.h"

#define MIN_SIGNALS 300
#define LOOP_ACCESSES 39
#define LOOP_STEPS 10
#define HANDLER_ACCESSES 3
#define SAVED_RIP 176 /* in a signal's frame */
/* More than the shadow of the stack can tell apart. */
#define LARGE_FRAME 2048

/* Adds one to each live register, and to rbx if the carry is still set. */
.macro	step
	lea	1(%rcx), %rcx
	lea	1(%r10), %r10
	lea	1(%r11), %r11
	adc	$0, %rbx
	stc
.endm

	handle	SIGALRM, on_alarm
	xor	%edi, %edi
	mov	$interval, %esi
	xor	%edx, %edx
	sys	__NR_setitimer

	xor	%ebx, %ebx
	xor	%ecx, %ecx
	xor	%r10d, %r10d
	xor	%r11d, %r11d
	xor	%r12d, %r12d			/* rounds */
	mov	$leaf, %r13d
	mov	$other_leaf, %r14d
1:	stc
	call	leaf				/* 2 with the return */
	call	idle				/* 2 */
	.byte	0x67				/* as a linker pads it */
	call	leaf				/* 2 */
	call	*%r13				/* 2 */
	call	steady_stub			/* 3 */
	call	changing_stub			/* 3 */
	call	*steady(%rip)			/* 3 */
	call	*changing(%rip)			/* 3 */
	cmp	%r13, %rdx			/* which leaf was that? */
	jne	fail
	stc
	call	tail_call			/* 2 */
	call	large_frame			/* 4 */
	call	skip_return			/* 4 */
	ud2
	call	unwind				/* 3 */
	call	2f				/* 1 */
2:	pop	%rax				/* 1 */
	assert	%rax, 2b
	push	$3f				/* 1 */
	ret					/* 1 */
3:	xchg	%r13, %r14
	mov	%r13, changing			/* 1 */
	add	$1, %r12
	imul	$LOOP_STEPS, %r12, %rax
	cmp	%rax, %rbx
	jne	fail
	cmp	%rbx, %rcx
	jne	fail
	cmp	%rbx, %r10
	jne	fail
	cmp	%rbx, %r11
	jne	fail
	assert	%rsp, stack
	cmpq	$MIN_SIGNALS, signals		/* 1 */
	jb	1b

	xor	%edi, %edi			/* SIG_BLOCK */
	mov	$every_signal, %esi
	xor	%edx, %edx
	mov	$8, %r10d
	sys	__NR_rt_sigprocmask
	imul	$HANDLER_ACCESSES, signals, %rax
	imul	$LOOP_ACCESSES, %r12
	lea	2(%r12,%rax), %rax		/* that load and this store */
	mov	%rax, data
	mov	$1, %edi
	mov	$data, %esi
	mov	$8, %edx
	sys	__NR_write
	exit	0

other_leaf:
	mov	$other_leaf, %edx
	step
	ret

tail_call:
	jmp	leaf

leaf:	mov	$leaf, %edx
	step
idle:	ret

steady_stub:
	jmp	*steady(%rip)

changing_stub:
	jmp	*changing(%rip)

behind_stub:
	step
	ret

large_frame:
	lea	8 - LARGE_FRAME(%rsp), %rsp
	call	leaf
	lea	LARGE_FRAME - 8(%rsp), %rsp
	ret

skip_return:
	addq	$2, (%rsp)
	stc
	ret

/* Drops a frame, as longjmp does. */
unwind:	call	1f
	ud2
1:	lea	8(%rsp), %rsp
	step
	ret

on_alarm:
	incq	signals
	mov	SAVED_RIP(%rsp), %rax
	cmp	$fail, %rax
	jb	fail
	cmp	$end, %rax
	jae	fail
	sigreturn
end:

	.data
interval:
	.quad	0, 500, 0, 500
every_signal:
	.quad	-1
signals:
	.quad	0
steady:
	.quad	behind_stub
changing:
	.quad	leaf
