/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lines that one thread writes and another uses. A trace does not order the
 * accesses of different threads, so nothing here depends on their order.
 */
#ifndef ANALYSIS_CONFLICTS_H
#define ANALYSIS_CONFLICTS_H

#include "analysis/claims.h"

/* Two claims of different threads, of which one or both write. */
struct conflict {
	const struct claim *heavier;
	const struct claim
		*lighter; /* whose weight is the conflict's; or NULL */
};

struct shared_line {
	const struct claim *claims; /* the heaviest first */
	size_t nr_claims;
	struct conflict truly; /* the heaviest over the same bytes */
	struct conflict falsely; /* the heaviest with no byte in common */
};

/* Sorts the claims. The heaviest line is first. The caller frees @lines. */
size_t conflicts_find(struct claims *claims, struct shared_line **lines);

/*
 * The accesses that may each take a falsely shared line from another thread: of
 * every thread but the heaviest, the heaviest claim that conflicts with that.
 */
struct tally conflicts_contested(const struct claims *claims,
				 const struct shared_line *line);

static inline double conflict_weight(const struct conflict *conflict)
{
	return conflict->lighter ? conflict->lighter->weight : 0;
}

/* The heavier of the two. */
static inline const struct conflict *
main_conflict(const struct shared_line *line)
{
	return !line->truly.lighter || conflict_weight(&line->falsely) >
					       conflict_weight(&line->truly) ?
		       &line->falsely :
		       &line->truly;
}

#endif
