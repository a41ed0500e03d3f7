/* SPDX-License-Identifier: GPL-2.0 */
/* From the registers and code of single steps to their accesses. */
#ifndef DECODE_STEP_H
#define DECODE_STEP_H

#include <stddef.h>

#include "x86/insn.h"

struct step_decoder;

typedef void (*step_access_fn)(void *context, uint64_t ip,
			       const struct x86_access *access,
			       uint64_t address);
typedef void (*step_done_fn)(void *context, const struct x86_insn *insn);

struct step_decoder *step_decoder_create(void);
void step_decoder_destroy(struct step_decoder *decoder);

/*
 * Hands @take, in order, the accesses of the @count steps in the data of a ring
 * record, and @done each instruction after its accesses.
 * It stops, and returns false, before the first step whose accesses it cannot
 * be sure of.
 */
bool step_decode(struct step_decoder *decoder, const void *data, size_t size,
		 uint32_t count, step_access_fn take, step_done_fn done,
		 void *context);

#endif
