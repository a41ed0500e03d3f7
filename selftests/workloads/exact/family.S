/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread, a forked child and a vforked one that runs this program again.
 * Only the order between them is open.
 */
#include "expect.h"

#define ROUNDS 5000
/* VM, FS, FILES, SIGHAND, THREAD and CHILD_CLEARTID */
#define THREAD_FLAGS 0x210f00

.macro	work slot
	mov	$ROUNDS, %ecx
1:	store	data+\slot*64, 8, ROUNDS
	mov	%rcx, data+\slot*64
	dec	%ecx
	jnz	1b
.endm

.macro	wait_for_child
	mov	$-1, %rdi
	xor	%esi, %esi
	xor	%edx, %edx
	xor	%r10d, %r10d
	sys	__NR_wait4
.endm

	/* Standard input is closed only in the program that was run again. */
	xor	%edi, %edi
	sys	__NR_close
	test	%eax, %eax
	jnz	after_exec

	mov	$THREAD_FLAGS, %edi
	mov	$stack-8192, %esi
	mov	$running, %r10d
	sys	__NR_clone
	test	%eax, %eax
	jz	thread
	sys	__NR_fork
	test	%eax, %eax
	jz	forked
	sys	__NR_vfork
	test	%eax, %eax
	jz	vforked

	work	0
	wait_for_child
	wait_for_child
1:	mov	$running, %edi
	xor	%esi, %esi			/* FUTEX_WAIT */
	mov	$1, %edx
	xor	%r10d, %r10d
	sys	__NR_futex
	test	%eax, %eax
	jz	1b
	exit	0

thread:	work	1
	xor	%edi, %edi
	sys	__NR_exit

forked:	work	2
	exit	0

vforked:
	work	3
	mov	$self, %edi
	mov	$argv, %esi
	xor	%edx, %edx
	sys	__NR_execve
	jmp	fail

after_exec:
	work	4
	exit	0

	.data
argv:	.quad	self, 0
running:
	.long	1
self:	.asciz	"/proc/self/exe"
