/* SPDX-License-Identifier: GPL-2.0 */
/* What the tables of instructions, paths and pairs have in common. */
#ifndef ANALYSIS_CODE_CELLS_H
#define ANALYSIS_CODE_CELLS_H

#include "analysis/view.h"

/* Equal for one load or store in every process. @module is a path or NULL. */
uint64_t instruction_key(const struct mst_site *site, const char *module);
uint64_t site_key(const struct mst_reader *trace, const struct mst_site *site);

/* A block's first or last instruction, as a site that makes no access. */
struct mst_site block_start(const struct mst_code_block *block);
struct mst_site block_end(const struct mst_code_block *block);

/* clang-format off */
#define PLACE_COLUMNS(prefix, ip_heading, heading, function_heading) \
	{ prefix "ip", ip_heading, STYLE_ADDRESS }, \
	{ prefix "place", heading, STYLE_TEXT }, \
	{ prefix "function", function_heading, STYLE_TEXT }, \
	{ prefix "line", NULL, STYLE_NUMBER }

#define EXECUTION_COLUMNS \
	ESTIMATE_COLUMNS("executions", "runs", STYLE_NUMBER)
/* clang-format on */

/* PLACE_COLUMNS, which are null if @site is. */
void table_add_place(struct table *table, const struct mst_reader *trace,
		     const struct mst_site *site);

/*
 * EXECUTION_COLUMNS, for what ran @seen times in view. It has @share of a whole
 * that stands for @weight such executions.
 */
void table_add_executions(struct table *table, const struct census *census,
			  struct estimate share, double weight, uint64_t seen);

/* For qsort(). Equal weights go by their ids. */
int heavier_first(double left, double right, uint64_t left_id,
		  uint64_t right_id);
/* For a list that can be far longer than the code: --top, or else 1,000. */
size_t rows_wanted(const struct analysis_options *options);

/* The three forms of saying that a view needs paths, which the trace lacks. */
struct absence {
	struct layout text;
	struct layout csv;
	struct layout json;
};

extern const struct column absence_column[1];

#define ABSENCE(name, heading)                                                    \
	{                                                                         \
		{ name, heading, SHAPE_LIST, FOR_TEXT, NULL, 0 },                 \
			{ name, NULL, SHAPE_RECORD, FOR_CSV, absence_column, 1 }, \
			{ name, NULL, SHAPE_NULL, FOR_JSON, NULL, 0 },            \
	}

void result_add_absence(struct result *result, const struct absence *absence);

#endif
