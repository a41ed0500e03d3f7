/* SPDX-License-Identifier: GPL-2.0 */
/* Which figures of two runs differ by more than noise. */
#ifndef DIFF_COMPARE_H
#define DIFF_COMPARE_H

#include "diff/match.h"

#define QUANTITIES_MAX (NR_MEASURES * CACHES_MAX)

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_NOISE,
	VERDICT_MORE,
	VERDICT_LESS,
};

struct change {
	struct estimate in[NR_RUNS];
	enum verdict verdict;
	const char *why_unknown;
	/* These are NAN if the verdict is unknown. */
	double difference;
	double noise; /* the largest difference that may be luck */
};

struct comparison {
	struct profile runs[NR_RUNS];
	struct caches caches;
	bool leaves_out_stores;

	/* From comparison_make(): */
	const char *why_unlike; /* nothing is compared; or NULL */
	bool shares_bias; /* both were recorded in one way */
	/* Those that are worth showing. */
	struct quantity quantities[QUANTITIES_MAX];
	size_t nr_quantities;
	struct pairs pairs[NR_SUBJECT_KINDS]; /* the largest changes first */
};

/* Once both runs are loaded. The first @nr_chosen caches are always shown. */
void comparison_make(struct comparison *comparison, size_t nr_chosen);
void comparison_free(struct comparison *comparison);

struct change compare_pair(const struct comparison *comparison,
			   const struct pair *pair, struct quantity quantity);
/* How much of the whole run's figure a real change is; else 0. */
double change_weight(const struct comparison *comparison,
		     const struct pair *pair, struct quantity quantity);

static inline bool is_real(const struct change *change)
{
	return change->verdict >= VERDICT_MORE;
}

#endif
