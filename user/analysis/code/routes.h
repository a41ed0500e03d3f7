/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts edges and acyclic paths. A path ends at a call, at a return, and at a
 * branch or jump that goes backwards; the next begins where that leads.
 */
#ifndef ANALYSIS_CODE_ROUTES_H
#define ANALYSIS_CODE_ROUTES_H

#include "analysis/view.h"

/* One way out of an instruction that transfers control. */
struct edge {
	uint32_t from; /* a block that ends in the instruction */
	uint32_t to;
	struct tally of_all; /* transfers */
	struct tally of_fork;
	uint32_t fork; /* the instruction, among the forks */
	uint64_t in_sample;
};

struct fork {
	struct tally tally;
	uint64_t in_sample;
};

struct route {
	/* Its first block, and those on both sides of each transfer. */
	uint32_t *blocks;
	uint32_t nr_blocks;
	struct tally instructions;
	uint64_t seen;
	double weight;
	uint64_t in_sample; /* instructions */
};

struct routes {
	bool has_paths;
	struct edge *edges;
	size_t nr_edges;
	struct fork *forks;
	struct route *routes;
	size_t nr_routes;
	struct tally transfers;
	struct tally instructions; /* on whole paths */
};

/* @context must have sites. Samples include those that the filters emptied. */
struct router *router_new(const struct context *context);
void router_add(struct router *router, const struct sample *sample);
/* The caller may sort its edges and routes once all samples are in. */
struct routes *router_routes(struct router *router);
void router_free(struct router *router);

#endif
