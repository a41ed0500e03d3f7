/* SPDX-License-Identifier: GPL-2.0 */
/* Saving or restoring the register file is one access. */
#include "expect.h"

	mov	$data, %ebx
	store	data, 512
	fxsave	(%rbx)
	load	data, 512
	fxrstor	(%rbx)
	mov	$3, %eax
	xor	%edx, %edx
	store	data, ANY_SIZE
	xsave	(%rbx)
	load	data, ANY_SIZE
	xrstor	(%rbx)
	exit	0
