/* SPDX-License-Identifier: GPL-2.0 */
/* Copies an instruction that transfers no control, with its probes around it. */
#ifndef BURST_PLAIN_H
#define BURST_PLAIN_H

#include "record/burst/emit.h"
#include "record/burst/scan.h"

/* Both leave the state's pc at the next instruction. */
void plain_emit(struct emitter *e, const struct run *run,
		const struct step *step);
/* A mark can be run twice, but counts only once the slot has it. */
void plain_emit_mark(struct emitter *e, const struct run *run,
		     const struct step *step);

#endif
