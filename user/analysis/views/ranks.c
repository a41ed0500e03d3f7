// SPDX-License-Identifier: GPL-2.0
/* The spread across the ranks of a job, and those that differ from the rest. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/digest/ranks.h"
#include "util/alloc.h"

#define ODDITIES_IN_A_LINE 3

static const struct {
	const char *key;
	const char *words;
} measures[] = {
	[MEASURE_ACCESSES] = { "accesses", "accesses" },
	[MEASURE_DATA_SIZE] = { "data_size", "data" },
	[MEASURE_CONSTANT] = { "constant", "constant" },
	[MEASURE_STRIDED] = { "strided", "strided" },
	[MEASURE_IRREGULAR] = { "irregular", "irregular" },
	[MEASURE_SMALL_MISSES] = { "miss_ratio_32k", "32K misses" },
	[MEASURE_LARGE_MISSES] = { "miss_ratio_1m", "1M misses" },
	[MEASURE_FUNCTION] = { "function", NULL },
};

/* clang-format off */
#define NAME_COLUMNS \
	{ "rank", NULL, STYLE_NUMBER }, \
	{ "host", NULL, STYLE_TEXT }, \
	{ "pid", NULL, STYLE_NUMBER }

#define SHARE_MEASURE_COLUMNS \
	{ "classes.constant", "constant", STYLE_SHARE }, \
	{ "classes.strided", "strided", STYLE_SHARE }, \
	{ "classes.irregular", "irregular", STYLE_SHARE }, \
	{ "miss_ratio_32k", "miss 32K", STYLE_SHARE }, \
	{ "miss_ratio_1m", "miss 1M", STYLE_SHARE }
/* clang-format on */

static const struct column rank_columns[] = {
	NAME_COLUMNS,
	{ "outlier", NULL, STYLE_FLAG },
	{ "complete", NULL, STYLE_FLAG },
	ESTIMATE_COLUMNS("accesses", NULL, STYLE_NUMBER),
	ESTIMATE_COLUMNS("data_size", NULL, STYLE_BYTES),
	SHARE_MEASURE_COLUMNS,
};

static const struct column spread_columns[] = {
	{ "measure", NULL, STYLE_TEXT }, { "function", "function", STYLE_TEXT },
	{ "least", NULL, STYLE_NUMBER }, { "median", NULL, STYLE_NUMBER },
	{ "most", NULL, STYLE_NUMBER },
};

static const struct column outlier_columns[] = {
	NAME_COLUMNS,
	{ "measure", NULL, STYLE_TEXT },
	{ "function", NULL, STYLE_TEXT },
	{ "value", NULL, STYLE_NUMBER },
	{ "median", NULL, STYLE_NUMBER },
};

static const struct column rank_text_columns[] = {
	{ NULL, "rank", STYLE_TEXT },
	{ NULL, "host", STYLE_TEXT },
	{ NULL, "accesses", STYLE_NUMBER },
	{ NULL, "data", STYLE_BYTES },
	SHARE_MEASURE_COLUMNS,
};

static const struct column function_text_columns[] = {
	{ NULL, "function", STYLE_TEXT },
	{ NULL, "least", STYLE_SHARE },
	{ NULL, "median", STYLE_SHARE },
	{ NULL, "most", STYLE_SHARE },
};

static const struct column outlier_text_columns[] = {
	{ NULL, "outlier", STYLE_TEXT },
	{ NULL, "host", STYLE_TEXT },
	{ NULL, "differs in", STYLE_TEXT },
};

static const struct layout rank_layout = { "ranks", NULL, SHAPE_LIST,
					   FOR_CSV | FOR_JSON,
					   COLUMNS(rank_columns) };
static const struct layout spread_layout = { "rank_spread", NULL, SHAPE_LIST,
					     FOR_JSON,
					     COLUMNS(spread_columns) };
static const struct layout outlier_layout = { "rank_outliers", NULL, SHAPE_LIST,
					      FOR_JSON,
					      COLUMNS(outlier_columns) };
static const struct layout rank_text_layout = {
	"ranks", "Ranks, with their miss ratios in caches of 32 KiB and 1 MiB",
	SHAPE_LIST, FOR_TEXT, COLUMNS(rank_text_columns)
};
static const struct layout function_text_layout = {
	"rank_spread", "Shares of the hot functions, across the ranks",
	SHAPE_LIST, FOR_TEXT, COLUMNS(function_text_columns)
};
static const struct layout outlier_text_layout = {
	"rank_outliers", "Outliers, with the median rank in brackets",
	SHAPE_LIST, FOR_TEXT, COLUMNS(outlier_text_columns)
};

struct display {
	const struct context *context;
	struct lineup lineup;
};

static void add_name(struct table *table, const struct rank_name *name)
{
	if (name->rank != MST_NO_ID)
		table_add_count(table, name->rank);
	else
		table_add_null(table);
	table_add_text(table, name->host);
	table_add_known(table, name->pid);
}

static void add_label(struct table *table, const struct rank_row *rank)
{
	const char *cut = rank->is_cut ? " (cut)" : "";

	if (rank->name.rank != MST_NO_ID)
		table_add_format(table, "rank %" PRIu32 "%s", rank->name.rank,
				 cut);
	else
		table_add_format(table, "pid %" PRIu32 "%s", rank->name.pid,
				 cut);
	table_add_text(table, rank->name.host);
}

static void add_function(struct table *table, const struct display *display,
			 const struct measure *measure)
{
	if (measure->function) {
		struct rank rank =
			rank_of_place(display->context, measure->function);

		rank_add_function(table, &rank);
	} else {
		table_add_null(table);
	}
}

/* Sizes are made whole. */
static void add_value(struct table *table, const struct measure *measure,
		      double value)
{
	table_add_real(table, measure->kind <= MEASURE_DATA_SIZE ?
				      round(value) :
				      value);
}

static void add_values(struct table *table, const struct lineup *lineup,
		       size_t rank, enum measure_kind first)
{
	for (const struct measure *measure = &lineup->measures[first];
	     measure < &lineup->measures[MEASURE_FUNCTION]; measure++)
		add_value(table, measure, lineup_value(lineup, rank, measure));
}

static void add_spread(struct table *table, const struct measure *measure)
{
	add_value(table, measure, measure->least);
	add_value(table, measure, measure->median);
	add_value(table, measure, measure->most);
}

static void add_for_programs(struct result *result,
			     const struct display *display)
{
	const struct lineup *all = &display->lineup;
	struct table *table = result_add_table(result, &rank_layout);

	for (size_t i = 0; i < all->nr_ranks; i++) {
		add_name(table, &all->ranks[i].name);
		table_add_count(table, all->excess[i] > 0);
		table_add_count(table, !all->ranks[i].is_cut);
		table_add_estimate(table, &all->ranks[i].accesses);
		table_add_estimate(table, &all->ranks[i].data_size);
		add_values(table, all, i, MEASURE_CONSTANT);
	}
	table = result_add_table(result, &spread_layout);
	for (size_t i = 0; i < all->nr_measures; i++) {
		table_add_text(table, measures[all->measures[i].kind].key);
		add_function(table, display, &all->measures[i]);
		add_spread(table, &all->measures[i]);
	}
	table = result_add_table(result, &outlier_layout);
	for (size_t i = 0; i < all->nr_oddities; i++) {
		const struct oddity *oddity = &all->oddities[i];
		const struct measure *measure = &all->measures[oddity->measure];

		add_name(table, &all->ranks[oddity->rank].name);
		table_add_text(table, measures[measure->kind].key);
		add_function(table, display, measure);
		add_value(table, measure, oddity->value);
		add_value(table, measure, measure->median);
	}
}

/* Of many ranks, only the outliers get rows of their own. */
static void add_ranks_text(struct table *table, const struct display *display)
{
	static const char *const labels[] = { "least", "median", "most" };
	const struct lineup *all = &display->lineup;
	size_t top = display->context->options->top;

	for (size_t i = 0; i < all->nr_ranks && table_nr_rows(table) < top;
	     i++) {
		if (all->nr_ranks > top && !(all->excess[i] > 0))
			continue;
		add_label(table, &all->ranks[i]);
		add_values(table, all, i, MEASURE_ACCESSES);
	}
	for (size_t i = 0; all->nr_ranks > 1 && i < ARRAY_SIZE(labels); i++) {
		table_add_format(table, "%s of %zu", labels[i], all->nr_ranks);
		table_add_null(table);
		for (int kind = 0; kind < MEASURE_FUNCTION; kind++) {
			const struct measure *measure = &all->measures[kind];

			add_value(table, measure,
				  (double[]){ measure->least, measure->median,
					      measure->most }[i]);
		}
	}
	if (!census_saw_all(&display->context->census))
		table->note =
			"estimates from samples; single samples give the misses of L1 and L2";
}

static void print_oddity(FILE *out, const struct display *display,
			 const struct oddity *oddity)
{
	const struct measure *measure =
		&display->lineup.measures[oddity->measure];
	struct result scratch = { 0 };
	struct table *name = result_add_table(&scratch, &function_text_layout);

	add_function(name, display, measure);
	fputs(measures[measure->kind].words ?: name->cells->text, out);
	if (measure->kind <= MEASURE_DATA_SIZE)
		fprintf(out, " %.2f times the median",
			oddity->value / measure->median);
	else
		fprintf(out, " %.0f%% (%.0f%%)", 100 * oddity->value,
			100 * measure->median);
	result_free(&scratch);
}

/* Takes all that are of the rank of the @first, and returns their end. */
static size_t add_outlier_text(struct table *table,
			       const struct display *display, size_t first)
{
	const struct lineup *all = &display->lineup;
	size_t rank = all->oddities[first].rank, size, i;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	for (i = first; i < all->nr_oddities && all->oddities[i].rank == rank;
	     i++) {
		if (i - first >= ODDITIES_IN_A_LINE)
			continue;
		fputs(i > first ? ", " : "", out);
		print_oddity(out, display, &all->oddities[i]);
	}
	if (i - first > ODDITIES_IN_A_LINE)
		fprintf(out, ", %zu more", i - first - ODDITIES_IN_A_LINE);
	if (fclose(out))
		out_of_memory();
	add_label(table, &all->ranks[rank]);
	table_add_text(table, text);
	free(text);
	return i;
}

static void add_for_people(struct result *result, const struct display *display)
{
	const struct lineup *all = &display->lineup;
	size_t top = display->context->options->top, next = 0;
	struct table *table;

	add_ranks_text(result_add_table(result, &rank_text_layout), display);
	table = result_add_table(result, &function_text_layout);
	for (size_t i = MEASURE_FUNCTION;
	     i < all->nr_measures && table_nr_rows(table) < top; i++) {
		add_function(table, display, &all->measures[i]);
		add_spread(table, &all->measures[i]);
	}
	table = result_add_table(result, &outlier_text_layout);
	while (next < all->nr_oddities && table_nr_rows(table) < top)
		next = add_outlier_text(table, display, next);
	if (next < all->nr_oddities)
		table->note = "there are more: raise --top, or use --json";
	if (all->nr_oddities)
		return;
	table->title = "Outliers";
	table->note =
		all->nr_ranks < RANKS_TO_COMPARE ?
			"it takes three ranks to tell; give the traces of a whole job" :
			"none: no rank stands out from the rest";
}

static bool has_several(const struct lineup *lineup)
{
	const struct rank_row *ranks = lineup->ranks;

	for (size_t i = 1; i < lineup->nr_ranks; i++)
		if (ranks[i].name.rank != ranks->name.rank ||
		    !texts_equal(ranks[i].name.host, ranks->name.host))
			return true;
	return false;
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	struct display display = { context, compare_ranks(digest) };

	if (view_is_named(context->options, &ranks_view) ||
	    has_several(&display.lineup)) {
		add_for_programs(result, &display);
		add_for_people(result, &display);
	}
	lineup_free(&display.lineup);
}

const struct view ranks_view = {
	.name = "ranks",
	.purpose = "the spread across ranks or hosts, and the outliers",
	.show = show,
};
