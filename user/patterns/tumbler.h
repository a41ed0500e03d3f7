/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The window of GS Patterns' algorithm. It tumbles when an instruction comes
 * that already has a vector's worth of bytes in it, so an instruction appears
 * in as many windows as vector gathers would be needed to replace it.
 */
#ifndef PATTERNS_TUMBLER_H
#define PATTERNS_TUMBLER_H

#include <stdbool.h>
#include <stdint.h>

#define TUMBLER_VECTOR_BYTES 64
/* Above a vector and an access together. */
#define TUMBLER_TURN (UINT64_C(1) << 18)
#define TUMBLER_SIZE_MAX (1U << 16)

/*
 * A window is a multiple of TUMBLER_TURN, from 1 up. An instruction's seat is
 * its last window plus the bytes that it has there, or 0. Returns whether the
 * access is its first in the window.
 */
static inline bool tumbler_add(uint64_t *window, uint64_t *seat, uint32_t size,
			       uint32_t vector_bytes)
{
	if (*seat >= *window + vector_bytes)
		*window += TUMBLER_TURN;
	if (*seat > *window) {
		*seat += size;
		return false;
	}
	*seat = *window + size;
	return true;
}

#endif
