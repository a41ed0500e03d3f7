/* SPDX-License-Identifier: GPL-2.0 */
/*
 * GS Patterns' own algorithm, with its quirks: it ranks before it filters, and
 * knows no threads and no gaps. No I/O.
 */
#ifndef PATTERNS_COMPAT_H
#define PATTERNS_COMPAT_H

#include <memsamp/trace.h>

#include "patterns/packed.h"

#define COMPAT_TOP 10
#define COMPAT_BOUND 512
#define COMPAT_BINS (2 * COMPAT_BOUND + 3)

/* The loads or the stores at one address. */
struct compat_pc {
	const struct mst_site *site; /* of its last access */
	uint64_t seat;
	uint64_t entered; /* when it came into the window of its first jump */
	uint64_t score; /* its windows from that one on */
	uint64_t last;
	uint64_t first; /* the first index that is not 0 */
	struct packed indices;
	/* These leave out the steps of 1 at the end, until the pass ends. */
	uint64_t count;
	uint64_t lowest; /* from the first on */
	uint64_t far;
	bool met[COMPAT_BINS];

	char *line; /* set by the caller, as addr2line prints it; freed here */
	/* Set by compat_choose(). */
	int rank;
	double percent;
	/* Set by the caller for each chosen one, and given its indices. */
	void (*put)(void *output, uint64_t index);
	void *output;
};

struct compat {
	const struct mst_reader *trace;
	struct compat_pc *
		*scored[2]; /* by kind, in the order of first scores */
	size_t nr_scored[2];
	bool lacks_sizes;
	bool is_too_long; /* its indices did not fit in memory */
	struct compat_tables *tables;
};

/* The calls come in this order. */
void compat_begin(struct compat *compat, const struct mst_reader *trace,
		  size_t memory);
void compat_feed(struct compat *compat, const struct mst_window *window);
/* Fills scored. */
void compat_end_pass(struct compat *compat);
/* Fills @chosen in the order of the output, and returns their number. */
size_t compat_choose(struct compat *compat,
		     struct compat_pc *chosen[2 * COMPAT_TOP]);
/* Puts a chosen pc's indices, unless the trace was too long. */
void compat_unpack(struct compat_pc *pc);
/* In that case: puts those in a window of a second pass. */
void compat_collect(struct compat *compat, const struct mst_window *window);
void compat_free(struct compat *compat);

#endif
