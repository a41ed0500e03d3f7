/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a figure has grown or shrunk by more than a limit. */
#ifndef DIFF_RULE_H
#define DIFF_RULE_H

#include "diff/compare.h"

/* Of several subjects, the one with the highest speaks for the rule. */
enum ruling {
	RULING_PASSED,
	RULING_UNSURE, /* the limit lies within the noise */
	RULING_UNKNOWN, /* there are no figures to judge by */
	RULING_MET,
};

struct rule {
	const char *text;
	struct quantity quantity;
	int direction; /* 1 for growth, -1 for shrinking */
	double limit; /* as a share of A, in that direction */
	enum subject_kind kind;
	const char *name; /* NULL for the run */

	/* From rule_judge(): */
	enum ruling ruling;
	const struct pair *pair; /* or NULL */
	struct change change;
	const char *reason; /* if it is unsure or unknown */
};

void rule_judge(struct rule *rule, const struct comparison *comparison);

#endif
