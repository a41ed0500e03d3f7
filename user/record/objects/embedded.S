/* SPDX-License-Identifier: GPL-2.0 */
/* The files that build.mk makes, as data of msctl. */

.macro embed name, file
	.balign 16
	.globl \name, \name\()_end
\name:
	.incbin "\file"
\name\()_end:
.endm

	.section .rodata
	embed preload_image, preload.so
#ifdef __x86_64__
	embed probes_image, probes.o
#endif

	.section .note.GNU-stack, "", %progbits
