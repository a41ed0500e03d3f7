/* SPDX-License-Identifier: GPL-2.0 */
/* A random program, a run of it instruction by instruction, and its trace. */
#ifndef UNIT_MADE_PROGRAM_H
#define UNIT_MADE_PROGRAM_H

#include "scratch_trace.h"

#define MADE_INSTRUCTIONS 120
#define MADE_SITES (2 * MADE_INSTRUCTIONS)
#define MADE_STEPS 12000
#define MADE_THREADS 2
#define MADE_IP 0x1000

/* One byte long. Instruction i has the sites 2i, to load, and 2i + 1. */
struct made_instruction {
	struct mst_instruction registers;
	bool loads;
	bool stores;
	uint64_t slot; /* the address of both, or 0 if they are not slots */
	enum mst_ending ending;
	uint32_t target;
};

struct made_step {
	uint32_t instruction;
	uint64_t address;
	uint32_t thread;
	bool ends_block;
	bool ends_window;
};

struct made_program {
	struct made_instruction code[MADE_INSTRUCTIONS];
	struct made_step steps[MADE_STEPS]; /* in the order of the trace */
	size_t nr_steps;
};

/* Windows have about @window steps. The caller frees it. */
struct made_program *make_program(uint64_t seed, uint32_t window);
/* Has each window with a chance of 1 in @period, which @seed decides. */
struct scratch made_trace(const struct made_program *program, uint32_t period,
			  uint64_t seed);

/* Of a cell of @table that holds an ip. */
static inline uint32_t made_index(const struct table *table, size_t row,
				  const char *key)
{
	return table_get(table, row, key)->u - MADE_IP;
}

#endif
