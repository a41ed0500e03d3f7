/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loops that leave few places for a test of the budget.  Each is a function of
 * its own, and makes the same number of accesses.
 */
#include "expect.h"

#define ACCESSES 200000

.macro	function name
	.type	\name, @function
\name:	mov	$ACCESSES, %ecx
.endm

.macro	end name
	.size	\name, . - \name
.endm

function flags_always_live
1:	adc	data, %rax
	dec	%ecx
	jnz	1b
end flags_always_live

function dead_at_the_end
1:	mov	data, %rax
	jmp	2f
2:	sub	$1, %ecx
	jnz	1b
end dead_at_the_end

function dead_on_both_ways
1:	mov	data, %rax
	jc	2f
	add	$1, %rdx
	jmp	3f
2:	add	$2, %rdx
3:	loop	1b
end dead_on_both_ways

function dead_on_the_other_way
	clc
1:	mov	data, %rax
	jnc	2f
	add	$1, %rdx
2:	loop	1b
end dead_on_the_other_way

function two_jumps_back
	jmp	3f
1:	mov	data, %rax
	dec	%ecx
	jz	4f
	jmp	3f
	.skip	100, 0xcc
2:	jmp	1b
	.skip	100, 0xcc
3:	jmp	2b
4:
end two_jumps_back

function longer_than_a_run
1:	mov	data, %rax
	.rept	300
	lea	1(%rdx), %edx
	.endr
	dec	%ecx
	jnz	1b
end longer_than_a_run

	exit	0
