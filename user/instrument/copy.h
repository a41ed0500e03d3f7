/* SPDX-License-Identifier: GPL-2.0 */
/* The copies of routines: their layout, and then their bytes. */
#ifndef INSTRUMENT_COPY_H
#define INSTRUMENT_COPY_H

#include "instrument/program.h"

/* Places the copy at or after @address. */
void copy_plan(struct program *program, struct routine *routine,
	       uint64_t address);

/*
 * Once all are planned: fills @code, which is to lie at @address, and gives the
 * sites their places. False if something is out of a copy's reach.
 */
bool copy_emit(struct program *program, struct buffer *code, uint64_t address);

#endif
