/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The window of GS Patterns' algorithm. It tumbles when an instruction comes
 * that already has a vector's worth of bytes in it, so an instruction appears
 * in as many windows as vector gathers would be needed to replace it.
 */
#ifndef PATTERNS_TUMBLER_H
#define PATTERNS_TUMBLER_H

#include <memsamp/model.h>

#define TUMBLER_VECTOR_BYTES 64
#define TUMBLER_SEATS 1024 /* for loads, and as many for stores */

/* Tumble it once before use. */
struct tumbler {
	uint64_t window;
	uint32_t taken[2]; /* by kind */
};

/* An instruction's place. All zero is in no window. */
struct seat {
	uint64_t window;
	uint32_t bytes;
};

static inline bool tumbler_is_full(const struct tumbler *tumbler,
				   const struct seat *seat, enum mst_kind kind,
				   uint32_t vector_bytes)
{
	if (seat->window == tumbler->window)
		return seat->bytes >= vector_bytes;
	return tumbler->taken[kind] == TUMBLER_SEATS;
}

static inline void tumble(struct tumbler *tumbler)
{
	*tumbler = (struct tumbler){ .window = tumbler->window + 1 };
}

/* True for the instruction's first access in this window. */
static inline bool tumbler_add(struct tumbler *tumbler, struct seat *seat,
			       enum mst_kind kind, uint32_t size)
{
	if (seat->window == tumbler->window) {
		seat->bytes += size;
		return false;
	}
	*seat = (struct seat){ tumbler->window, size };
	tumbler->taken[kind]++;
	return true;
}

#endif
