/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the ptwrites of a routine, and describes each in program->sites. */
#ifndef INSTRUMENT_PROBES_H
#define INSTRUMENT_PROBES_H

#include "instrument/body.h"

/* @pieces has one for each instruction. The sites get no place yet. */
void probes_plan(struct program *program, const struct body *body,
		 struct piece *pieces);

#endif
