// SPDX-License-Identifier: GPL-2.0
/* Footprint, growth, reuse and line use, of the run and of its parts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/metrics/figures.h"
#include "analysis/metrics/timeline.h"
#include "analysis/places.h"
#include "util/alloc.h"

/* Sets of kinds have a bit for each part_kind, and this one. */
#define BY_INTERVAL (1u << NR_PART_KINDS)
#define BY_DEFAULT "function,object"

struct metrics_state {
	const struct context *context;
	unsigned int kinds;
	struct timeline *timeline; /* or NULL */
};

static const struct column part_columns[] = { PART_COLUMNS };

static const struct layout run_layout = {
	.key = "metrics.run",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(part_columns),
};

static const struct layout interval_layout = {
	.key = "metrics.intervals",
	.title = "Locality by interval, with the footprint split by pattern",
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(part_columns),
};

static const struct layout csv_layout = {
	.key = "metrics",
	.audience = FOR_CSV,
	COLUMNS(part_columns),
};

static const struct column blind_columns[] = {
	{ "where", "where", STYLE_TEXT },
	{ "accesses", "accesses", STYLE_NUMBER },
	{ "distance", "other blocks", STYLE_NUMBER },
	{ "bytes", "a cache of", STYLE_BYTES },
};

static const struct layout blind_layout = {
	.key = "metrics.blind_spot",
	.title = "Blind spot: the longest reuse that could be seen",
	.shape = SHAPE_MAP,
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(blind_columns),
};

static const struct layout no_blind_layout = {
	.key = "metrics.blind_spot",
	.shape = SHAPE_NULL,
	.audience = FOR_JSON,
};

/* Text shows the run in several short tables, whose keys pick from its row. */
static const struct column size_columns[] = {
	{ "accesses", "accesses", STYLE_NUMBER },
	{ "seen", "seen", STYLE_NUMBER },
	{ "classes.constant", "constant", STYLE_SHARE },
	{ "footprint.value", "footprint", STYLE_BYTES },
	{ "blocks.all", "blocks seen", STYLE_NUMBER },
	{ "blocks.strided_share", "strided", STYLE_SHARE },
	{ "blocks.irregular_share", "irregular", STYLE_SHARE },
	{ "accesses_per_block", "per block", STYLE_NUMBER },
};

static const struct column growth_columns[] = {
	{ "growth.all", "new to the run", STYLE_SHARE },
	{ "span_growth.all", "to a span of 256", STYLE_SHARE },
	{ "span_growth.strided_share", "of them strided", STYLE_SHARE },
	{ "span_growth.irregular_share", "irregular", STYLE_SHARE },
	{ "fetch_rate", "to a cache of 512", STYLE_SHARE },
	{ "line_use", "line use", STYLE_SHARE },
};

static const struct column distance_columns[] = {
	{ "distance.mean", "mean", STYLE_NUMBER },
	{ "distance.max", "longest", STYLE_NUMBER },
	{ "distance.cold", "first uses", STYLE_SHARE },
};

static const struct column bin_columns[] = {
	{ "distance.histogram.0", "0", STYLE_SHARE },
	{ "distance.histogram.2", "2", STYLE_SHARE },
	{ "distance.histogram.8", "8", STYLE_SHARE },
	{ "distance.histogram.32", "32", STYLE_SHARE },
	{ "distance.histogram.128", "128", STYLE_SHARE },
	{ "distance.histogram.512", "512", STYLE_SHARE },
	{ "distance.histogram.2048", "2K", STYLE_SHARE },
	{ "distance.histogram.8192", "8K", STYLE_SHARE },
	{ "distance.histogram.32768", "32K", STYLE_SHARE },
	{ "distance.histogram.131072", "128K", STYLE_SHARE },
	{ "distance.histogram.524288", "512K", STYLE_SHARE },
};

#define EXCERPT(heading, list)                                                 \
	{                                                                      \
		.key = "metrics.run", .title = (heading),                      \
		.audience = FOR_TEXT, COLUMNS(list)                            \
	}

/* All but the first need accesses to follow each other. */
static const struct layout excerpts[] = {
	EXCERPT("Accesses and footprint of the run", size_columns),
	EXCERPT("Growth: accesses whose block is", growth_columns),
	EXCERPT("Reuse distance, in blocks", distance_columns),
	EXCERPT("Accesses by reuse distance, from each heading up to the next",
		bin_columns),
};

static unsigned int kind_by_name(const char *name, size_t length)
{
	for (int kind = 0; kind <= NR_PART_KINDS; kind++) {
		const char *known = kind < NR_PART_KINDS ?
					    part_kind_name(kind) :
					    "interval";

		if (strlen(known) == length && !strncmp(name, known, length))
			return 1u << kind;
	}
	return 0;
}

/* The empty set if any name is wrong. */
static unsigned int parse_kinds(const char *text)
{
	unsigned int kinds = 0;

	do {
		size_t length = strcspn(text, ",");

		if (!kind_by_name(text, length))
			return 0;
		kinds |= kind_by_name(text, length);
		text += length;
	} while (*text++);
	return kinds;
}

static const char *check_kinds(const char *text)
{
	return parse_kinds(text) ?
		       NULL :
		       "one or more of run, function, line, object, thread and interval";
}

static const struct setting by_setting = {
	.name = "by",
	.argument = "P[,P...]",
	.help = "metrics: by function, line, object, thread, interval or only run",
	.check = check_kinds,
};

static void *begin(const struct context *context)
{
	const char *by = setting_text(context->options, &by_setting);
	struct metrics_state *state = xcalloc(1, sizeof(*state));

	state->context = context;
	state->kinds = parse_kinds(by ? by : BY_DEFAULT);
	if (state->kinds & BY_INTERVAL)
		state->timeline = timeline_new(context);
	return state;
}

static void add_sample(void *opaque, const struct sample *sample)
{
	struct metrics_state *state = opaque;

	if (state->timeline)
		timeline_add(state->timeline, sample);
}

static struct table *add_excerpt(struct result *result,
				 const struct layout *layout,
				 const struct table *run)
{
	struct table *table = result_add_table(result, layout);

	for (size_t i = 0; run->nr_cells && i < layout->nr_columns; i++)
		table_add_real(table, cell_number(table_get(
					      run, 0, layout->columns[i].key)));
	return table;
}

static void add_run(struct result *result, const struct context *context)
{
	struct table *run = result_add_table(result, &run_layout);
	bool is_ordered =
		context->census.kept.seen && !context->sites.are_points;

	table_add_parts(run, context, PART_RUN);
	add_excerpt(result, excerpts, run)->note = share_note(context);
	for (size_t i = 1; is_ordered && i < ARRAY_SIZE(excerpts); i++)
		add_excerpt(result, &excerpts[i], run);
}

static void add_reach(struct table *table, const struct context *context,
		      const char *where, const struct reach *reach)
{
	if (!reach->accesses)
		return;
	table_add_text(table, where);
	table_add_count(table, reach->accesses - 1);
	table_add_count(table, reach->blocks - 1);
	table_add_real(table, ldexp((double)reach->blocks,
				    (int)context->options->block_shift));
}

static void add_blind_spot(struct result *result, const struct context *context)
{
	const struct locality *locality = context->locality;
	const struct census *census = &context->census;
	struct table *table;

	if (!census->kept.seen ||
	    (census_saw_all(census) &&
	     census->nr_stretches == census->nr_threads)) {
		result_add_table(result, &no_blind_layout);
		return;
	}
	table = result_add_table(result, &blind_layout);
	add_reach(table, context, "windows", &locality->longest_sampled);
	add_reach(table, context, "anywhere", &locality->longest);
	table->note =
		"A longer one passes for a first use. Record with --mode full to see them all.";
}

static void add_leaves(struct table *table, const struct context *context,
		       const struct history *history)
{
	for (size_t i = 0; i < history->tree.count; i++) {
		const struct interval *interval = &history->tree.list[i];
		struct rank rank =
			rank_of_site(context, interval->functions->site);

		if (!interval->is_leaf)
			continue;
		table_add_text(table, "interval");
		table_add_span(table, history, interval, 0);
		rank_add_function(table, &rank);
		table_add_text(table, rank.module);
		table_add_figures(table, context, &interval->metrics);
	}
}

static void add_intervals(struct result *result, struct table *csv,
			  const struct metrics_state *state)
{
	struct history history = timeline_finish(state->timeline);
	struct table *table = result_add_table(result, &interval_layout);

	add_leaves(table, state->context, &history);
	add_leaves(csv, state->context, &history);
	table->note = figures_note(state->context, false);
	history_free(&history);
}

static void finish(void *opaque, struct result *result)
{
	struct metrics_state *state = opaque;
	const struct context *context = state->context;
	struct table *csv, *last = NULL;

	add_run(result, context);
	add_blind_spot(result, context);
	csv = result_add_table(result, &csv_layout);
	table_add_parts(csv, context, PART_RUN);
	for (int kind = PART_FUNCTION; kind < NR_PART_KINDS; kind++) {
		if (!(state->kinds & 1u << kind))
			continue;
		if (last)
			last->note = NULL;
		last = result_add_parts(result, context, kind,
					FOR_TEXT | FOR_JSON);
		last->note = figures_note(context, true);
		table_add_parts(csv, context, kind);
	}
	if (state->timeline)
		add_intervals(result, csv, state);
	free(state);
}

static const struct setting *const settings[] = { &by_setting, &depth_setting,
						  NULL };

const struct view metrics_view = {
	.name = "metrics",
	.purpose = "footprint, growth, reuse and line use of each part",
	.needs = NEEDS_LOCALITY | NEEDS_OBJECTS,
	.settings = settings,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
