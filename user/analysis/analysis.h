/* SPDX-License-Identifier: GPL-2.0 */
/* Runs views over the records of one trace, in one pass. */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "analysis/view.h"

#define SUMMARY_BLOCK_SHIFT 6

#define MODEL_NOTICE                                                           \
	"recorded on a software model of the hardware, not on real hardware"

bool is_from_model(const struct mst_reader *trace);
bool is_merge(const struct mst_reader *trace);
bool is_summary(const struct mst_reader *trace);

/* The views that a summary gives. */
view_set summed_views(void);
/* The first view or option asked for that a summary cannot give, or NULL. */
const char *analysis_needs_traces(const struct analysis_options *options,
				  view_set views);

/* The set of that one view, or the empty set if there is none. */
view_set view_by_name(const char *name);

/* @trace and @options must last until analysis_finish(). */
struct analysis *analysis_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views);
void analysis_feed(struct analysis *analysis, const struct mst_record *record);
/* Frees @analysis. Returns false if the trace had accesses but none passed. */
bool analysis_finish(struct analysis *analysis, struct result *result);
/* In place of that, for summed views: adds one rank, which ran on @machine. */
void analysis_digest(struct analysis *analysis, const struct machine *machine,
		     struct digest *digest);

#endif
