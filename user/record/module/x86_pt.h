/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODULE_X86_PT_H
#define MODULE_X86_PT_H

#include "record/source.h"

/* False if @program is instrumented, and would die at its first ptwrite here. */
#ifdef __x86_64__
bool pt_program_can_run(const char *program, struct source_reason *why);
#else
static inline bool pt_program_can_run(const char *program,
				      struct source_reason *why)
{
	(void)program;
	(void)why;
	return true;
}
#endif

#endif
