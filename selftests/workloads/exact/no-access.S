/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions that name memory without reading or writing it. */
#include "expect.h"

	mov	$data, %ebx
	store	data, 8
	mov	%rbx, (%rbx)
	nopl	8(%rbx)
	nopw	%cs:0(%rbx,%rbx)
	endbr64
	lea	16(%rbx,%rbx,2), %rax
	lea	data(%rip), %rax
	prefetcht0 (%rbx)
	prefetcht1 data(%rip)
	prefetchnta 64(%rbx)
	prefetchw (%rbx)
	clflush	(%rbx)
	mfence
	load	data, 8
	cmp	(%rbx), %rax
	jne	fail
	exit	0
