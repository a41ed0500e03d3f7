/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions and objects of one run in another. */
#ifndef DIFF_MATCH_H
#define DIFF_MATCH_H

#include "diff/profile.h"

enum {
	A,
	B,
	NR_RUNS
};

struct pair {
	const struct subject *in[NR_RUNS]; /* one may be NULL */
	double rank; /* the higher comes first */
	bool has_changed;
};

struct pairs {
	struct pair *all;
	size_t count;
};

static inline const char *pair_name(const struct pair *pair)
{
	return (pair->in[A] ?: pair->in[B])->name;
}

/* Every subject is in one pair. The caller frees pairs.all. */
struct pairs match_subjects(const struct profile runs[NR_RUNS],
			    enum subject_kind kind);

#endif
