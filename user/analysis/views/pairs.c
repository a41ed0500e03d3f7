// SPDX-License-Identifier: GPL-2.0
/* What runs near each load, and whether it can go on while the load is slow. */
#include <math.h>
#include <stdlib.h>

#include "analysis/code/cells.h"
#include "analysis/code/shadow.h"
#include "util/alloc.h"

#define DEFAULT_REACH 64
#define REACH_MAX 512

/* A slow load stalls the program with fewer loads to overlap, or more waiting. */
#define STALLS_BELOW 2
#define STALLS_BELOW_PART 0.25
#define STALLS_WAITING 0.5
#define HIDDEN_FROM 4

#define NEEDS_HARDWARE                                                         \
	"Stall cycles, wasted issue slots and loads really in flight need paired hardware timestamps."

struct pairs {
	const struct context *context;
	struct code code;
	struct shadows shadows;
	struct passages *passages;
	bool has_paths;
};

static const struct column frame_columns[] = {
	{ "within", NULL, STYLE_NUMBER },
	{ "needs_hardware", NULL, STYLE_TEXT },
};

static const struct layout frame_layout = {
	.key = "pairs",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(frame_columns),
};

static const struct column load_columns[] = {
	PLACE_COLUMNS("", "ip", "line", NULL),
	{ "seen", "seen", STYLE_NUMBER },
	{ "use_distance", "use after", STYLE_NUMBER },
	{ "used", NULL, STYLE_SHARE },
	{ "iteration", "iteration", STYLE_NUMBER },
	{ "repeated", NULL, STYLE_SHARE },
	{ "waiting", "waiting", STYLE_SHARE },
	{ "loads", NULL, STYLE_NUMBER },
	{ "overlap", "overlap", STYLE_NUMBER },
	{ "matters", "if slow", STYLE_TEXT },
};

static const struct layout load_layout = {
	.key = "pairs.loads",
	.title =
		"Hottest loads and the instructions just after them (see --within)",
	.audience = FOR_ALL,
	COLUMNS(load_columns),
};

static const struct column pair_columns[] = {
	PLACE_COLUMNS("first_", "first", "line", NULL),
	{ "first_kind", NULL, STYLE_TEXT },
	PLACE_COLUMNS("second_", "then", "line", NULL),
	{ "second_kind", NULL, STYLE_TEXT },
	{ "together", "together", STYLE_SHARE },
	{ "distance", "apart", STYLE_NUMBER },
	{ "dependent", "waits", STYLE_SHARE },
};

static const struct layout pair_layout = {
	.key = "pairs.together",
	.title =
		"Hottest pairs: how often the second follows the first, and waits for it",
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(pair_columns),
};

static const struct absence absence = ABSENCE("pairs", "Hottest pairs");

/* 0 if it is out of range. */
static uint32_t parse_reach(const char *text)
{
	char *end;
	long reach = strtol(text, &end, 10);

	return *end || reach < 1 || reach > REACH_MAX ? 0 : reach;
}

static const char *check_reach(const char *text)
{
	return parse_reach(text) ? NULL : "a number from 1 to 512";
}

static const struct setting reach_setting = {
	"within", "W",
	"pairs: how many instructions apart at most (default 64)", check_reach
};

static void *begin(const struct context *context)
{
	const char *reach = setting_text(context->options, &reach_setting);
	struct pairs *view = xcalloc(1, sizeof(*view));

	view->context = context;
	view->code.trace = context->trace;
	view->shadows.code = &view->code;
	view->shadows.reach = reach ? parse_reach(reach) : DEFAULT_REACH;
	view->passages = passages_new(&view->code, view->shadows.reach,
				      shadows_study, &view->shadows);
	return view;
}

static void add_sample(void *state, const struct sample *sample)
{
	struct pairs *view = state;

	view->has_paths |= passages_add(view->passages, sample);
}

static const char *verdict(double overlap, double loads, double waiting)
{
	if (overlap < STALLS_BELOW || overlap < STALLS_BELOW_PART * loads ||
	    waiting >= STALLS_WAITING)
		return "stalls";
	return overlap < HIDDEN_FROM ? "partly hidden" : "hidden";
}

static void add_load(struct table *table, const struct pairs *view,
		     const struct shadow *shadow)
{
	const struct mst_reader *trace = view->context->trace;
	double waiting = shadow->waiting / shadow->weight / view->shadows.reach;
	double loads = shadow->loads / shadow->weight;
	double overlap = shadow->ready / shadow->weight;

	table_add_place(table, trace, mst_get_site(trace, shadow->site));
	table_add_count(table, shadow->seen);
	table_add_real(table, shadow->use_distance / shadow->used);
	table_add_real(table, shadow->used / shadow->weight);
	table_add_real(table, shadow->repeat_distance / shadow->repeated);
	table_add_real(table, shadow->repeated / shadow->weight);
	table_add_real(table, waiting);
	table_add_real(table, loads);
	table_add_real(table, overlap);
	table_add_text(table, verdict(overlap, loads, waiting));
}

static void add_member(struct table *table, const struct mst_reader *trace,
		       uint32_t id)
{
	const struct mst_site *site = mst_get_site(trace, id);

	table_add_place(table, trace, site);
	table_add_text(table, site->kind == MST_LOAD ? "load" : "store");
}

static void add_pair(struct table *table, const struct pairs *view,
		     const struct pair *pair)
{
	add_member(table, view->context->trace, pair->first);
	add_member(table, view->context->trace, pair->second);
	table_add_real(table,
		       pair->weight /
			       view->shadows.shadows[pair->first].weight);
	table_add_real(table, pair->distance / pair->weight);
	table_add_real(table, pair->dependent / pair->weight);
}

static int hotter_load(const void *a, const void *b)
{
	const struct shadow *left = a, *right = b;

	return heavier_first(left->weight, right->weight, left->site,
			     right->site);
}

static int hotter_pair(const void *a, const void *b)
{
	const struct pair *left = a, *right = b;

	if (left->weight != right->weight)
		return heavier_first(left->weight, right->weight, 0, 0);
	return heavier_first(left->dependent, right->dependent,
			     (uint64_t)left->first << 32 | left->second,
			     (uint64_t)right->first << 32 | right->second);
}

static void add_loads(struct result *result, const struct pairs *view,
		      const bool *is_kept)
{
	const struct shadows *shadows = &view->shadows;
	struct table *table = result_add_table(result, &load_layout);
	struct shadow *loads = xcalloc(shadows->nr_sites, sizeof(*loads));
	size_t count = 0;

	for (size_t i = 0; i < shadows->nr_sites; i++)
		if (shadows->shadows[i].seen && is_kept[i] &&
		    view->code.roles[i] == ROLE_LOAD)
			loads[count++] = shadows->shadows[i];
	qsort(loads, count, sizeof(*loads), hotter_load);
	for (size_t i = 0; i < count && i < view->context->options->top; i++)
		add_load(table, view, &loads[i]);
	table->note =
		count ? "In instructions. Waiting: those that need the load's value. Overlap: loads that can start anyway." :
			"No load has enough after it in its window: lower --within, or record with a longer --window.";
	free(loads);
}

static void add_pairs(struct result *result, struct pairs *view,
		      const bool *is_kept)
{
	struct table *table = result_add_table(result, &pair_layout);
	size_t count = 0, rows = rows_wanted(view->context->options);
	struct pair *pairs = view->shadows.pairs;

	for (size_t i = 0; i < view->shadows.nr_pairs; i++)
		if (is_kept[pairs[i].first] && is_kept[pairs[i].second])
			pairs[count++] = pairs[i];
	if (count)
		qsort(pairs, count, sizeof(*pairs), hotter_pair);
	for (size_t i = 0; i < count && i < rows; i++)
		add_pair(table, view, &pairs[i]);
	table->note = NEEDS_HARDWARE;
}

static void add_tables(struct result *result, struct pairs *view)
{
	const struct sites *sites = &view->context->sites;
	struct table *frame = result_add_table(result, &frame_layout);
	bool *is_kept = xcalloc(view->code.nr_sites, sizeof(*is_kept));

	table_add_count(frame, view->shadows.reach);
	table_add_text(frame, NEEDS_HARDWARE);
	shadows_update(&view->shadows);
	for (size_t i = 0; i < view->code.nr_sites && i < sites->count; i++)
		is_kept[view->shadows.leaders[i]] |= sites->stats[i].seen > 0;
	add_loads(result, view, is_kept);
	add_pairs(result, view, is_kept);
	free(is_kept);
}

static void finish(void *state, struct result *result)
{
	struct pairs *view = state;

	passages_finish(view->passages);
	if (view->has_paths)
		add_tables(result, view);
	else
		result_add_absence(result, &absence);
	shadows_free(&view->shadows);
	code_free(&view->code);
	free(view);
}

static const struct setting *const settings[] = { &reach_setting, NULL };

const struct view pairs_view = {
	.name = "pairs",
	.purpose = "instructions that run close together, and overlap",
	.needs = NEEDS_SITES | NEEDS_DROPPED,
	.settings = settings,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
