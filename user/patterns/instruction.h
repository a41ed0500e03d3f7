/* SPDX-License-Identifier: GPL-2.0 */
/* What the pass over a trace has gathered about a candidate. */
#ifndef PATTERNS_INSTRUCTION_H
#define PATTERNS_INSTRUCTION_H

#include "analysis/share.h"
#include "patterns/trail.h"

/* Further threads share these, so that memory does not grow with them. */
#define LANES_MAX 64

/* An instruction in one thread. */
struct track {
	struct instruction *instruction;
	uint64_t stretch;
	uint64_t last; /* address */
	uint64_t seat;
	enum mst_kind kind;
	struct trail trail;

	uint32_t lane;
	struct track *next; /* of the instruction, by lane */
};

/* Counts votes in one pass: a lead of half of them is a clear majority. */
struct poll {
	struct instruction *leader; /* NULL stands for no load */
	uint32_t lead;
};

struct instruction {
	struct candidate candidate; /* first: one is freed as the other */
	struct tally tally;
	struct track *tracks;

	/* The loads that feed it, where windows carry their code. */
	struct poll address;
	struct poll value;
	uint32_t nr_votes;
	uint32_t nr_polls; /* windows */

	bool is_partner; /* some other instruction is merged with it */
	bool is_shown;
};

#endif
