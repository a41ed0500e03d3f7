/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Jump tables. A proven table is changed in place, so that it leads to the
 * copy from either version of its jump. One that is cut short or is missed
 * leads to the original; only to take other data for an entry would do harm.
 */
#ifndef INSTRUMENT_SWITCHES_H
#define INSTRUMENT_SWITCHES_H

#include "instrument/program.h"

void switches_find(struct program *program, struct routine *routine);
/* Once the copies have their addresses. */
void switches_redirect(struct program *program);

#endif
