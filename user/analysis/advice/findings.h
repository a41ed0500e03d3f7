/* SPDX-License-Identifier: GPL-2.0 */
/* The faults of a run: each once, and the one with most misses first. */
#ifndef ADVICE_FINDINGS_H
#define ADVICE_FINDINGS_H

#include "analysis/advice/streams.h"
#include "analysis/claims.h"
#include "analysis/code/feeds.h"

enum fault {
	FAULT_NONE,
	FAULT_LARGE_STRIDE,
	FAULT_LOW_LINE_USE,
	FAULT_SET_CONFLICT,
	FAULT_POINTER_CHASE,
	FAULT_UNSORTED_INDICES,
	FAULT_TLB_REACH,
	FAULT_SCATTERED,
	FAULT_NARROW_MISFIT, /* sweeps over a little more than a cache holds */
	FAULT_SERVED_FAR, /* the last two are from points */
	FAULT_SAMPLED_TLB,
	FAULT_FALSE_SHARING,
	NR_FAULTS,
};

/* All that a pass over the trace has gathered. */
struct evidence {
	const struct context *context;
	struct streams streams;
	struct claims claims;
	struct feeds *feeds;
};

struct contest {
	const struct claim *heavier; /* the two sides of the hottest line */
	const struct claim *lighter;
	uint64_t nr_lines;
	double accesses; /* to those lines */
	bool is_concurrent; /* or the trace has no times */
};

struct finding {
	enum fault fault;
	uint32_t site;
	uint32_t object;
	uint32_t field; /* in the fields of the claims for false sharing */
	struct tally misses;
	struct estimate share;

	const struct stream *stream; /* the heaviest; NULL for false sharing */
	double sums[NR_SYMPTOMS]; /* of all its streams */
	bool has_other_objects;
	bool has_other_functions;
	struct contest contest;
};

/* All zero is empty. */
struct findings {
	struct finding *all;
	size_t count;
	size_t capacity;
};

/* The caller frees @all. They point into @evidence. */
struct findings findings_of(struct evidence *evidence);

#endif
