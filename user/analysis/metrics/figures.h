/* SPDX-License-Identifier: GPL-2.0 */
/* Metrics as the cells of a table, with what a trace cannot tell left null. */
#ifndef ANALYSIS_METRICS_FIGURES_H
#define ANALYSIS_METRICS_FIGURES_H

#include "analysis/metrics/parts.h"

/* clang-format off */
/* For text, which shows the one that the weights are in. */
#define PORTION_COLUMNS \
	{ NULL, "share", STYLE_SHARE }, \
	{ NULL, "time", STYLE_SHARE }

#define FIGURE_COLUMNS \
	{ "portion", NULL, STYLE_SHARE }, \
	PORTION_COLUMNS, \
	{ "seen", NULL, STYLE_NUMBER }, \
	{ "implied_loads", NULL, STYLE_NUMBER }, \
	{ "accesses", NULL, STYLE_NUMBER }, \
	{ "classes.constant", NULL, STYLE_SHARE }, \
	{ "classes.strided", NULL, STYLE_SHARE }, \
	{ "classes.irregular", NULL, STYLE_SHARE }, \
	ESTIMATE_COLUMNS("footprint", NULL, STYLE_BYTES), \
	{ NULL, "footprint", STYLE_BYTES }, \
	{ "blocks.all", NULL, STYLE_NUMBER }, \
	{ "blocks.constant", NULL, STYLE_NUMBER }, \
	{ "blocks.strided", NULL, STYLE_NUMBER }, \
	{ "blocks.irregular", NULL, STYLE_NUMBER }, \
	{ "blocks.strided_share", "strided", STYLE_SHARE }, \
	{ "blocks.irregular_share", "irregular", STYLE_SHARE }, \
	{ "growth.all", NULL, STYLE_SHARE }, \
	{ "growth.strided", NULL, STYLE_SHARE }, \
	{ "growth.irregular", NULL, STYLE_SHARE }, \
	{ "span_growth.all", "growth", STYLE_SHARE }, \
	{ "span_growth.strided_share", NULL, STYLE_SHARE }, \
	{ "span_growth.irregular_share", NULL, STYLE_SHARE }, \
	{ "distance.mean", "reuse", STYLE_NUMBER }, \
	{ "distance.max", NULL, STYLE_NUMBER }, \
	{ "distance.histogram.0", NULL, STYLE_SHARE }, \
	{ "distance.histogram.2", NULL, STYLE_SHARE }, \
	{ "distance.histogram.8", NULL, STYLE_SHARE }, \
	{ "distance.histogram.32", NULL, STYLE_SHARE }, \
	{ "distance.histogram.128", NULL, STYLE_SHARE }, \
	{ "distance.histogram.512", NULL, STYLE_SHARE }, \
	{ "distance.histogram.2048", NULL, STYLE_SHARE }, \
	{ "distance.histogram.8192", NULL, STYLE_SHARE }, \
	{ "distance.histogram.32768", NULL, STYLE_SHARE }, \
	{ "distance.histogram.131072", NULL, STYLE_SHARE }, \
	{ "distance.histogram.524288", NULL, STYLE_SHARE }, \
	{ "distance.cold", NULL, STYLE_SHARE }, \
	{ "accesses_per_block", "per block", STYLE_NUMBER }, \
	{ "fetch_rate", NULL, STYLE_SHARE }, \
	{ "line_use", "line use", STYLE_SHARE }

/* The main ones, for a row that has other things to say. */
#define MAIN_FIGURE_COLUMNS \
	ESTIMATE_COLUMNS("footprint", NULL, STYLE_BYTES), \
	{ "span_growth.all", NULL, STYLE_SHARE }, \
	{ "distance.mean", NULL, STYLE_NUMBER }, \
	{ "line_use", NULL, STYLE_SHARE }

/* What tells one row of a list of parts or intervals from the others. */
#define PART_COLUMNS \
	{ "kind", NULL, STYLE_TEXT }, \
	{ "name", "name", STYLE_TEXT }, \
	{ "function", NULL, STYLE_TEXT }, \
	{ "module", NULL, STYLE_TEXT }, \
	FIGURE_COLUMNS
/* clang-format on */

/* In bytes. Its value is NAN where samples allow no estimate. */
struct estimate metrics_footprint(const struct context *context,
				  const struct metrics *metrics);

void table_add_portion(struct table *table, const struct context *context,
		       double portion);
void table_add_figures(struct table *table, const struct context *context,
		       const struct metrics *metrics);
/* Three cells: growth in spans, mean distance and line use. */
void table_add_locality(struct table *table, const struct context *context,
			const struct activity *activity);
/* Of the part with that key; null unless some view needs locality. */
void table_add_main_figures(struct table *table, const struct context *context,
			    enum part_kind kind, uint64_t key);

/* As a user names it: "function", "line" and so on. */
const char *part_kind_name(enum part_kind kind);
/* Rows of PART_COLUMNS, for as many of the hottest parts as were asked for. */
void table_add_parts(struct table *table, const struct context *context,
		     enum part_kind kind);
/* A table of those for text, and also for JSON where @audience says so. */
struct table *result_add_parts(struct result *result,
			       const struct context *context,
			       enum part_kind kind, unsigned int audience);

/* NULL if shares are of accesses. */
const char *share_note(const struct context *context);
/* How to read the columns that text shows. Intervals have no estimates. */
const char *figures_note(const struct context *context, bool of_parts);

#endif
