// SPDX-License-Identifier: GPL-2.0
/* Accesses by instruction, with its load and its store apart. */
#include "analysis/ranking.h"

static const struct column columns[] = {
	{ "ip", "ip", STYLE_ADDRESS },
	{ "kind", "kind", STYLE_TEXT },
	{ "size", NULL, STYLE_NUMBER },
	{ "place", "line", STYLE_TEXT },
	{ "function", NULL, STYLE_TEXT },
	{ "file", NULL, STYLE_TEXT },
	{ "line", NULL, STYLE_NUMBER },
	{ "module", NULL, STYLE_TEXT },
	{ "offset", NULL, STYLE_ADDRESS },
	SHARE_COLUMNS,
	CLASS_COLUMNS,
	LAST_COLUMNS,
};

static const struct layout layout = {
	.key = "instructions",
	.title = "Hottest instructions, with strides in bytes",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static uint64_t key(const struct mst_site *site, const char *module)
{
	return hash_text(site->kind, module) +
	       (module ? site->offset : site->ip);
}

static void add_row(struct table *table, const struct rank *rank)
{
	const struct mst_site *site = rank->site;

	table_add_known(table, site->ip);
	table_add_text(table, site->kind == MST_LOAD ? "load" : "store");
	table_add_known(table, site->size);
	rank_add_place(table, rank);
	rank_add_function(table, rank);
	table_add_text(table, site->file);
	rank_add_line(table, rank);
	table_add_text(table, rank->module);
	table_add_known(table, site->offset);
	rank_add_share(table, rank);
	rank_add_class(table, rank);
}

static const struct grouping grouping = {
	.layout = &layout,
	.key = key,
	.add_row = add_row,
};

static void *begin(const struct context *context)
{
	return ranking_begin(context, &grouping);
}

const struct view instructions_view = {
	.name = "instructions",
	.purpose = "the hottest loads and stores",
	.needs = NEEDS_SITES,
	.begin = begin,
	.sample = ranking_sample,
	.finish = ranking_finish,
};
