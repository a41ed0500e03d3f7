// SPDX-License-Identifier: GPL-2.0
/* When the program did what: phases, and a tree of intervals. */
#include <math.h>
#include <stdlib.h>

#include "analysis/metrics/figures.h"
#include "analysis/metrics/lengths.h"
#include "analysis/metrics/timeline.h"
#include "analysis/places.h"
#include "util/alloc.h"
#include "util/clock.h"

/* Text names the functions of a phase that have at least this share. */
#define SHARE_SHOWN 0.02

struct time_state {
	const struct context *context;
	struct timeline *timeline;
	struct lengths *lengths;
};

/* clang-format off */
#define INTERVAL_COLUMNS \
	{ "time", NULL, STYLE_TEXT }, \
	{ "from", NULL, STYLE_NUMBER }, \
	{ "to", NULL, STYLE_NUMBER }, \
	{ "first_access", NULL, STYLE_NUMBER }, \
	{ "windows", NULL, STYLE_NUMBER }, \
	{ "function", NULL, STYLE_TEXT }, \
	{ "function_portion", NULL, STYLE_SHARE }, \
	FIGURE_COLUMNS

#define TEXT_COLUMNS \
	{ NULL, "interval", STYLE_PICTURE }, \
	{ NULL, "windows", STYLE_NUMBER }, \
	PORTION_COLUMNS, \
	{ NULL, "footprint", STYLE_BYTES }, \
	{ NULL, "growth", STYLE_SHARE }, \
	{ NULL, "reuse", STYLE_NUMBER }, \
	{ NULL, "line use", STYLE_SHARE }, \
	{ NULL, "mostly in", STYLE_TEXT }
/* clang-format on */

static const struct column phase_columns[] = {
	{ "phase", NULL, STYLE_NUMBER },
	{ "kind", NULL, STYLE_TEXT },
	INTERVAL_COLUMNS,
};

static const struct layout phase_layout = {
	.key = "time.phases",
	.audience = FOR_JSON,
	COLUMNS(phase_columns),
};

static const struct column tree_columns[] = {
	{ "depth", NULL, STYLE_NUMBER },
	{ "leaf", NULL, STYLE_FLAG },
	INTERVAL_COLUMNS,
};

static const struct layout tree_layout = {
	.key = "time.intervals",
	.audience = FOR_JSON | FOR_CSV,
	COLUMNS(tree_columns),
};

static const struct column phase_text_columns[] = {
	{ NULL, "phase", STYLE_TEXT },
	TEXT_COLUMNS,
};

static const struct layout phase_text_layout = {
	.key = "time.phases",
	.title = "Phases: those with the same letter are alike",
	.audience = FOR_TEXT,
	COLUMNS(phase_text_columns),
};

static const struct column tree_text_columns[] = { TEXT_COLUMNS };

static const struct layout tree_text_layout = {
	.key = "time.intervals",
	.title =
		"Intervals in seconds: zoom in with --time FROM:TO, or see more with --depth N",
	.audience = FOR_TEXT,
	COLUMNS(tree_text_columns),
};

static const struct column function_columns[] = {
	{ "phase", "phase", STYLE_NUMBER },
	{ "name", "function", STYLE_TEXT },
	{ "module", NULL, STYLE_TEXT },
	{ "portion", "share", STYLE_SHARE },
	{ NULL, "", STYLE_BAR },
};

static const struct layout function_layout = {
	.key = "time.functions",
	.audience = FOR_JSON,
	COLUMNS(function_columns),
};

static const struct layout function_text_layout = {
	.key = "time.functions",
	.title = "The functions of each phase",
	.audience = FOR_TEXT,
	COLUMNS(function_columns),
};

static void *begin(const struct context *context)
{
	struct time_state *state = xcalloc(1, sizeof(*state));

	state->context = context;
	state->timeline = timeline_new(context);
	return state;
}

static void add_sample(void *opaque, const struct sample *sample)
{
	struct time_state *state = opaque;

	timeline_add(state->timeline, sample);
}

static void begin_lengths(void *state, const struct context *context)
{
	((struct time_state *)state)->lengths = lengths_new(context);
}

static void add_lengths(void *state, const struct sample *sample)
{
	lengths_add(((struct time_state *)state)->lengths, sample);
}

static const struct strand strands[] = {
	{ "lengths", begin_lengths, add_lengths },
	{ 0 },
};

static void add_hottest(struct table *table, const struct context *context,
			const struct interval *interval)
{
	struct rank rank = rank_of_site(context, interval->functions->site);

	rank_add_function(table, &rank);
}

static void add_interval(struct table *table, const struct context *context,
			 const struct history *history,
			 const struct interval *interval)
{
	double second = history->has_clock ? (double)NS_PER_S : NAN;

	if (history->has_clock)
		table_add_span(table, history, interval, 0);
	else
		table_add_null(table);
	table_add_real(table, (double)interval->from / second);
	table_add_real(table, (double)interval->to / second);
	table_add_real(table,
		       history->has_clock ? NAN : (double)interval->from);
	table_add_count(table, interval->nr_windows);
	add_hottest(table, context, interval);
	table_add_real(table, interval->functions->share);
	table_add_figures(table, context, &interval->metrics);
}

static void add_text(struct table *table, const struct context *context,
		     const struct history *history,
		     const struct interval *interval)
{
	const struct activity *activity = &interval->metrics.activity;

	table_add_span(table, history, interval, interval->depth);
	table_add_count(table, interval->nr_windows);
	table_add_portion(table, context,
			  activity_weight(activity) /
				  context->census.kept.weight);
	table_add_real(table,
		       metrics_footprint(context, &interval->metrics).low);
	table_add_locality(table, context, activity);
	add_hottest(table, context, interval);
}

static void add_phases(struct result *result, const struct context *context,
		       const struct history *history)
{
	struct table *json = result_add_table(result, &phase_layout);
	struct table *text = result_add_table(result, &phase_text_layout);

	for (size_t i = 0; i < history->phases.count; i++) {
		const struct interval *phase = &history->phases.list[i];

		table_add_count(json, i + 1);
		table_add_format(json, "%c", 'A' + phase->kind);
		add_interval(json, context, history, phase);
		table_add_format(text, "%zu %c", i + 1, 'A' + phase->kind);
		add_text(text, context, history, phase);
	}
	if (history->phases.count == 1)
		text->title = "Phases: no lasting change was found";
	text->note = share_note(context);
}

static void add_functions(struct table *table, const struct context *context,
			  const struct intervals *phases, double least)
{
	for (size_t i = 0; i < phases->count; i++) {
		const struct interval *phase = &phases->list[i];

		for (size_t j = 0;
		     j < phase->nr_functions && j < context->options->top;
		     j++) {
			const struct function_share *part =
				&phase->functions[j];
			struct rank rank = rank_of_site(context, part->site);

			if (j && part->share < least)
				break;
			table_add_count(table, i + 1);
			rank_add_function(table, &rank);
			table_add_text(table, rank.module);
			table_add_real(table, part->share);
			table_add_real(table, part->share);
		}
	}
}

static void add_tree(struct result *result, const struct context *context,
		     const struct history *history)
{
	struct table *json = result_add_table(result, &tree_layout);
	struct table *text = result_add_table(result, &tree_text_layout);

	for (size_t i = 0; i < history->tree.count; i++) {
		const struct interval *interval = &history->tree.list[i];

		table_add_count(json, interval->depth);
		table_add_count(json, interval->is_leaf);
		add_interval(json, context, history, interval);
		add_text(text, context, history, interval);
	}
	if (!history->has_clock)
		text->title =
			"Intervals in accesses, as the trace has no times: see more with --depth N";
	text->note = figures_note(context, false);
}

static void finish(void *opaque, struct result *result)
{
	struct time_state *state = opaque;
	const struct context *context = state->context;
	struct history history = timeline_finish(state->timeline);

	add_phases(result, context, &history);
	add_functions(result_add_table(result, &function_layout), context,
		      &history.phases, 0);
	add_functions(result_add_table(result, &function_text_layout), context,
		      &history.phases, SHARE_SHOWN);
	add_tree(result, context, &history);
	lengths_finish(state->lengths, result);
	history_free(&history);
	free(state);
}

static const struct setting *const settings[] = { &depth_setting, NULL };

const struct view time_view = {
	.name = "time",
	.purpose = "phases, and intervals down to single windows",
	.needs = NEEDS_LOCALITY,
	.settings = settings,
	.begin = begin,
	.sample = add_sample,
	.strands = strands,
	.finish = finish,
};
