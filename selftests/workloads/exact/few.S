/* SPDX-License-Identifier: GPL-2.0 */
/* Exactly ACCESSES accesses, which may be none. */
#include "expect.h"

	.rept	ACCESSES
	load	data, 8
	mov	data, %rax
	.endr
	exit	0
