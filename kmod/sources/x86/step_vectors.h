/* SPDX-License-Identifier: GPL-2.0 */
/* The vector registers on which an instruction's addresses depend. */
#ifndef MEMSAMP_STEP_VECTORS_H
#define MEMSAMP_STEP_VECTORS_H

#include <linux/memsamp.h>

/*
 * Returns true, with @vectors filled from current's registers, if the @size
 * bytes at @opcode are a gather, a scatter or a masked move. Interrupts are off.
 */
bool memsamp_step_read_vectors(struct memsamp_step_vectors *vectors,
			       const u8 *opcode, size_t size);

#endif
