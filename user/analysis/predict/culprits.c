// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/culprits.h"
#include "analysis/predict/ranges.h"
#include "analysis/ranking.h"
#include "util/alloc.h"

/* A group with less of every cache's misses gets no row. */
#define SHARE_MIN 0.001
#define TEXT_ROWS_MAX 5

/* clang-format off */
#define CULPRIT_COLUMNS(what) \
	{ "cache", "cache", STYLE_TEXT }, \
	{ "bytes", NULL, STYLE_BYTES }, \
	{ "name", what, STYLE_TEXT }, \
	{ "share", "of misses", STYLE_SHARE }, \
	{ "share_low", NULL, STYLE_SHARE }, \
	{ "share_high", NULL, STYLE_SHARE }, \
	{ NULL, "range", STYLE_TEXT }, \
	{ "access_share", "of accesses", STYLE_SHARE }, \
	{ "miss_ratio.value", "miss ratio", STYLE_SHARE }, \
	{ "miss_ratio.low", NULL, STYLE_SHARE }, \
	{ "miss_ratio.high", NULL, STYLE_SHARE }, \
	{ "miss_ratio.method", NULL, STYLE_TEXT }, \
	{ "misses.value", "misses", STYLE_NUMBER }, \
	{ "misses.low", NULL, STYLE_NUMBER }, \
	{ "misses.high", NULL, STYLE_NUMBER }, \
	{ "misses.method", NULL, STYLE_TEXT }
/* clang-format on */

static const struct column function_columns[] = { CULPRIT_COLUMNS("function") };
static const struct column object_columns[] = { CULPRIT_COLUMNS("object") };

/* JSON has every row, and text the first few for each cache. */
static const struct layout function_layouts[] = {
	{ "function_misses", NULL, SHAPE_LIST, FOR_JSON,
	  COLUMNS(function_columns) },
	{ "function_misses", "Functions that miss most", SHAPE_LIST, FOR_TEXT,
	  COLUMNS(function_columns) },
};

static const struct layout object_layouts[] = {
	{ "object_misses", NULL, SHAPE_LIST, FOR_JSON,
	  COLUMNS(object_columns) },
	{ "object_misses", "Objects that miss most", SHAPE_LIST, FOR_TEXT,
	  COLUMNS(object_columns) },
};

struct functions {
	uint32_t *of_site;
	uint32_t *a_site; /* of each function */
	uint32_t count;
};

struct listing {
	const struct context *context;
	const struct functions *functions; /* NULL for objects */
	struct miss_grouping grouping;
	const struct layout *layouts;
};

static const char *module_of(const struct context *context,
			     const struct mst_site *site)
{
	const struct mst_module *module =
		mst_get_module(context->trace, site->module);

	return module ? module->path : NULL;
}

static struct functions find_functions(const struct context *context)
{
	struct functions functions = { 0 };
	struct map ids = { 0 };
	uint32_t nr_sites = 0;

	while (mst_get_site(context->trace, nr_sites))
		nr_sites++;
	functions.of_site = xcalloc(nr_sites + 1, sizeof(uint32_t));
	functions.a_site = xcalloc(nr_sites + 1, sizeof(uint32_t));
	for (uint32_t id = 0; id < nr_sites; id++) {
		const struct mst_site *site = mst_get_site(context->trace, id);
		uint64_t key = hash_text(hash_text(0, module_of(context, site)),
					 site->function);

		if (!map_get(&ids, key)) {
			functions.a_site[functions.count] = id;
			map_put(&ids, key, ++functions.count);
		}
		functions.of_site[id] = map_get(&ids, key) - 1;
	}
	map_clear(&ids);
	return functions;
}

static uint32_t by_function(const void *functions, uint32_t site,
			    uint32_t object)
{
	(void)object;
	return ((const struct functions *)functions)->of_site[site];
}

static uint32_t by_object(const void *nothing, uint32_t site, uint32_t object)
{
	(void)nothing;
	(void)site;
	return object;
}

static void add_name(struct table *table, const struct listing *listing,
		     uint32_t group)
{
	const struct context *context = listing->context;
	struct rank rank = { .context = context };

	if (!listing->functions) {
		table_add_text(table,
			       objects_get(context->objects, group)->name);
		return;
	}
	rank.site =
		mst_get_site(context->trace, listing->functions->a_site[group]);
	rank.module = module_of(context, rank.site);
	rank_add_function(table, &rank);
}

static void add_figures(struct table *table, const struct miss_figures *figures)
{
	table_add_real(table, figures->share.value);
	table_add_real(table, figures->share.low);
	table_add_real(table, figures->share.high);
	table_add_share_range(table, &figures->share);
	table_add_real(table, figures->accesses);
	table_add_fractional(table, &figures->ratio);
	table_add_estimate(table, &figures->count);
}

static int by_share(const void *a, const void *b, void *all)
{
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
	const struct miss_figures *figures = all;
	double left = figures[i].share.value, right = figures[j].share.value;

	return left != right ? (left < right) - (left > right) :
			       (i > j) - (i < j);
}

static void add_cache(struct table *tables[2], const struct listing *listing,
		      const struct misses *misses, const struct mark *mark)
{
	struct miss_figures *figures =
		misses_by_group(misses, &listing->grouping, mark->cache);
	uint32_t *order =
		xcalloc(listing->grouping.nr_groups + 1, sizeof(*order));
	size_t count = 0, top = listing->context->options->top;

	for (uint32_t i = 0; i < listing->grouping.nr_groups; i++)
		if (figures[i].share.value >= SHARE_MIN)
			order[count++] = i;
	qsort_r(order, count, sizeof(*order), by_share, figures);
	for (size_t i = 0; i < count && i < top; i++) {
		for (int j = 0; j <= (i < TEXT_ROWS_MAX); j++) {
			table_add_text(tables[j], mark->name);
			table_add_real(tables[j], mark->cache.bytes);
			add_name(tables[j], listing, order[i]);
			add_figures(tables[j], &figures[order[i]]);
		}
	}
	free(order);
	free(figures);
}

static void add_listing(struct result *result, const struct listing *listing,
			const struct misses *misses, const struct marks *marks)
{
	struct table *tables[2];

	for (int i = 0; i < 2; i++)
		tables[i] = result_add_table(result, &listing->layouts[i]);
	for (size_t i = 0; i < marks->count; i++)
		if (!marks->all[i].is_reach_only)
			add_cache(tables, listing, misses, &marks->all[i]);
}

void culprits_add(struct result *result, const struct context *context,
		  const struct misses *misses, const struct marks *marks)
{
	struct functions functions = find_functions(context);
	const struct listing listings[] = {
		{ context,
		  &functions,
		  { functions.count, by_function, &functions },
		  function_layouts },
		{ context,
		  NULL,
		  { objects_count(context->objects), by_object, NULL },
		  object_layouts },
	};

	for (size_t i = 0; i < ARRAY_SIZE(listings); i++)
		add_listing(result, &listings[i], misses, marks);
	free(functions.of_site);
	free(functions.a_site);
}
