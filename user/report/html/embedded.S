/* SPDX-License-Identifier: GPL-2.0 */
/* The style and the scripts that build.mk joins, as C strings. */

.macro string_from name, file
	.globl \name
\name:
	.incbin "\file"
	.byte 0
.endm

	.section .rodata
	string_from page_style, page.css
	string_from d3_script, d3.js
	string_from frame_script, frame.js
	string_from report_script, report.js
	string_from diff_script, diff.js

	.section .note.GNU-stack, "", %progbits
