/* SPDX-License-Identifier: GPL-2.0 */
/* Runs views over a trace: in one pass, or for a merge from its sums. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "analysis/provenance.h"
#include "analysis/view.h"

#define SUMMARY_BLOCK_SHIFT 6

#define MODEL_NOTICE                                                           \
	"recorded on a software model of the hardware, not on real hardware"

/* The first view or option asked for that a summary cannot give, or NULL. */
const char *analysis_needs_traces(const struct analysis_options *options,
				  view_set views);

/* @trace and @options must last until analysis_finish(). */
struct analysis *analysis_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views);
void analysis_feed(struct analysis *analysis, const struct mst_record *record);
/* Frees @analysis. Returns false if the trace had accesses but none passed. */
bool analysis_finish(struct analysis *analysis, struct result *result);

#endif
