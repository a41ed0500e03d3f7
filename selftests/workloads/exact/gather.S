/* SPDX-License-Identifier: GPL-2.0 */
/* AVX2 gathers: one load for each active lane. */
#include "expect.h"

#define BASE (data+4096)

.macro	lanes size, scale, indices:vararg
	.irp	index, \indices
	load	BASE+\index*\scale, \size
	.endr
.endm

.macro	all_lanes
	vpcmpeqd %ymm2, %ymm2, %ymm2
.endm

	mov	$BASE, %r11d
	load	dwords, 32
	vmovdqu	dwords, %ymm1
	load	qwords, 32
	vmovdqu	qwords, %ymm9

	all_lanes
	lanes	4, 4, 5, -3, 0, 100, 7, 7, -200, 1
	vpgatherdd %ymm2, (%r11,%ymm1,4), %ymm0
	vpgatherdd %ymm2, (%r11,%ymm1,4), %ymm0	/* the mask is now clear */
	all_lanes
	lanes	8, 8, 5, -3, 0, 100
	vgatherdpd %ymm2, (%r11,%xmm1,8), %ymm0
	all_lanes
	lanes	8, 1, 5, -3
	vpgatherdq %xmm2, BASE(,%xmm1,1), %xmm0
	all_lanes
	lanes	4, 2, -9, 30, 2, 64
	vgatherqps %xmm2, (%r11,%ymm9,2), %xmm0
	all_lanes
	lanes	4, 2, -9, 30
	vpgatherqd %xmm2, (%r11,%xmm9,2), %xmm0

	/* As masks, the indices select their own negative lanes. */
	vmovdqa	%ymm1, %ymm2
	lanes	4, 4, -3, -200
	vgatherdps %ymm2, (%r11,%ymm1,4), %ymm0
	vmovdqa	%ymm9, %ymm12
	lanes	8, 8, -9
	vpgatherqq %ymm12, (%r11,%ymm9,8), %ymm0
	exit	0

	.data
dwords:	.long	5, -3, 0, 100, 7, 7, -200, 1
qwords:	.quad	-9, 30, 2, 64
