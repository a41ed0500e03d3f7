/* SPDX-License-Identifier: GPL-2.0 */
/* One routine's instructions, and the graph of its basic blocks. */
#ifndef INSTRUMENT_BODY_H
#define INSTRUMENT_BODY_H

#include "instrument/program.h"

#define NO_INDEX UINT32_MAX

/* A call ends a block, since it may not return. */
struct block {
	uint32_t first;
	uint32_t end;
	/* Heads of lists of edges. */
	uint32_t outgoing;
	uint32_t incoming;
};

struct edge {
	uint32_t from;
	uint32_t to;
	uint32_t next_outgoing;
	uint32_t next_incoming;
};

struct body {
	const struct routine *routine;
	struct x86_insn *insns;
	uint32_t nr_insns;
	struct block *blocks;
	uint32_t nr_blocks;
	struct edge *edges;
	uint32_t nr_edges;
	size_t edges_capacity;
	bool has_frame_pointer;
};

void body_read(struct body *body, const struct program *program,
	       const struct routine *routine);
void body_free(struct body *body);

/* Whether it names a fixed place: a global, or a scalar in the frame. */
bool body_is_constant(const struct body *body, const struct x86_access *access);

static inline bool falls_through(const struct x86_insn *insn)
{
	return insn->flow != FLOW_JUMP && insn->flow != FLOW_JUMP_INDIRECT &&
	       insn->flow != FLOW_RETURN;
}

#endif
