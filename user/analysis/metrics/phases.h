/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a run where its code or its reuse of data changes for some time. */
#ifndef ANALYSIS_METRICS_PHASES_H
#define ANALYSIS_METRICS_PHASES_H

#include "analysis/metrics/period.h"

#define PHASES_MAX 24

struct phase {
	size_t first; /* of the periods */
	size_t end;
	unsigned int kind; /* equal for phases that are alike, from 0 */
};

/* Takes one or more periods in order of time. Returns the number of phases. */
size_t find_phases(const struct period *const *periods, size_t count,
		   const struct context *context,
		   struct phase phases[PHASES_MAX]);

#endif
