/* SPDX-License-Identifier: GPL-2.0 */
/* Jumps that lead from the original code into its copy. */
#ifndef INSTRUMENT_ENTRIES_H
#define INSTRUMENT_ENTRIES_H

#include "instrument/program.h"

/* After the last read of the original code, which this changes. */
void entries_patch(struct program *program, const struct routine *routine);

#endif
