// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/metrics/figures.h"
#include "analysis/ranking.h"
#include "util/alloc.h"

struct ranking {
	const struct context *context;
	const struct grouping *grouping;
	struct map ids; /* from key to group + 1 */
	struct group *groups;
	size_t group_capacity;
	uint32_t *group_of; /* by site */
	size_t nr_sites;
	size_t site_capacity;
};

void *ranking_begin(const struct context *context,
		    const struct grouping *grouping)
{
	struct ranking *ranking = xcalloc(1, sizeof(*ranking));

	ranking->context = context;
	ranking->grouping = grouping;
	return ranking;
}

static uint32_t find_group(struct ranking *ranking, uint32_t id)
{
	const struct context *context = ranking->context;
	const struct mst_site *site = mst_get_site(context->trace, id);
	uint64_t key = ranking->grouping->key(site, site_module(context, site));
	uint64_t found = map_get(&ranking->ids, key);
	size_t count = ranking->ids.count;

	if (found)
		return found - 1;
	map_put(&ranking->ids, key, count + 1);
	ranking->groups = xgrow(ranking->groups, &ranking->group_capacity,
				count + 1, sizeof(*ranking->groups));
	ranking->groups[count] = (struct group){ .hottest = id };
	return count;
}

static struct group *group_of(const struct ranking *ranking, uint32_t site)
{
	return &ranking->groups[ranking->group_of[site]];
}

void ranking_sample(void *state, const struct sample *sample)
{
	struct ranking *ranking = state;
	size_t nr_sites = ranking->context->sites.count;

	ranking->group_of = xgrow(ranking->group_of, &ranking->site_capacity,
				  nr_sites, sizeof(*ranking->group_of));
	for (; ranking->nr_sites < nr_sites; ranking->nr_sites++)
		ranking->group_of[ranking->nr_sites] =
			find_group(ranking, ranking->nr_sites);

	for (uint32_t i = 0; i < sample->nr_uses; i++) {
		const struct site_use *use = &sample->uses[i];
		struct group *group = group_of(ranking, use->site);
		uint64_t implied =
			ranking->grouping->takes_implied ? use->implied : 0;

		group->in_sample += use->count + implied;
		group->nr_implied += implied;
	}
	for (uint32_t i = 0; i < sample->nr_uses; i++) {
		struct group *group = group_of(ranking, sample->uses[i].site);

		tally_add(&group->tally, sample, group->in_sample,
			  sample->count + sample->implied);
		group->in_sample = 0;
	}
	for (uint32_t i = 0; sample->latency && i < sample->count; i++) {
		struct group *group = group_of(ranking, sample->site[i]);

		group->cycles += sample->latency[i];
		group->nr_latencies += sample->latency[i] > 0;
	}
}

static void add_site(struct group *group, const struct sites *sites,
		     uint32_t id)
{
	const struct site_stats *stats = &sites->stats[id];
	enum mst_class class = sites_classify(sites, id);

	group->class_weight[class] += stats->weight;
	group->implied_weight += stats->implied_weight;
	if (stats->weight > sites->stats[group->hottest].weight)
		group->hottest = id;
	if (class == MST_CLASS_STRIDED &&
	    stats->weight > group->stride_weight) {
		group->stride = (int64_t)stats->stride;
		group->stride_weight = stats->weight;
	}
}

static int hotter_first(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	if (left->tally.weight != right->tally.weight)
		return left->tally.weight > right->tally.weight ? -1 : 1;
	return left->hottest < right->hottest ? -1 : 1;
}

void table_add_bounds(struct table *table, const struct census *census,
		      const struct estimate *share)
{
	table_add_real(table, share->low);
	table_add_real(table, share->high);
	if (census_saw_all(census) || isnan(share->low))
		table_add_null(table);
	else
		table_add_format(table, "%.0f-%.0f%%", floor(100 * share->low),
				 ceil(100 * share->high));
}

static void add_last_columns(struct table *table, const struct rank *rank)
{
	const struct census *census = &rank->context->census;
	const struct group *group = rank->group;
	struct estimate time_share = census_time_share(census, &group->tally);

	table_add_real(table, group->cycles / (double)group->nr_latencies);
	table_add_text(table, census->unit != MST_UNIT_NANOSECONDS ?
				      census_share_of(census) :
				      NULL);
	table_add_bounds(table, census, &time_share);
}

static void sort_groups(struct ranking *ranking)
{
	for (uint32_t id = 0; id < ranking->nr_sites; id++)
		add_site(group_of(ranking, id), &ranking->context->sites, id);
	if (ranking->ids.count)
		qsort(ranking->groups, ranking->ids.count, sizeof(struct group),
		      hotter_first);
}

static void ranking_free(struct ranking *ranking)
{
	map_clear(&ranking->ids);
	free(ranking->groups);
	free(ranking->group_of);
	free(ranking);
}

static struct table *begin_table(struct result *result,
				 const struct grouping *grouping)
{
	struct table *table = result_add_table(result, grouping->layout);

	if (result->share_of && grouping->neutral_title)
		table->title = grouping->neutral_title;
	return table;
}

static void add_group(struct table *table, const struct grouping *grouping,
		      struct rank rank, const struct group *group)
{
	if (!group->tally.seen ||
	    table_nr_rows(table) == rank.context->options->top)
		return;
	rank.group = group;
	rank.state = grouping->state;
	grouping->add_row(table, &rank);
	add_last_columns(table, &rank);
	if (grouping->end_row)
		grouping->end_row(table, &rank);
	if (classed_weight(&rank.context->sites, group->class_weight) > 0)
		table->note = grouping->note;
}

void ranking_finish(void *state, struct result *result)
{
	struct ranking *ranking = state;
	const struct context *context = ranking->context;
	const struct grouping *grouping = ranking->grouping;
	struct table *table = begin_table(result, grouping);

	sort_groups(ranking);
	for (size_t i = 0; i < ranking->ids.count; i++)
		add_group(table, grouping,
			  rank_of_site(context, ranking->groups[i].hottest),
			  &ranking->groups[i]);
	if (grouping->end_table)
		grouping->end_table(result, context);
	ranking_free(ranking);
}

static void add_locality(struct group_row *row, const struct ranking *ranking,
			 enum part_kind kind)
{
	const struct context *context = ranking->context;
	uint64_t key = ranking->grouping->key(&row->site,
					      site_module(context, &row->site));
	const struct part *part = parts_find(parts_of(context, kind), key);

	row->footprint = metrics_footprint(context, &part->metrics);
	row->activity = part->metrics.activity;
}

void ranking_sum(void *state, struct digest *digest)
{
	struct ranking *ranking = state;
	const unsigned int sheet = ranking->grouping->sheet;
	const struct context *context = ranking->context;

	sort_groups(ranking);
	for (size_t i = 0; i < ranking->ids.count; i++) {
		const struct group *group = &ranking->groups[i];
		struct group_row row = {
			.group = *group,
			.site = *mst_get_site(context->trace, group->hottest),
			.site_weight =
				context->sites.stats[group->hottest].weight,
		};

		if (!group->tally.seen)
			continue;
		if (context->locality)
			add_locality(&row, ranking,
				     sheet == SHEET_LINES ? PART_LINE :
							    PART_FUNCTION);
		digest_add(digest, sheet, &row);
	}
	ranking_free(ranking);
}

static bool shows_locality(const struct context *context)
{
	return view_is_named(context->options, &functions_view) ||
	       view_is_named(context->options, &lines_view);
}

static void add_summed_locality(struct result *result,
				const struct context *context,
				unsigned int sheet,
				const struct group_row *rows, size_t count)
{
	static const struct column columns[] = {
		{ NULL, "name", STYLE_TEXT },
		{ NULL, "footprint", STYLE_BYTES },
		{ NULL, "growth", STYLE_SHARE },
		{ NULL, "reuse", STYLE_NUMBER },
		{ NULL, "line use", STYLE_SHARE },
	};
	static const struct layout layout = {
		"locality",
		"Their locality, with the footprints of all ranks added",
		SHAPE_LIST, FOR_TEXT, COLUMNS(columns)
	};
	struct table *table = result_add_table(result, &layout);

	for (size_t i = 0; i < count && i < context->options->top; i++) {
		struct rank rank = rank_of_place(context, &rows[i].site);

		if (sheet == SHEET_LINES)
			rank_add_place(table, &rank);
		else
			rank_add_function(table, &rank);
		table_add_real(table, rows[i].footprint.value);
		table_add_locality(table, context, &rows[i].activity);
	}
	if (count)
		table->note =
			"growth: accesses whose block is new to their span of 256; reuse: mean distance in blocks";
}

void ranking_show(const struct digest *digest, const struct context *context,
		  const struct grouping *grouping, struct result *result)
{
	const unsigned int sheet = grouping->sheet;
	struct table *table = begin_table(result, grouping);
	size_t count;
	struct group_row *rows = digest_hottest_first(digest, sheet, &count);

	for (size_t i = 0; i < count; i++) {
		struct rank rank = rank_of_place(context, &rows[i].site);

		rank.summed = shows_locality(context) ? &rows[i] : NULL;
		add_group(table, grouping, rank, &rows[i].group);
	}
	if (view_is_named(context->options,
			  sheet == SHEET_LINES ? &lines_view : &functions_view))
		add_summed_locality(result, context, sheet, rows, count);
	free(rows);
}

void rank_add_figures(struct table *table, const struct rank *rank,
		      unsigned int kind, uint64_t key)
{
	if (rank->summed) {
		table_add_estimate(table, &rank->summed->footprint);
		table_add_locality(table, rank->context,
				   &rank->summed->activity);
	} else {
		table_add_main_figures(table, rank->context, kind, key);
	}
}

void rank_add_share(struct table *table, const struct rank *rank)
{
	const struct census *census = &rank->context->census;
	const struct tally *tally = &rank->group->tally;
	struct estimate share = { NAN, NAN, NAN, NULL };

	if (census->unit != MST_UNIT_NANOSECONDS)
		share = share_estimate(tally, &census->kept,
				       census_doubt(census));
	table_add_real(table, share.value);
	table_add_bounds(table, census, &share);
	table_add_real(table, census_time_share(census, tally).value);
	table_add_count(table, tally->seen - rank->group->nr_implied);
}

void rank_add_class(struct table *table, const struct rank *rank)
{
	const struct group *group = rank->group;
	enum mst_class most = MST_CLASS_UNKNOWN;

	/* A tie goes to the less regular, which is the one that costs. */
	for (int class = MST_CLASS_CONSTANT; class < NR_CLASSES; class ++)
		if (group->class_weight[class] > 0 &&
		    group->class_weight[class] >= group->class_weight[most])
			most = class;
	table_add_text(table, class_name(most));
	if (most == MST_CLASS_STRIDED && group->stride)
		table_add_signed(table, group->stride);
	else
		table_add_null(table);
}
