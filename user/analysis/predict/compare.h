/* SPDX-License-Identifier: GPL-2.0 */
/* The published methods, from recordings to tables. */
#ifndef PREDICT_COMPARE_H
#define PREDICT_COMPARE_H

#include "analysis/predict/run.h"

struct runs {
	struct run *all;
	size_t count;
	double block; /* in bytes */
	double ratio; /* that the user asks about, or 0 */
	const char
		*at_fault; /* the name of the run that a comparison refused */
};

struct comparison {
	const char *name;
	const char *files;
	const char *purpose;
	size_t files_min;
	size_t files_max;
	bool counts_uses; /* of the first run */
	/* Returns NULL, or what is wrong with a run and its remedy. */
	const char *(*compare)(struct runs *runs, struct result *result);
};

/* Ends in one with no name. */
extern const struct comparison comparisons[];

#endif
