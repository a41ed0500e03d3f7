// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/predict/ranges.h"
#include "diff/tables.h"
#include "diff/wording.h"

#define SCHEMA 1

static const struct column top_columns[] = {
	{ "schema", NULL, STYLE_NUMBER },
	{ "comparable", NULL, STYLE_FLAG },
	{ "changed", NULL, STYLE_FLAG },
};

static const struct layout top_layout = { "", NULL, SHAPE_RECORD, FOR_JSON,
					  COLUMNS(top_columns) };

static const struct column run_columns[] = {
	{ "run", NULL, STYLE_TEXT },
	{ NULL, "run", STYLE_TEXT },
	{ "file", "file", STYLE_TEXT },
	{ "command", "program", STYLE_TEXT },
	{ "source", "source", STYLE_TEXT },
	{ "mode", "mode", STYLE_TEXT },
	{ "weight_unit", NULL, STYLE_TEXT },
	{ "windows", "windows", STYLE_NUMBER },
	{ "ratio", NULL, STYLE_SHARE },
	{ NULL, "seen", STYLE_TEXT },
	{ "complete", NULL, STYLE_FLAG },
};

static const struct layout run_layout = { "runs", "Runs", SHAPE_MAP,
					  FOR_TEXT | FOR_JSON,
					  COLUMNS(run_columns) };

static const struct column note_columns[] = { { "text", "", STYLE_TEXT } };

static const struct layout note_layout = { "notes", NULL, SHAPE_LIST, FOR_JSON,
					   COLUMNS(note_columns) };

/* clang-format off */
#define CHANGE_COLUMNS \
	{ "measure", NULL, STYLE_TEXT }, \
	{ "cache", NULL, STYLE_TEXT }, \
	{ "cache_bytes", NULL, STYLE_BYTES }, \
	ESTIMATE_COLUMNS("a", NULL, STYLE_NUMBER), \
	ESTIMATE_COLUMNS("b", NULL, STYLE_NUMBER), \
	{ "difference", NULL, STYLE_NUMBER }, \
	{ "change", NULL, STYLE_SHARE }, \
	{ "noise", NULL, STYLE_NUMBER }, \
	{ "verdict", NULL, STYLE_TEXT }, \
	{ "why_unknown", NULL, STYLE_TEXT }
/* clang-format on */

static const struct column total_columns[] = { CHANGE_COLUMNS };

static const struct column part_columns[] = {
	{ "name", NULL, STYLE_TEXT },
	{ "name_in_b", NULL, STYLE_TEXT },
	{ "only_in", NULL, STYLE_TEXT },
	CHANGE_COLUMNS,
};

static const struct layout change_layouts[NR_SUBJECT_KINDS] = {
	{ "totals", NULL, SHAPE_LIST, FOR_JSON, COLUMNS(total_columns) },
	{ "functions", NULL, SHAPE_LIST, FOR_JSON, COLUMNS(part_columns) },
	{ "objects", NULL, SHAPE_LIST, FOR_JSON, COLUMNS(part_columns) },
};

static const struct column rule_columns[] = {
	{ "rule", NULL, STYLE_TEXT },
	{ "outcome", NULL, STYLE_TEXT },
	{ "text", NULL, STYLE_TEXT },
	{ "name", NULL, STYLE_TEXT },
	CHANGE_COLUMNS,
};

static const struct layout rule_layout = { "rules", NULL, SHAPE_LIST, FOR_JSON,
					   COLUMNS(rule_columns) };

static const struct column curve_columns[] = {
	{ "bytes", NULL, STYLE_BYTES }, { "value", NULL, STYLE_SHARE },
	{ "low", NULL, STYLE_SHARE },	{ "high", NULL, STYLE_SHARE },
	{ "method", NULL, STYLE_TEXT },
};

static const struct layout curve_layouts[NR_RUNS] = {
	{ "runs.a.miss_ratio", NULL, SHAPE_LIST, FOR_JSON,
	  COLUMNS(curve_columns) },
	{ "runs.b.miss_ratio", NULL, SHAPE_LIST, FOR_JSON,
	  COLUMNS(curve_columns) },
};

static const char *const run_keys[NR_RUNS] = { "a", "b" };
static const char *const run_names[NR_RUNS] = { "A", "B" };

const char *only_in(const struct pair *pair)
{
	return pair->in[A] && pair->in[B] ? NULL : run_keys[!pair->in[A]];
}

size_t count_changed(const struct pairs *pairs)
{
	size_t count = 0;

	while (count < pairs->count && pairs->all[count].has_changed)
		count++;
	return count;
}

void add_run_table(struct result *result, const struct comparison *comparison)
{
	struct table *table = result_add_table(result, &run_layout);

	for (int i = A; i < NR_RUNS; i++) {
		const struct profile *run = &comparison->runs[i];
		double ratio = profile_number(run, "ratio.actual");

		table_add_text(table, run_keys[i]);
		table_add_text(table, run_names[i]);
		table_add_text(table, run->path);
		table_add_text(table, profile_text(run, "command"));
		table_add_text(table, profile_text(run, "source"));
		table_add_text(table, profile_text(run, "mode"));
		table_add_text(table, profile_text(run, "weight_unit"));
		table_add_real(table, profile_number(run, "seen.windows"));
		table_add_real(table, ratio);
		table_add_text(table, ratio == 1 ? "all" :
				      ratio > 0	 ? words_ratio(ratio).text :
						   NULL);
		table_add_count(table, profile_number(run, "complete") > 0);
		result->notice = result->notice ?: run->result.notice;
	}
}

static void add_notes_on_run(struct table *table, const struct profile *run,
			     const char *name)
{
	const struct table *unseen = result_find(&run->result, "unseen");
	const char *unit = profile_text(run, "weight_unit") ?: "samples";

	if (!(profile_number(run, "complete") > 0))
		table_add_format(
			table, "%s is cut off, so it shows only a part", name);
	if (profile_text(run, "guard"))
		table_add_format(table, "%s recorded only %s", name,
				 profile_text(run, "guard"));
	else if (unseen && table_nr_rows(unseen))
		table_add_format(
			table,
			"%s has parts that could not be seen; its report lists them",
			name);
	if (!run->is_empty && strcmp(unit, "accesses") != 0)
		table_add_format(table, "the shares of %s are of %s", name,
				 strcmp(unit, "nanoseconds") ? unit : "time");
}

void add_note_table(struct result *result, const struct comparison *comparison)
{
	struct table *table = result_add_table(result, &note_layout);

	if (comparison->why_unlike)
		table_add_format(table, "nothing is compared: %s",
				 comparison->why_unlike);
	else if (!comparison->shares_bias)
		table_add_text(
			table,
			"the runs were recorded in different ways, so a change must exceed their bounds");
	for (int i = A; i < NR_RUNS; i++)
		add_notes_on_run(table, &comparison->runs[i], run_names[i]);
}

static void add_figure(struct table *table, struct estimate figure,
		       bool is_count)
{
	if (is_count) {
		figure.value = round(figure.value);
		figure.low = round(figure.low);
		figure.high = round(figure.high);
	}
	table_add_fractional(table, &figure);
}

static void add_change(struct table *table, const struct comparison *comparison,
		       struct quantity quantity, const struct change *change)
{
	struct cache cache = comparison->caches.all[quantity.cache];
	bool has_cache = quantity.measure >= MEASURE_MISSES;
	bool is_count = quantity.measure != MEASURE_SHARE &&
			quantity.measure != MEASURE_MISS_RATIO;

	table_add_text(table, measure_names[quantity.measure]);
	table_add_text(table, has_cache ? words_cache(cache).text : NULL);
	table_add_real(table, has_cache && !cache.level ? cache.bytes : NAN);
	for (int run = A; run < NR_RUNS; run++)
		add_figure(table, change->in[run], is_count);
	table_add_real(table, is_count ? round(change->difference) :
					 change->difference);
	table_add_real(table, change->difference == 0 ?
				      0 :
				      change->difference / change->in[A].value);
	table_add_real(table, is_count ? ceil(change->noise) : change->noise);
	table_add_text(table, verdict_names[change->verdict]);
	table_add_text(table, change->why_unknown);
}

/* A figure that neither run has gets a row only among the totals. */
static void add_pair(struct table *table, const struct comparison *comparison,
		     const struct pair *pair)
{
	bool is_part = table->layout != &change_layouts[SUBJECT_RUN];

	for (size_t i = 0; i < comparison->nr_quantities; i++) {
		struct quantity quantity = comparison->quantities[i];
		struct change change = compare_pair(comparison, pair, quantity);

		if (is_part ? isnan(change.in[A].value) &&
				      isnan(change.in[B].value) :
			      quantity.measure == MEASURE_SHARE)
			continue;
		if (is_part) {
			table_add_text(table, pair_name(pair));
			table_add_text(table,
				       pair->in[B] ? pair->in[B]->name : NULL);
			table_add_text(table, only_in(pair));
		}
		add_change(table, comparison, quantity, &change);
	}
}

static void add_rules(struct result *result, const struct findings *findings)
{
	struct table *table = result_add_table(result, &rule_layout);

	for (size_t i = 0; i < findings->nr_rules; i++) {
		const struct rule *rule = &findings->rules[i];
		char *text = describe_rule(rule);

		table_add_text(table, rule->text);
		table_add_text(table, ruling_names[rule->ruling]);
		table_add_text(table, text);
		table_add_text(table, rule->name && rule->pair ?
					      pair_name(rule->pair) :
					      NULL);
		add_change(table, findings->comparison, rule->quantity,
			   &rule->change);
		free(text);
	}
}

static void add_curve(struct table *table, const struct profile *run)
{
	const struct table *curve = result_find(&run->result, "miss_ratio");

	for (size_t row = 0; curve && row < table_nr_rows(curve); row++) {
		struct figure ratio = figure_at(curve, row, "");

		table_add_real(table,
			       cell_number(table_get(curve, row, "bytes")));
		table_add_fractional(table, &ratio.estimate);
	}
}

void add_data_tables(struct result *result, const struct findings *findings)
{
	const struct comparison *comparison = findings->comparison;
	struct table *top = result_add_table(result, &top_layout);
	size_t nr_changed = 0;

	add_run_table(result, comparison);
	add_note_table(result, comparison);
	add_rules(result, findings);
	for (int kind = 0; kind < NR_SUBJECT_KINDS; kind++) {
		const struct pairs *pairs = &comparison->pairs[kind];
		struct table *table =
			result_add_table(result, &change_layouts[kind]);

		for (size_t i = 0; i < pairs->count && i < findings->top; i++)
			add_pair(table, comparison, &pairs->all[i]);
		nr_changed += count_changed(pairs);
	}
	for (int run = A; run < NR_RUNS; run++)
		add_curve(result_add_table(result, &curve_layouts[run]),
			  &comparison->runs[run]);
	table_add_count(top, SCHEMA);
	table_add_count(top, !comparison->why_unlike);
	if (comparison->why_unlike)
		table_add_null(top);
	else
		table_add_count(top, nr_changed > 0);
}
