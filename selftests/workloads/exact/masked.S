/* SPDX-License-Identifier: GPL-2.0 */
/* AVX2 masked moves: one access for each lane whose sign bit is set. */
#include "expect.h"

	mov	$data, %edi
	load	mask, 32
	vmovdqu	mask, %ymm1

	load	data, 4
	load	data+12, 4, 2, 16
	vmaskmovps (%rdi), %ymm1, %ymm0
	store	data+64, 4, 2, 12
	vpmaskmovd %xmm0, %xmm1, 64(%rdi)
	load	data+8, 8, 2, 16
	vpmaskmovq data(%rip), %ymm1, %ymm0
	store	data+8, 8, 2, 16
	vmaskmovpd %ymm0, %ymm1, (%rdi)
	store	data+3, 1, 2, 12
	maskmovdqu %xmm1, %xmm0
	store	data+3, 1, 2, 12
	vmaskmovdqu %xmm1, %xmm0

	load	data, 4				/* overwrites its own mask */
	load	data+12, 4, 2, 16
	vmaskmovps (%rdi), %ymm1, %ymm1

	xor	%edi, %edi			/* no lane, so no fault */
	vpxor	%ymm1, %ymm1, %ymm1
	vmaskmovps (%rdi), %ymm1, %ymm0
	vmaskmovps %ymm0, %ymm1, (%rdi)

	load	data, 4				/* a broadcast reads once */
	vbroadcastss data, %ymm0
	exit	0

	.data
mask:	.long	0x80000000, 0, 0x7f7f7f7f, 0x80000000, 0, 1, 0, 0x80000000
