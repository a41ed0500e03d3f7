/* SPDX-License-Identifier: GPL-2.0 */
/* A code block, boiled down to the moves that carry values between its cells. */
#ifndef ANALYSIS_CODE_TRANSFER_H
#define ANALYSIS_CODE_TRANSFER_H

#include "analysis/code/code.h"

/* The registers are the cells below these. */
enum cell {
	CELL_EMPTY = 128,
	CELL_VALUE,
	CELL_ADDRESS,
	NR_CELLS,
};

/* Beside enum role. */
#define MOVE_MERGE (ROLE_SLOT_STORE + 1)

/*
 * A merge sets @to from all three inputs. An access has its address from @a and
 * @b; a load merges what it finds with @c into @to, and a store writes @c.
 */
struct move {
	uint32_t kind : 8;
	uint32_t access : 24; /* within the block */
	uint8_t to;
	uint8_t a;
	uint8_t b;
	uint8_t c;
};

struct transfer {
	struct move *moves; /* the caller frees them */
	uint32_t nr_moves;
	uint32_t nr_accesses;
};

struct transfer transfer_of(const struct code *code, uint32_t block);

#endif
