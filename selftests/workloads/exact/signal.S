/* SPDX-License-Identifier: GPL-2.0 */
/* Handlers are traced, and an access that faults counts once, when it works. */
#include "expect.h"
#include "handler.h"

.macro	protect protection
	mov	$data+4096, %edi
	mov	$4096, %esi
	mov	$\protection, %edx
	sys	__NR_mprotect
.endm

	handle	SIGUSR1, on_usr1
	handle	SIGSEGV, on_segv
	store	data, 8
	mov	%rax, data
	sys	__NR_getpid
	mov	%eax, %edi
	mov	$SIGUSR1, %esi
	sys	__NR_kill
	jmp	1f

on_usr1:
	modify	data+8, 8
	incq	data+8
	sigreturn

1:	protect	0
	load	data+8, 8
	mov	data+8, %rbx
	jmp	1f

on_segv:
	store	data+16, 8
	mov	%rdi, data+16
	protect	3
	sigreturn

1:	store	data+4096, 8
	mov	%rbx, data+4096
	load	data+16, 8
	add	data+16, %rbx
	assert	%rbx, 1+SIGSEGV
	exit	0
