/* SPDX-License-Identifier: GPL-2.0 */
/* The program that --binary names, for formats that record no mappings. */
#ifndef FOREIGN_PROGRAM_H
#define FOREIGN_PROGRAM_H

#include "foreign/format.h"

/* All zero is no program. */
struct program {
	struct binary *binary;
	uint32_t module;
	uint64_t bases[2]; /* where it may have been loaded */
	size_t nr_bases;
	bool was_hit;
};

/*
 * With @is_relative, the trace's addresses are those of the file even if it is
 * position-independent. Returns 0 or what foreign_fail() did.
 */
int program_open(struct program *program, struct foreign *in, bool is_relative);
/* Sets the module and the offset, if the instruction is the program's. */
void program_locate(struct program *program, struct foreign_site *site);
/* Warns if no instruction was. */
void program_check(const struct program *program, struct foreign *in);
void program_close(struct program *program);

#endif
