/* SPDX-License-Identifier: GPL-2.0 */
/* Two loops of ROUNDS that touch no memory, between three accesses. */
#include "expect.h"

.macro	spin
	mov	$ROUNDS, %ecx
1:	dec	%rcx
	jnz	1b
.endm

	store	data, 8
	mov	%rax, data
	spin
	store	data+8, 8
	mov	%rax, data+8
	spin
	store	data+16, 8
	mov	%rax, data+16
	exit	0
