/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The share of a part in a whole, from weighted windows. A window's accesses
 * are alike, so the window, not the access, is the unit of sampling.
 */
#ifndef ANALYSIS_SHARE_H
#define ANALYSIS_SHARE_H

#include "analysis/sample.h"
#include "analysis/table.h"

/* Standard errors on each side, for bounds of about 95%. */
#define Z95 2.0

/* Sums over windows, for a part or for the whole. All zero is empty. */
struct tally {
	uint64_t seen; /* with implied loads */
	double weight;
	double time_ns;
	/* Each term of these two is scaled by its window's unsampled share. */
	double squares;
	double products; /* with the whole's weight in the same window */
};

/* The part has @count of the @whole accesses that the whole has in @sample. */
void tally_add(struct tally *tally, const struct sample *sample, uint64_t count,
	       uint64_t whole);

/* What widens a share's bounds, beside the luck of the draw. */
struct doubt {
	double uncovered; /* share of the whole that no window stands for */
	double odds; /* a factor by which the weights may misjudge a part */
};

/* With bounds of about 95%, which meet where every access was seen. */
struct estimate share_estimate(const struct tally *part,
			       const struct tally *whole, struct doubt doubt);

#endif
