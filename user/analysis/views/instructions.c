// SPDX-License-Identifier: GPL-2.0
/* Accesses by instruction, with its load and its store apart. */
#include <math.h>
#include <stdlib.h>

#include "analysis/code/cells.h"
#include "analysis/code/feeds.h"
#include "analysis/code/rates.h"
#include "analysis/ranking.h"
#include "util/alloc.h"

/* Of a site; in the end, of all the sites of an instruction. */
struct extras {
	struct rates rates;
	struct tally lanes;
};

struct instructions {
	const struct context *context;
	struct grouping grouping;
	void *ranking;
	struct feeds *feeds;
	struct extras *extras; /* by site */
	size_t capacity;
	bool has_rates;

	/* While it finishes. */
	struct map first_sites; /* from an instruction's key, plus 1 */
	struct result *result;
	struct table *addresses;
};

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
	EXECUTION_COLUMNS,
	RATE_COLUMNS,
	{ "dependence", NULL, STYLE_TEXT },
	PLACE_COLUMNS("feeder_", NULL, NULL, NULL),
	{ "feeder_part", NULL, STYLE_SHARE },
};

static const struct layout layout = {
	.key = "instructions",
	.title = "Hottest instructions, with strides in bytes",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static const struct column address_columns[] = {
	PLACE_COLUMNS("", "ip", "line", NULL),
	{ NULL, "address is", STYLE_TEXT },
	PLACE_COLUMNS("feeder_", "from the load at", "line", NULL),
	{ NULL, "how often", STYLE_SHARE },
};

static const struct layout address_layout = {
	.key = "addresses",
	.title = "Where their addresses come from",
	.audience = FOR_TEXT,
	COLUMNS(address_columns),
};

static void add_feeding(struct table *table, const struct mst_reader *trace,
			const struct feeding *feeding)
{
	static const char *const names[] = {
		[ADDRESSING_COMPUTED] = "computed",
		[ADDRESSING_INDEXED] = "indexed",
		[ADDRESSING_CHAIN] = "chain",
	};

	table_add_text(table, names[feeding->addressing]);
	table_add_place(table, trace, mst_get_site(trace, feeding->feeder));
	table_add_real(table, feeding->part);
}

static void add_addressing(struct instructions *view, struct table *table,
			   const struct rank *rank)
{
	const struct context *context = view->context;
	uint32_t site = rank->group->hottest;
	struct feeding feeding = feeds_judge(view->feeds, site);
	bool is_irregular =
		sites_classify(&context->sites, site) == MST_CLASS_IRREGULAR;

	if (feeding.addressing == ADDRESSING_COMPUTED && !is_irregular)
		feeding.addressing = ADDRESSING_UNKNOWN;
	add_feeding(table, context->trace, &feeding);
	if (feeding.addressing == ADDRESSING_UNKNOWN && !is_irregular)
		return;
	if (!view->addresses)
		view->addresses =
			result_add_table(view->result, &address_layout);
	if (feeding.addressing == ADDRESSING_UNKNOWN) {
		view->addresses->note =
			"To tell indexed loads from chains, record with --source burst or --source step.";
		return;
	}
	view->addresses->note =
		"Indexed loads can overlap. In a chain each waits for the one before: see --view pairs.";
	table_add_place(view->addresses, context->trace, rank->site);
	add_feeding(view->addresses, context->trace, &feeding);
}

static void add_executions(struct table *table, const struct rank *rank,
			   const struct tally *lanes)
{
	const struct census *census = &rank->context->census;
	const struct tally *tally = &rank->group->tally;
	double runs_per_access = 1 - lanes->weight / tally->weight;

	table_add_executions(
		table, census,
		share_estimate(tally, &census->kept, census_doubt(census)),
		census->kept.weight * runs_per_access,
		tally->seen - lanes->seen);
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

static void end_row(struct table *table, const struct rank *rank)
{
	struct instructions *view = rank->state;
	uint64_t key = instruction_key(rank->site, rank->module);
	const struct extras *extras =
		&view->extras[map_get(&view->first_sites, key) - 1];

	add_executions(table, rank, &extras->lanes);
	table_add_rates(table, &extras->rates);
	add_addressing(view, table, rank);
}

static void *begin(const struct context *context)
{
	struct instructions *view = xcalloc(1, sizeof(*view));

	view->context = context;
	view->grouping = (struct grouping){
		.layout = &layout,
		.key = instruction_key,
		.add_row = add_row,
		.end_row = end_row,
		.state = view,
	};
	view->ranking = ranking_begin(context, &view->grouping);
	view->feeds = feeds_new(context);
	return view;
}

static void make_room(struct instructions *view)
{
	view->extras =
		xextend(view->extras, &view->capacity,
			view->context->sites.count, sizeof(*view->extras));
}

static void add_sample(void *state, const struct sample *sample)
{
	struct instructions *view = state;

	feeds_add(view->feeds, sample);
	if (!sample->count)
		return;
	ranking_sample(view->ranking, sample);
	if (!sample->level && !sample->outcome)
		return;
	view->has_rates = true;
	make_room(view);
	for (uint32_t i = 0; i < sample->count; i++)
		rates_add(&view->extras[sample->site[i]].rates,
			  sample->level ? sample->level[i] : MST_LEVEL_UNKNOWN,
			  sample->outcome ? sample->outcome[i] : 0);
}

/* Each process has sites of its own for an instruction. */
static void merge_sites(struct instructions *view)
{
	const struct mst_reader *trace = view->context->trace;

	make_room(view);
	for (uint32_t id = 0; id < view->context->sites.count; id++) {
		uint64_t key = site_key(trace, mst_get_site(trace, id));
		uint64_t first = map_get(&view->first_sites, key);
		struct extras *sum = &view->extras[first ? first - 1 : id];
		struct tally lanes = feeds_lanes(view->feeds, id);

		if (first)
			rates_merge(&sum->rates, &view->extras[id].rates);
		else
			map_put(&view->first_sites, key, id + 1);
		sum->lanes.seen += lanes.seen;
		sum->lanes.weight += lanes.weight;
	}
}

static void finish(void *state, struct result *result)
{
	struct instructions *view = state;
	struct table *table;

	merge_sites(view);
	view->result = result;
	ranking_finish(view->ranking, result);
	table = (struct table *)result_find(result, layout.key);
	if (table->nr_cells)
		table->note =
			view->has_rates ?
				"Rates are among the samples: an event that picks slow accesses raises them." :
				"Miss, TLB and mispredict rates need hardware: record with --source pebs or perf.";
	feeds_free(view->feeds);
	map_clear(&view->first_sites);
	free(view->extras);
	free(view);
}

const struct view instructions_view = {
	.name = "instructions",
	.purpose =
		"the hottest loads and stores, and what feeds their addresses",
	.needs = NEEDS_SITES | NEEDS_DROPPED,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
