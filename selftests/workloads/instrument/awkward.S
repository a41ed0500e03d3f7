/* SPDX-License-Identifier: GPL-2.0 */
/* Code that must be left alone, in whole or in part. Exits with 0 if it works. */
#include "instrument/function.h"

#define EXPECT(function, value)                                                \
	lea numbers(%rip), %rdi; lea function(%rip), %rax; call *%rax;         \
	cmp $value, %eax; jne fail

BEGIN(main)
	push	%rbx
	EXPECT(retpoline, 1)
	EXPECT(holds_data, 0x060606)
	EXPECT(reads_itself, 0x90909090)
	EXPECT(entered_twice, 1)
	EXPECT(undescribed, 3)
	EXPECT(label_offsets, 3)
	EXPECT(skips_prefix, 5)
	EXPECT(copies, 1)
	EXPECT(lookalike, 1)
	xor	%eax, %eax
	pop	%rbx
	ret
fail:	mov	$1, %eax
	pop	%rbx
	ret
END(main)

BEGIN(retpoline)
	lea	entered_twice(%rip), %rax
	call	1f
	ud2
1:	mov	%rax, (%rsp)
	ret
END(retpoline)

BEGIN(holds_data)
	mov	1f(%rip), %eax
	ret
1:	.long	0x060606
END(holds_data)

/* Its data passes for instructions. */
BEGIN(reads_itself)
	mov	1f(%rip), %eax
	ret
1:	.long	0x90909090
END(reads_itself)

/* A jump at its start would cover the place where undescribed comes in. */
BEGIN(entered_twice)
	mov	(%rdi), %eax
.Lsecond_entry:
	xchg	%eax, %edx
	xchg	%eax, %edx
	ret
END(entered_twice)

undescribed:
	mov	8(%rdi), %eax
	jmp	.Lsecond_entry

BEGIN(label_offsets)
	lea	1f(%rip), %rax
	movzbl	.Loffsets + 1(%rip), %edx
	add	%rdx, %rax
	jmp	*%rax
1:	mov	4(%rdi), %eax
	ret
2:	mov	8(%rdi), %eax
	ret
END(label_offsets)
	.section .rodata
.Loffsets:
	.byte	0, 2b - 1b

BEGIN(skips_prefix)
	mov	$1, %eax
	jmp	1f + 1
1:	lock add %eax, 12(%rdi)
	mov	12(%rdi), %eax
	ret
END(skips_prefix)

BEGIN(copies)
	lea	3(%rdi), %rsi
	add	$19, %rdi
	mov	$4, %ecx
	std
	rep movsb
	cld
	mov	1(%rdi), %eax
	ret
END(copies)

/* Numbers that would pass for entries follow its table, and are read as data. */
BEGIN(lookalike)
	lea	.Ltable(%rip), %rdx
	movslq	(%rdx), %rax
	add	%rdx, %rax
	jmp	*%rax
1:	mov	.Lnumber(%rip), %eax
	cmp	.Lsame_number(%rip), %eax
	sete	%al
	movzbl	%al, %eax
	ret
END(lookalike)
	.section .rodata
.Ltable:
	.long	1b - .Ltable
.Lnumber:
	.long	1b - .Ltable
	.long	0
.Lsame_number:
	.long	1b - .Ltable

	.data
numbers:
	.long	1, 2, 3, 4, 0

	.section .note.GNU-stack, "", @progbits
