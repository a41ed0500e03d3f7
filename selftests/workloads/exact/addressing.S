/* SPDX-License-Identifier: GPL-2.0 */
/* Every way of forming an address. */
#include <asm/prctl.h>
#include "expect.h"

	load	data+8, 4
	mov	data+8(%rip), %eax
	store	data+8, 4			/* an immediate follows the offset */
	movl	$3, data+8(%rip)
	load	data+8, 8
	movabs	data+8, %rax
	assert	%rax, 3
	mov	$5, %edx
	load	data+40, 8
	mov	data(,%rdx,8), %rax
	mov	$data+64, %r13d
	mov	$-3, %r12
	load	data+51, 2
	mov	-1(%r13,%r12,4), %ax

	/* 32-bit addresses ignore the high halves, and wrap. */
	movabs	$0x1234567800000000+data, %rbx
	load	data+4, 4
	mov	4(%ebx), %eax
	mov	$0xfffffff0, %edx
	store	data+16, 4
	mov	%eax, 32(%ebx,%edx)
	load	data+8, 4
	mov	data+8(%eip), %eax

	mov	$data, %ebx
	mov	$0x12f0, %eax			/* only al counts, unsigned */
	load	data+0xf0, 1
	xlat

	/* A bit number in a register reaches beyond the operand. */
	mov	$data+1024, %ebx
	mov	$200, %eax
	load	data+1024+24, 8
	bt	%rax, (%rbx)
	modify	data+1024+24, 4
	bts	%eax, (%rbx)
	mov	$-33, %eax
	modify	data+1024-8, 4
	btc	%eax, (%rbx)
	modify	data+1024-6, 2
	btr	%ax, (%rbx)
	load	data+1024, 4			/* an immediate one does not */
	btl	$200, (%rbx)

	mov	$ARCH_SET_FS, %edi
	mov	$data+4096, %esi
	sys	__NR_arch_prctl
	store	data+4096+40, 8
	movq	$9, %fs:40
	mov	$-16, %rdx
	modify	data+4096-16, 4
	incl	%fs:(%rdx)
	load	data+4096+40, 8
	mov	%fs:72(,%rdx,2), %rax
	assert	%rax, 9

	mov	$ARCH_SET_FS, %edi		/* the base may move */
	mov	$data+8192, %esi
	sys	__NR_arch_prctl
	load	data+8192+40, 8
	mov	%fs:40, %rax
	assert	%rax, 0
	exit	0
