/* SPDX-License-Identifier: GPL-2.0 */
/* A view is fed a trace's samples and events and finishes into tables. */
#ifndef ANALYSIS_VIEW_H
#define ANALYSIS_VIEW_H

#include <memsamp/trace.h>

#include "analysis/census.h"
#include "analysis/filter.h"
#include "analysis/sample.h"
#include "analysis/sites.h"
#include "analysis/table.h"

struct analysis_options {
	struct filter filter;
	unsigned int block_shift;
	size_t top; /* the most rows that a ranking shows */
	bool brief; /* several views share one screen */
};

/* What views share. The census and the sites are final only at finish(). */
struct context {
	const struct mst_reader *trace; /* for its definitions alone */
	const struct analysis_options *options;
	struct census census;
	struct sites sites;
};

struct view {
	const char *name;
	const char *purpose;
	bool needs_sites; /* context->sites and sample->uses */

	void *(*begin)(const struct context *context);
	void (*sample)(void *state, const struct sample *sample);
	/* Optional. */
	void (*event)(void *state, const struct mst_event *event);
	/* Adds its tables to @result and frees @state. */
	void (*finish)(void *state, struct result *result);
};

extern const struct view summary_view;
extern const struct view functions_view;
extern const struct view lines_view;
extern const struct view instructions_view;
extern const struct view reuse_view;

/* In the order in which they are shown, and ending in NULL. */
extern const struct view *const all_views[];

#endif
