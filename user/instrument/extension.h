/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the output has beyond the input's bytes:
 *
 *   an executable segment   the copies
 *   a read-only segment     program headers, exports, unwinding, the table
 *   not loaded              symbols, names and section headers
 *
 * Both segments lie as far into the file as into memory, because kernels before
 * 5.18 find the program headers that way. The gap, for .bss, is a hole.
 */
#ifndef INSTRUMENT_EXTENSION_H
#define INSTRUMENT_EXTENSION_H

#include "instrument/unwinding.h"

struct extension {
	struct part code;
	struct part segments;
	struct part exports;
	struct unwinding unwinding;
	struct part table; /* loaded, so that no strip removes it */
	struct part rest;
	Elf64_Ehdr header;
};

/* Where the code must go. */
uint64_t extension_start(const struct image *image);
/* Adds all the rest to the code. Returns NULL, or why it cannot. */
const char *extension_finish(struct extension *extension,
			     struct program *program);
bool extension_write(const struct extension *extension,
		     const struct image *image, int fd);
void extension_free(struct extension *extension);

#endif
