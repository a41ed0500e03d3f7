// SPDX-License-Identifier: GPL-2.0
/* Accesses by source line, or by instruction where the line is not known. */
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
};

static const struct layout layout = {
	.key = "lines",
	.title = "Hottest lines, with strides in bytes",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static uint64_t key(const struct mst_site *site, const char *module)
{
	if (site->file && site->line)
		return hash_text(site->line * UINT64_C(0x10000), site->file);
	return hash_text(0, module) + (module ? site->offset : site->ip);
}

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

static const struct grouping grouping = {
	.layout = &layout,
	.key = key,
	.add_row = add_row,
};

static void *begin(const struct context *context)
{
	return ranking_begin(context, &grouping);
}

const struct view lines_view = {
	.name = "lines",
	.purpose = "the hottest source lines and their strides",
	.needs = NEEDS_SITES,
	.begin = begin,
	.sample = ranking_sample,
	.finish = ranking_finish,
};
