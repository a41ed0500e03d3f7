// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/places.h"
#include "analysis/predict/culprits.h"
#include "analysis/predict/ranges.h"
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
	ESTIMATE_COLUMNS("miss_ratio", "miss ratio", STYLE_SHARE), \
	ESTIMATE_COLUMNS("misses", "misses", STYLE_NUMBER)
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

static uint32_t by_function(const void *functions, uint32_t site,
			    uint32_t object)
{
	(void)object;
	return ((const struct function_ids *)functions)->of_site[site];
}

static uint32_t by_object(const void *nothing, uint32_t site, uint32_t object)
{
	(void)nothing;
	(void)site;
	return object;
}

/* One row for each function, or else each object. The caller frees them. */
static struct culprit_row *rows_of(const struct context *context,
				   const struct misses *misses,
				   const struct function_ids *functions,
				   const struct mark *mark, size_t *count)
{
	const struct miss_grouping grouping = {
		functions ? functions->count : objects_count(context->objects),
		functions ? by_function : by_object,
		functions,
	};
	struct miss_figures *figures =
		misses_by_group(misses, &grouping, mark->cache);
	struct culprit_row *rows =
		xcalloc(grouping.nr_groups + 1, sizeof(*rows));

	for (uint32_t i = 0; i < grouping.nr_groups; i++) {
		rows[i].mark = *mark;
		rows[i].figures = figures[i];
		if (functions) {
			rows[i].site = *mst_get_site(context->trace,
						     functions->a_site[i]);
		} else {
			rows[i].object = objects_get(context->objects, i)->name;
			rows[i].family =
				object_family(objects_get(context->objects, i));
		}
	}
	free(figures);
	*count = grouping.nr_groups;
	return rows;
}

static void add_name(struct table *table, const struct context *context,
		     const struct culprit_row *row)
{
	struct rank rank = rank_of_place(context, &row->site);

	if (row->object)
		table_add_text(table, row->object);
	else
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
	const struct culprit_row *rows = all;
	double left = digest_rounded(rows[i].figures.share.value),
	       right = digest_rounded(rows[j].figures.share.value);

	return left != right ? (left < right) - (left > right) :
			       (i > j) - (i < j);
}

/* Of one cache. Frees @rows. */
static void add_rows(struct table *tables[2], const struct context *context,
		     struct culprit_row *rows, size_t nr_rows)
{
	uint32_t *order = xcalloc(nr_rows + 1, sizeof(*order));
	size_t count = 0;

	for (uint32_t i = 0; i < nr_rows; i++)
		if (rows[i].figures.share.value >= SHARE_MIN)
			order[count++] = i;
	qsort_r(order, count, sizeof(*order), by_share, rows);
	for (size_t i = 0; i < count && i < context->options->top; i++) {
		const struct culprit_row *row = &rows[order[i]];

		for (int j = 0; j <= (i < TEXT_ROWS_MAX); j++) {
			table_add_text(tables[j], row->mark.name);
			table_add_real(tables[j], row->mark.cache.bytes);
			add_name(tables[j], context, row);
			add_figures(tables[j], &row->figures);
		}
	}
	free(order);
	free(rows);
}

static void begin_tables(struct table *tables[2], struct result *result,
			 bool of_objects)
{
	const struct layout *layouts =
		of_objects ? object_layouts : function_layouts;

	for (int i = 0; i < 2; i++)
		tables[i] = result_add_table(result, &layouts[i]);
}

void culprits_add(struct result *result, const struct context *context,
		  const struct misses *misses, const struct marks *marks)
{
	struct function_ids functions = function_ids_of(context);

	for (int of_objects = 0; of_objects < 2; of_objects++) {
		struct table *tables[2];

		begin_tables(tables, result, of_objects);
		for (size_t i = 0; i < marks->count; i++) {
			struct culprit_row *rows;
			size_t count;

			if (marks->all[i].is_reach_only)
				continue;
			rows = rows_of(context, misses,
				       of_objects ? NULL : &functions,
				       &marks->all[i], &count);
			add_rows(tables, context, rows, count);
		}
	}
	function_ids_free(&functions);
}

/* What is unknown of nothing is nothing. */
static struct estimate weighed(struct estimate ratio, double weight)
{
	if (weight == 0)
		return (struct estimate){ 0, 0, 0, ratio.method };
	return estimate_times(ratio, weight);
}

static void sum_cache(struct digest *digest, const struct context *context,
		      const struct misses *misses,
		      const struct function_ids *functions,
		      const struct mark *mark)
{
	double weight = context->census.kept.weight;
	double missed = misses_ratio(misses, mark->cache).value * weight;
	size_t count;
	struct culprit_row *rows =
		rows_of(context, misses, functions, mark, &count);

	for (size_t i = 0; i < count; i++) {
		struct miss_figures *figures = &rows[i].figures;

		if (!(figures->accesses > 0 || figures->share.value > 0))
			continue;
		figures->accesses *= weight;
		figures->ratio = weighed(figures->ratio, figures->accesses);
		figures->share = weighed(figures->share, missed);
		digest_add(digest, SHEET_CULPRITS, &rows[i]);
	}
	free(rows);
}

void culprits_sum(struct digest *digest, const struct context *context,
		  const struct misses *misses, const struct marks *marks)
{
	struct function_ids functions = function_ids_of(context);

	for (size_t i = 0; i < marks->count; i++) {
		if (marks->all[i].is_reach_only)
			continue;
		sum_cache(digest, context, misses, &functions, &marks->all[i]);
		sum_cache(digest, context, misses, NULL, &marks->all[i]);
	}
	function_ids_free(&functions);
}

/* The rows of @digest for one cache, as ratios again. */
static struct culprit_row *summed_rows(const struct digest *digest,
				       const struct mark *mark, bool of_objects,
				       size_t *count)
{
	size_t nr_all;
	const struct culprit_row *all =
		digest_rows(digest, SHEET_CULPRITS, &nr_all);
	struct culprit_row *rows = xcalloc(nr_all + 1, sizeof(*rows));
	double weight = 0, missed = 0;

	*count = 0;
	for (; nr_all; nr_all--, all++) {
		if (mark_key(&all->mark) != mark_key(mark) ||
		    !!all->object != of_objects)
			continue;
		rows[(*count)++] = *all;
		weight += all->figures.accesses;
		missed += all->figures.share.value;
	}
	for (size_t i = 0; i < *count; i++) {
		struct miss_figures *figures = &rows[i].figures;

		figures->ratio =
			estimate_times(figures->ratio, 1 / figures->accesses);
		figures->share = estimate_times(figures->share, 1 / missed);
		figures->accesses /= weight;
	}
	return rows;
}

void culprits_show(struct result *result, const struct context *context,
		   const struct digest *digest, const struct mark *marks,
		   size_t nr_marks)
{
	for (int of_objects = 0; of_objects < 2; of_objects++) {
		struct table *tables[2];

		begin_tables(tables, result, of_objects);
		for (size_t i = 0; i < nr_marks; i++) {
			size_t count;
			struct culprit_row *rows = summed_rows(
				digest, &marks[i], of_objects, &count);

			add_rows(tables, context, rows, count);
		}
	}
}
