// SPDX-License-Identifier: GPL-2.0
/* Accesses by source line, or by instruction where the line is not known. */
#include "analysis/digest/rows.h"
#include "analysis/metrics/figures.h"
#include "analysis/ranking.h"

static const struct column columns[] = {
	{ "place", "line", STYLE_TEXT },
	{ "function", "function", STYLE_TEXT },
	{ "file", NULL, STYLE_TEXT },
	{ "line", NULL, STYLE_NUMBER },
	{ "module", NULL, STYLE_TEXT },
	SHARE_COLUMNS,
	CLASS_COLUMNS,
	LAST_COLUMNS,
	MAIN_FIGURE_COLUMNS,
};

static const struct layout layout = {
	.key = "lines",
	.title = "Hottest lines, with strides in bytes",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static void add_row(struct table *table, const struct rank *rank)
{
	rank_add_place(table, rank);
	rank_add_function(table, rank);
	table_add_text(table, rank->site->file);
	rank_add_line(table, rank);
	table_add_text(table, rank->module);
	rank_add_share(table, rank);
	rank_add_class(table, rank);
}

static void end_row(struct table *table, const struct rank *rank)
{
	rank_add_figures(table, rank, PART_LINE,
			 line_key(rank->site, rank->module));
}

static void end_table(struct result *result, const struct context *context)
{
	if (view_is_named(context->options, &lines_view))
		result_add_parts(result, context, PART_LINE, FOR_TEXT)->note =
			figures_note(context, true);
}

static const struct grouping grouping = {
	.layout = &layout,
	.sheet = SHEET_LINES,
	.key = line_key,
	.add_row = add_row,
	.end_row = end_row,
	.end_table = end_table,
};

static void *begin(const struct context *context)
{
	return ranking_begin(context, &grouping);
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	ranking_show(digest, context, &grouping, result);
}

const struct view lines_view = {
	.name = "lines",
	.purpose = "the hottest source lines and their strides",
	.needs = NEEDS_SITES,
	.needs_if_named = NEEDS_LOCALITY,
	.begin = begin,
	.sample = ranking_sample,
	.finish = ranking_finish,
	.sum = ranking_sum,
	.show = show,
};
