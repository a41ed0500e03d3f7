/* SPDX-License-Identifier: GPL-2.0 */
/* String instructions: every element is an access. */
#include "expect.h"

#define FROM (data+1024)
#define TO (data+8192)

.macro	operands count
	mov	$FROM, %esi
	mov	$TO, %edi
	mov	$\count, %ecx
.endm

/* @second is what happens to the element at rdi: load or store. */
.macro	pairs second, size, count, step
	.set	.Lpair, 0
	.rept	\count
	load	FROM+.Lpair, \size
	\second	TO+.Lpair, \size
	.set	.Lpair, .Lpair + \step
	.endr
.endm

	operands 9
	pairs	store, 8, 1, 8
	movsq
	load	FROM+8, 2
	lodsw
	store	TO+8, 4
	stosl
	assert	%rcx, 9

	operands 3000
	pairs	store, 1, 3000, 1
	rep movsb
	assert	%rdi, TO+3000
	operands 5
	store	TO, 8, 5, 8
	rep stosq
	operands 3
	load	FROM, 4, 3, 4
	rep lodsl

	operands 0
	rep movsb
	rep stosq
	repe cmpsb
	repne scasb
	assert	%rdi, TO

	std
	operands 7
	pairs	store, 4, 7, -4
	rep movsl
	assert	%rsi, FROM-28
	operands 4
	store	TO, 2, 4, -2
	rep stosw
	cld

	/* Comparisons end at the byte that differs, or when rcx runs out. */
	store	TO+5, 1
	movb	$1, TO+5
	operands 100
	pairs	load, 1, 6, 1
	repe cmpsb
	je	fail
	assert	%rcx, 94
	operands 3
	pairs	load, 1, 3, 1
	repe cmpsb
	jne	fail
	operands -1
	mov	$1, %eax
	load	TO, 1, 6, 1
	repne scasb
	jne	fail
	std
	load	TO+6, 1, 2, -1
	repne scasb
	cld

	operands 2				/* counts in ecx alone */
	bts	$40, %rcx
	bts	$40, %rdi
	store	TO, 1, 2, 1
	addr32 rep stosb
	exit	0
