// SPDX-License-Identifier: GPL-2.0
/* Accesses by function. Inlined code counts for the function it came from. */
#include "analysis/digest/rows.h"
#include "analysis/metrics/figures.h"
#include "analysis/ranking.h"

static const struct column columns[] = {
	{ "name", "function", STYLE_TEXT },
	{ "module", NULL, STYLE_TEXT },
	SHARE_COLUMNS,
	{ "classes.constant", "constant", STYLE_SHARE },
	{ "classes.strided", "strided", STYLE_SHARE },
	{ "classes.irregular", "irregular", STYLE_SHARE },
	{ "unclassified", NULL, STYLE_SHARE },
	LAST_COLUMNS,
	MAIN_FIGURE_COLUMNS,
};

static const struct layout layout = {
	.key = "functions",
	.title = "Hottest functions, by share of accesses",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static void add_row(struct table *table, const struct rank *rank)
{
	const struct group *group = rank->group;

	rank_add_function(table, rank);
	table_add_text(table, rank->module);
	rank_add_share(table, rank);
	table_add_classes(table, &rank->context->sites, group->class_weight,
			  group->implied_weight);
	table_add_real(table, group->class_weight[MST_CLASS_UNKNOWN] /
				      group->tally.weight);
}

static void end_row(struct table *table, const struct rank *rank)
{
	rank_add_figures(table, rank, PART_FUNCTION,
			 function_key(rank->site, rank->module));
}

static void end_table(struct result *result, const struct context *context)
{
	if (view_is_named(context->options, &functions_view))
		result_add_parts(result, context, PART_FUNCTION, FOR_TEXT)
			->note = figures_note(context, true);
}

static const struct grouping grouping = {
	.layout = &layout,
	.sheet = SHEET_FUNCTIONS,
	.note = "constant: one address or stack slot; strided: even steps; irregular: neither",
	.neutral_title = "Hottest functions",
	.takes_implied = true,
	.key = function_key,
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

const struct view functions_view = {
	.name = "functions",
	.purpose = "the hottest functions and their access patterns",
	.needs = NEEDS_SITES,
	.needs_if_named = NEEDS_LOCALITY,
	.begin = begin,
	.sample = ranking_sample,
	.finish = ranking_finish,
	.sum = ranking_sum,
	.show = show,
};
