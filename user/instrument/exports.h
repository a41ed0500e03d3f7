/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets the loader bind exported functions to their copies, which saves a jump
 * in each call. It gets a symbol table of its own; .dynsym stays as it is, and
 * goes on naming the originals for every tool.
 */
#ifndef INSTRUMENT_EXPORTS_H
#define INSTRUMENT_EXPORTS_H

#include "instrument/program.h"

/* Fills @table, and points the image to it, if there is anything to gain. */
void exports_redirect(struct program *program, struct part *table);

#endif
