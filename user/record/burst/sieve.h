/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that picks out accesses to hashed blocks while a thread only counts.
 * It hashes each plain address and notes the few that pass, without changing
 * the flags. Other instructions are noted whole, for the collector to sieve.
 */
#ifndef BURST_SIEVE_H
#define BURST_SIEVE_H

#include "record/burst/emit.h"
#include "record/burst/scan.h"

bool sieve_is_supported(void);
/* Lets 1 in 2^@shift blocks pass, also in code that is running. */
void sieve_narrow(struct cache *cache, unsigned int shift);

/*
 * Before each instruction, and of no effect unless the emitter sieves.
 * rcx may stay spilled, if the instruction does not use it.
 */
void sieve_before(struct emitter *e, const struct text *text,
		  const struct step *step);
/* While the string's elements are still pending. */
void sieve_end_string(struct emitter *e);

#endif
