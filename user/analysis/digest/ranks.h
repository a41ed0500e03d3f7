/* SPDX-License-Identifier: GPL-2.0 */
/* The figures by which ranks are compared, and which of them stand out. */
#ifndef DIGEST_RANKS_H
#define DIGEST_RANKS_H

#include "analysis/digest/digest.h"

/* Adds the rows that sum up @digest, which is of that one rank. */
void digest_add_rank(struct digest *digest, struct rank_name name);

enum measure_kind {
	MEASURE_ACCESSES,
	MEASURE_DATA_SIZE,
	MEASURE_CONSTANT,
	MEASURE_STRIDED,
	MEASURE_IRREGULAR,
	MEASURE_SMALL_MISSES,
	MEASURE_LARGE_MISSES,
	MEASURE_FUNCTION, /* one for each that is hot in some rank */
};

struct measure {
	enum measure_kind kind;
	const struct mst_site *function;
	/* NAN if no rank has it. */
	double least;
	double median;
	double most;
};

struct oddity {
	size_t rank;
	size_t measure;
	double value;
	double excess; /* its distance from the median, in tolerances */
};

struct lineup {
	const struct digest *digest;
	enum mst_unit unit;
	struct rank_row *ranks; /* by rank and host */
	size_t nr_ranks;
	struct measure *measures; /* by kind; the hottest function first */
	size_t nr_measures;
	/* Those of one rank lie together. The strongest come first. */
	struct oddity *oddities;
	size_t nr_oddities;
	size_t oddity_capacity;
	double *excess; /* by rank: its greatest, or 0 */
};

/* With fewer, none can be said to differ from the rest. */
#define RANKS_TO_COMPARE 3

struct lineup compare_ranks(const struct digest *digest);
/* NAN if it is not known. */
double lineup_value(const struct lineup *lineup, size_t rank,
		    const struct measure *measure);
void lineup_free(struct lineup *lineup);

#endif
