/* SPDX-License-Identifier: GPL-2.0 */
/* What the views of instructions need to know of a trace's code blocks. */
#ifndef ANALYSIS_CODE_CODE_H
#define ANALYSIS_CODE_CODE_H

#include <stddef.h>

#include <memsamp/trace.h>

typedef __uint128_t register_set;

/* A slot is a variable at a fixed place: in the frame, or a global. */
enum role {
	ROLE_LOAD,
	ROLE_STORE,
	ROLE_SLOT_LOAD,
	ROLE_SLOT_STORE,
};

struct block_size {
	uint32_t nr_instructions;
	uint32_t nr_sites : 31;
	uint32_t has_lanes : 1;
};

/* All zero but for the trace is empty. */
struct code {
	const struct mst_reader *trace;
	struct block_size *sizes; /* by block */
	size_t nr_blocks;
	size_t block_capacity;
	uint8_t *roles; /* by site */
	size_t nr_sites;
	size_t site_capacity;
	bool has_lanes; /* some instruction lists a site twice */
};

/*
 * Learns the blocks and sites that are new. True if @window has a path whose
 * blocks have one site for each of its accesses.
 */
bool code_explains(struct code *code, const struct mst_window *window);
/* For a window that it explains: which accesses repeat their instruction's last. */
void code_find_lanes(const struct code *code, const struct mst_window *window,
		     bool *is_lane);
void code_free(struct code *code);

static inline bool role_is_slot(enum role role)
{
	return role >= ROLE_SLOT_LOAD;
}

static inline bool role_is_load(enum role role)
{
	return role == ROLE_LOAD || role == ROLE_SLOT_LOAD;
}

/* Leaves out x86-64's stack pointer, which never holds data. */
static inline register_set registers_of(const uint64_t words[2])
{
	return (register_set)words[1] << 64 | (words[0] & ~UINT64_C(0x80));
}

#endif
