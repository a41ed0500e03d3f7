/* SPDX-License-Identifier: GPL-2.0 */
/* Installs a signal handler without making an access. */

/* clang-format off */
#define SIGUSR1 10
#define SIGSEGV 11
#define SIGALRM 14
#define SA_RESTORER 0x04000000

/* The handler has no stack accesses to state: it ends in "sigreturn". */
.macro	handle signal, handler
	.pushsection .data
.Laction\@:
	.quad	\handler, SA_RESTORER, fail, 0
	.popsection
	mov	$\signal, %edi
	mov	$.Laction\@, %esi
	xor	%edx, %edx
	mov	$8, %r10d
	sys	__NR_rt_sigaction
	assert	%rax, 0
.endm

.macro	sigreturn
	add	$8, %rsp
	sys	__NR_rt_sigreturn
.endm
