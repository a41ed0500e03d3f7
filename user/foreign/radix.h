/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether a column of addresses with no "0x" is hexadecimal or decimal. */
#ifndef FOREIGN_RADIX_H
#define FOREIGN_RADIX_H

#include "foreign/text.h"

/* So many different hexadecimal addresses would show a letter. */
#define RADIX_PROOF 32

/* All zero has seen nothing. */
struct radix {
	bool is_hex;
	int64_t prefixed_lead; /* how many more have "0x" than lack it */
	size_t nr_different;
	uint64_t different[RADIX_PROOF];
};

/*
 * While @text is being surveyed, this gathers evidence. Afterwards it goes by
 * that, and complains of an address that the evidence leaves in doubt.
 */
bool radix_parse(struct radix *radix, struct text *text, struct span field,
		 uint64_t *address);
/* Takes the evidence of a survey, or else the user's word. */
void radix_settle(struct radix *radix, const struct radix *surveyed,
		  struct foreign *in, const char *what);

#endif
