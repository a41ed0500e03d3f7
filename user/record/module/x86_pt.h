/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODULE_X86_PT_H
#define MODULE_X86_PT_H

#include "record/source.h"

#ifdef __x86_64__
/* False if @program is instrumented, and would die at its first ptwrite here. */
bool pt_program_can_run(const char *program, struct source_reason *why);
/* After a SIGILL: whether a wrapper's @command names such a program. */
bool pt_explain_sigill(char **command, struct source_reason *why);
#else
static inline bool pt_program_can_run(const char *program,
				      struct source_reason *why)
{
	(void)program;
	(void)why;
	return true;
}

static inline bool pt_explain_sigill(char **command, struct source_reason *why)
{
	(void)command;
	(void)why;
	return false;
}
#endif

#endif
