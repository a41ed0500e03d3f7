/* SPDX-License-Identifier: GPL-2.0 */
/* Where each site's addresses come from, over the whole run. */
#ifndef ANALYSIS_CODE_FEEDS_H
#define ANALYSIS_CODE_FEEDS_H

#include "analysis/view.h"

enum addressing {
	ADDRESSING_UNKNOWN, /* the trace has no paths */
	ADDRESSING_COMPUTED, /* from no load that moves along with it */
	ADDRESSING_INDEXED,
	ADDRESSING_CHAIN, /* from a load that, in the end, feeds itself */
};

struct feeding {
	enum addressing addressing;
	uint32_t feeder; /* the site that fed it most, or MST_NO_ID */
	double part; /* of its executions, which that one fed */
};

/* @context must have sites. Samples include those that the filters emptied. */
struct feeds *feeds_new(const struct context *context);
void feeds_add(struct feeds *feeds, const struct sample *sample);
/* Once all samples are in. */
struct feeding feeds_judge(struct feeds *feeds, uint32_t id);
/* Its accesses that were not the first of an execution: a vector's lanes. */
struct tally feeds_lanes(const struct feeds *feeds, uint32_t site);
void feeds_free(struct feeds *feeds);

#endif
