// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/analysis.h"
#include "analysis/predict/compare.h"
#include "analysis/predict/ranges.h"

#define DEFAULT_RATIO 0.001
/* Closer ratios differ by little more than their noise. */
#define RATIOS_APART 1.5

static const struct column columns[] = {
	{ "file", "file", STYLE_TEXT },
	{ "ratio", NULL, STYLE_SHARE },
	{ NULL, "ratio", STYLE_TEXT },
	{ "seen", "data seen", STYLE_BYTES },
	{ "value", "estimate", STYLE_BYTES },
	{ "low", "at least", STYLE_BYTES },
	{ "high", "at most", STYLE_BYTES },
	{ "method", NULL, STYLE_TEXT },
	{ "error", NULL, STYLE_SHARE },
	{ NULL, "error", STYLE_TEXT },
};

static const struct layout layout = {
	.key = "estimates",
	.audience = FOR_ALL,
	COLUMNS(columns),
};

static const struct column spread_columns[] = {
	{ "of", "of", STYLE_TEXT },	 { "spread", NULL, STYLE_NUMBER },
	{ NULL, "max/min", STYLE_TEXT }, { "stable", NULL, STYLE_FLAG },
	{ NULL, "verdict", STYLE_TEXT },
};

static const struct layout spread_layout = {
	.key = "stability",
	.title =
		"Stability: repeated runs are stable if max/min is at most 1.1",
	.shape = SHAPE_MAP,
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(spread_columns),
};

static struct table *begin_table(const struct runs *runs, struct result *result,
				 const char *title)
{
	struct table *table = result_add_table(result, &layout);

	table->title = title;
	for (size_t i = 0; i < runs->count; i++) {
		if (runs->all[i].has_windows && !runs->all[i].is_full)
			table->note =
				"This method takes samples to be independent, and windows are not: record with --window 1.";
		if (runs->all[i].is_from_model)
			result->notice = MODEL_NOTICE;
	}
	if (result->notice)
		table->note = result->notice;
	return table;
}

static void add_row(struct table *table, const struct runs *runs,
		    const char *name, struct yield seen, struct estimate blocks,
		    double error)
{
	struct estimate bytes = estimate_times(blocks, runs->block);

	table_add_text(table, name);
	table_add_real(table, seen.ratio);
	table_add_format(table, "1/%.*f", seen.ratio > 0.1, 1 / seen.ratio);
	table_add_real(table, round(seen.blocks) * runs->block);
	table_add_estimate(table, &bytes);
	table_add_real(table, error);
	if (isnan(error))
		table_add_null(table);
	else
		table_add_format(table, "%+.2f%%", 100 * error);
}

static const char *check_ratios(struct runs *runs)
{
	for (size_t i = 0; i < runs->count; i++) {
		runs->at_fault = runs->all[i].name;
		if (!(runs->all[i].seen.blocks > 0))
			return "it holds no accesses; record with a higher --ratio";
		if (!(runs->all[i].seen.ratio > 0))
			return "the ratio that it reached is not known; record with --source burst";
	}
	return NULL;
}

static const char *down_scaling(struct runs *runs, struct result *result)
{
	const char *fault = check_ratios(runs);
	const struct map *uses = &runs->all[0].uses;
	double ratio = runs->ratio > 0 ? runs->ratio : DEFAULT_RATIO;
	struct table *table;

	if (fault)
		return fault;
	runs->at_fault = runs->all[0].name;
	if (!runs->all[0].is_full)
		return "down-scaling starts from a full trace; record one with --mode full and give it first";
	table = begin_table(
		runs, result,
		"Down-scaling: the data that points at a ratio should find, from the full trace");
	if (runs->ratio > 0 || runs->count == 1)
		add_row(table, runs, NULL, (struct yield){ ratio, NAN },
			scale_down(uses, ratio), NAN);
	for (size_t i = 1; i < runs->count; i++) {
		const struct run *run = &runs->all[i];
		struct estimate blocks = scale_down(uses, run->seen.ratio);

		add_row(table, runs, run->name, run->seen, blocks,
			blocks.value / run->seen.blocks - 1);
	}
	return NULL;
}

static struct estimate by_thinning(const struct run *run)
{
	return run->is_full ?
		       run->size :
		       scale_up_within(run->seen, run->thinned, run->size);
}

static const char *two_ratio(struct runs *runs, struct result *result)
{
	const struct run *dense = runs->all, *sparse = dense + runs->count - 1;
	const char *fault = check_ratios(runs);
	struct estimate blocks;

	if (fault)
		return fault;
	if (sparse->seen.ratio > dense->seen.ratio) {
		dense = sparse;
		sparse = runs->all;
	}
	if (dense == sparse)
		blocks = by_thinning(dense);
	else if (dense->seen.ratio >= RATIOS_APART * sparse->seen.ratio)
		blocks =
			scale_up_within(dense->seen, sparse->seen, dense->size);
	else
		return "its ratio is too near the other's; record one at a third of it, or give one file to thin";
	add_row(begin_table(
			runs, result,
			"Two-ratio: the data of the whole run, if all blocks were used equally often"),
		runs, dense->name, dense->seen, blocks, NAN);
	return NULL;
}

static void add_spread(struct table *table, const struct table *rows,
		       const char *name, const char *column)
{
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < table_nr_rows(rows); i++) {
		least = fmin(least, cell_number(table_get(rows, i, column)));
		most = fmax(most, cell_number(table_get(rows, i, column)));
	}
	table_add_text(table, name);
	table_add_real(table, most / least);
	table_add_format(table, "%.3f", most / least);
	table_add_count(table, most / least <= STABLE_SPREAD);
	table_add_text(
		table,
		most / least <= STABLE_SPREAD ?
			"stable" :
			"not stable: raise the ratio, or run for longer");
}

static const char *stability(struct runs *runs, struct result *result)
{
	const char *fault = check_ratios(runs);
	struct table *rows, *spreads;

	if (fault)
		return fault;
	for (size_t i = 1; i < runs->count; i++) {
		runs->at_fault = runs->all[i].name;
		if (fabs(log(runs->all[i].seen.ratio /
			     runs->all[0].seen.ratio)) >= log(RATIOS_APART))
			return "its ratio is far from the first file's; repeat the run with the same --ratio";
	}
	rows = begin_table(runs, result,
			   "Each run, and its two-ratio estimate by thinning");
	for (const struct run *run = runs->all; run < runs->all + runs->count;
	     run++)
		add_row(rows, runs, run->name, run->seen, by_thinning(run),
			NAN);
	spreads = result_add_table(result, &spread_layout);
	add_spread(spreads, rows, "seen", "seen");
	add_spread(spreads, rows, "estimate", "value");
	return NULL;
}

const struct comparison comparisons[] = {
	{ "down-scaling", "FULL [SAMPLED...]",
	  "what samples should find, from a full trace", 1, SIZE_MAX, true,
	  down_scaling },
	{ "two-ratio", "FILE [FILE]",
	  "the whole run, from two ratios or by thinning one", 1, 2, false,
	  two_ratio },
	{ "stability", "FILE FILE...", "whether repeated runs agree within 10%",
	  2, SIZE_MAX, false, stability },
	{ 0 },
};
