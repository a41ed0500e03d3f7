/* SPDX-License-Identifier: GPL-2.0 */
/* Code that would not work at another address. Each gives why, or NULL. */
#ifndef INSTRUMENT_HAZARDS_H
#define INSTRUMENT_HAZARDS_H

#include "instrument/program.h"

const char *hazard_of_file(const struct image *image);
const char *hazard_of_insn(const struct routine *routine,
			   const struct x86_insn *insn);
/* Needs the marks of the whole program. */
const char *hazard_of_routine(const struct program *program,
			      const struct routine *routine);

#endif
