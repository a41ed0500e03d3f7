/* SPDX-License-Identifier: GPL-2.0 */
/* What the stepper must know of the instruction that is about to run. */
#ifndef MEMSAMP_STEP_INSN_H
#define MEMSAMP_STEP_INSN_H

#include <linux/memsamp.h>
#include <linux/ptrace.h>

struct step_state {
	struct memsamp_step step;
	struct memsamp_step_vectors vectors; /* if the step's flags say so */
};

/*
 * Takes the state of current, which was interrupted in user mode at @regs.
 * Returns false, and why in @end, if its next instruction must not be stepped.
 */
bool memsamp_step_capture(struct step_state *state, struct pt_regs *regs,
			  enum memsamp_end *end);

#endif
