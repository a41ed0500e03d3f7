/* SPDX-License-Identifier: GPL-2.0 */
/*
 * GS Patterns' own algorithm, with its quirks: it ranks before it filters, and
 * knows no threads and no gaps. No I/O.
 */
#ifndef PATTERNS_COMPAT_H
#define PATTERNS_COMPAT_H

#include <stddef.h>

#include <memsamp/trace.h>

#include "patterns/tumbler.h"

#define COMPAT_TOP 10
#define COMPAT_BOUND 512
#define COMPAT_BINS (2 * COMPAT_BOUND + 3)

/* The loads or the stores at one address. */
struct compat_pc {
	const struct mst_site *site; /* of its last access */
	struct seat seat;
	bool has_jumped; /* in its current window */
	uint64_t last;
	uint64_t first; /* the first index that is not 0 */
	uint64_t lowest; /* of those from then on */
	uint64_t count;
	uint64_t far;
	uint64_t score;
	uint64_t met[COMPAT_BINS / 64 + 1];

	char *line; /* set by the caller, as addr2line prints it; freed here */
	/* Set by compat_choose(). */
	bool is_chosen;
	int rank;
	double percent;
	void *output; /* the caller's */
};

struct compat {
	const struct mst_reader *trace;
	struct compat_pc *
		*scored[2]; /* by kind, in the order of first scores */
	size_t nr_scored[2];
	bool lacks_sizes;
	struct compat_tables *tables;
};

void compat_begin(struct compat *compat, const struct mst_reader *trace);
void compat_feed(struct compat *compat, const struct mst_window *window);
/*
 * Once all that scored have lines: fills @chosen in the order of the output,
 * and returns their number.
 */
size_t compat_choose(struct compat *compat,
		     struct compat_pc *chosen[2 * COMPAT_TOP]);
/* The second pass: calls @put for each index of a chosen pc. */
void compat_collect(struct compat *compat, const struct mst_window *window,
		    void (*put)(struct compat_pc *pc, uint64_t index));
void compat_free(struct compat *compat);

#endif
