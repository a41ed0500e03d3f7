/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Macros for freestanding programs that state their own accesses.
 *
 * "load" and "store" stand before the instruction that they describe and add
 * rows of (ip, address, size, kind) to the .expect section, which is never
 * loaded.  The programs are static and bring their own stack, so the linker
 * knows every address.
 */
#include <asm/unistd.h>

/* clang-format off */
#define ANY_SIZE 0

.macro	access kind, address, size
.Lip\@:
	.pushsection .expect, "", @progbits
	.quad	.Lip\@, \address, \size, \kind
	.popsection
.endm

/* @count elements, each @step bytes after the last */
.macro	elements kind, address, size, count, step
	.set	.Loffset, 0
	.rept	\count
	access	\kind, (\address + .Loffset), \size
	.set	.Loffset, .Loffset + \step
	.endr
.endm

.macro	load address, size, count=1, step=0
	elements 0, (\address), \size, \count, (\step)
.endm

.macro	store address, size, count=1, step=0
	elements 1, (\address), \size, \count, (\step)
.endm

.macro	modify address, size
	load	(\address), \size
	store	(\address), \size
.endm

.macro	sys name
	mov	$\name, %eax
	syscall
.endm

/* Fails the program unless @register holds @value. */
.macro	assert register, value
	cmp	$\value, \register
	jne	fail
.endm

.macro	exit status
	mov	$\status, %edi
	sys	__NR_exit_group
.endm

	.section .note.GNU-stack, "", @progbits

	.bss
	.balign	4096
data:	.skip	16384
	.skip	16384
stack:

	.text
fail:	exit	1

	.globl	_start
_start:	mov	$stack, %esp
