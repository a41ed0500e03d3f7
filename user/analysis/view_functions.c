// SPDX-License-Identifier: GPL-2.0
/* Accesses by function. Inlined code counts for the function it came from. */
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
};

static const struct layout layout = {
	.key = "functions",
	.title = "Hottest functions, by share of accesses",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static uint64_t key(const struct mst_site *site, const char *module)
{
	return hash_text(hash_text(0, module), site->function);
}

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

static const struct grouping grouping = {
	.layout = &layout,
	.note = "constant: one address or stack slot; strided: even steps; irregular: neither",
	.neutral_title = "Hottest functions",
	.takes_implied = true,
	.key = key,
	.add_row = add_row,
};

static void *begin(const struct context *context)
{
	return ranking_begin(context, &grouping);
}

const struct view functions_view = {
	.name = "functions",
	.purpose = "the hottest functions and their access patterns",
	.needs = NEEDS_SITES,
	.begin = begin,
	.sample = ranking_sample,
	.finish = ranking_finish,
};
