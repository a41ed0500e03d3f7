/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind information for the output: the input's, and that of the copies. */
#ifndef INSTRUMENT_UNWINDING_H
#define INSTRUMENT_UNWINDING_H

#include "instrument/program.h"

struct unwinding {
	struct part handlers; /* LSDAs */
	struct part frames; /* .eh_frame */
	struct part index; /* .eh_frame_hdr */
};

/* Lays the parts out in this order, from @address. */
void unwinding_write(struct unwinding *unwinding, const struct program *program,
		     uint64_t address);

#endif
