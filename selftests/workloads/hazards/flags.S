/* SPDX-License-Identifier: GPL-2.0 */
/* Live flags and a full red zone, across every kind of branch. */

#define STEPS 20000

	.text
/* Sums whose carries cross calls, returns and jumps. */
carry_chain:
	mov	$STEPS, %ecx
	movabs	$0x9e3779b97f4a7c15, %r11
	push	%r11
	lea	add_word(%rip), %r10
	lea	2f(%rip), %r9
	xor	%edx, %edx
	xor	%eax, %eax
1:	adc	(%rsp), %rax
	call	add_word
	adc	%rax, %r11
	call	*%r10
	jmp	3f
3:	adc	%r11, %rax
	jmp	*%r9
2:	seto	%sil
	sets	%dil
	lea	(%rsi,%rdi,2), %esi
	movzbl	%sil, %esi
	lea	(%rax,%rsi), %rax
	loop	1b
	pop	%r11
	add	%rdx, %rax
	ret

add_word:
	adc	8(%rsp), %rdx
	ret

/* Keeps 128 bytes below the stack pointer while it branches. */
red_zone:
	mov	$-16, %rcx
1:	mov	%rcx, (%rsp,%rcx,8)
	inc	%rcx
	jnz	1b
	lea	2f(%rip), %r11
	mov	$STEPS, %edx
1:	mov	$-16, %rcx
3:	jmp	*%r11
2:	imul	(%rsp,%rcx,8), %rax
	add	%rdx, %rax
	inc	%rcx
	jnz	3b
	sub	$16, %edx
	jnz	1b
	ret

	.globl	workload_round
	.type	workload_round, @function
workload_round:
	call	carry_chain
	jmp	red_zone

	.type	carry_chain, @function
	.size	carry_chain, add_word - carry_chain
	.section .note.GNU-stack, "", @progbits
