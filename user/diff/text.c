// SPDX-License-Identifier: GPL-2.0
/* A comparison as text, with the two runs side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/tables.h"
#include "diff/wording.h"
#include "report/report.h"

/* Only columns of STYLE_TEXT are shortened to fit. */
static const struct column total_columns[] = {
	{ NULL, "figure", STYLE_PICTURE }, { NULL, "A", STYLE_NUMBER },
	{ NULL, "B", STYLE_NUMBER },	   { NULL, "change", STYLE_NUMBER },
	{ NULL, "noise", STYLE_NUMBER },   { NULL, "verdict", STYLE_TEXT },
};

/* clang-format off */
#define PART_COLUMNS(what) \
	{ NULL, what, STYLE_TEXT }, \
	{ NULL, "figure", STYLE_PICTURE }, \
	{ NULL, "A", STYLE_NUMBER }, \
	{ NULL, "B", STYLE_NUMBER }, \
	{ NULL, "change", STYLE_NUMBER }, \
	{ NULL, "noise", STYLE_NUMBER }, \
	{ NULL, "verdict", STYLE_TEXT }
/* clang-format on */

static const struct column function_columns[] = { PART_COLUMNS("function") };
static const struct column object_columns[] = { PART_COLUMNS("object") };

static const struct layout layouts[NR_SUBJECT_KINDS] = {
	{ "totals", "The whole run", SHAPE_LIST, FOR_TEXT,
	  COLUMNS(total_columns) },
	{ "functions", "Functions, the largest changes first", SHAPE_LIST,
	  FOR_TEXT, COLUMNS(function_columns) },
	{ "objects", "Objects, the largest changes first", SHAPE_LIST, FOR_TEXT,
	  COLUMNS(object_columns) },
};

static void add_change(struct table *table, const struct comparison *comparison,
		       const struct pair *pair, struct quantity quantity)
{
	struct change change = compare_pair(comparison, pair, quantity);
	bool is_known = change.verdict != VERDICT_UNKNOWN;

	table_add_text(table, words_quantity(comparison, quantity).text);
	for (int run = A; run < NR_RUNS; run++)
		table_add_text(table, pair->in[run] ?
					      words_figure(&change.in[run],
							   quantity.measure)
						      .text :
					      "-");
	table_add_text(table, is_known && !only_in(pair) ?
				      words_change(&change).text :
				      NULL);
	table_add_text(table, is_known && !only_in(pair) ?
				      words_noise(&change).text :
				      NULL);
	if (only_in(pair))
		table_add_format(table, "only in %s%s", pair->in[A] ? "A" : "B",
				 change.verdict == VERDICT_NOISE ? ", noise" :
								   "");
	else if (!is_known && !comparison->why_unlike &&
		 table->layout == &layouts[SUBJECT_RUN])
		table_add_format(table, "unknown: %s", change.why_unknown);
	else
		table_add_text(table, verdict_names[change.verdict]);
}

static void add_totals(struct result *result,
		       const struct comparison *comparison)
{
	struct table *table = result_add_table(result, &layouts[SUBJECT_RUN]);

	for (size_t i = 0; i < comparison->nr_quantities; i++)
		if (comparison->quantities[i].measure != MEASURE_SHARE)
			add_change(table, comparison,
				   comparison->pairs[SUBJECT_RUN].all,
				   comparison->quantities[i]);
	table->note =
		"~: an estimate; noise: the largest change that may be luck; (brackets): within that";
}

/* A ratio adds nothing to the misses where only they have changed. */
static bool is_worth_a_row(const struct comparison *comparison,
			   const struct pair *pair, struct quantity quantity,
			   struct quantity first)
{
	struct quantity misses = { MEASURE_MISSES, quantity.cache };

	if (quantity.measure == first.measure ||
	    !(change_weight(comparison, pair, quantity) > 0))
		return false;
	return quantity.measure != MEASURE_MISS_RATIO ||
	       change_weight(comparison, pair, first) > 0 ||
	       !(change_weight(comparison, pair, misses) > 0);
}

/* Its accesses, or its share, and then whatever has changed. */
static void add_part(struct table *table, const struct comparison *comparison,
		     const struct pair *pair)
{
	struct quantity first =
		comparison->quantities[comparison->quantities[1].measure ==
				       MEASURE_SHARE];

	table_add_text(table, pair_name(pair));
	add_change(table, comparison, pair, first);
	for (size_t i = 0; i < comparison->nr_quantities; i++) {
		if (!is_worth_a_row(comparison, pair, comparison->quantities[i],
				    first))
			continue;
		table_add_null(table);
		add_change(table, comparison, pair, comparison->quantities[i]);
	}
}

static void add_parts(struct result *result, const struct findings *findings,
		      enum subject_kind kind)
{
	const struct pairs *pairs = &findings->comparison->pairs[kind];
	struct table *table = result_add_table(result, &layouts[kind]);

	for (size_t i = 0; i < pairs->count && i < findings->top; i++)
		add_part(table, findings->comparison, &pairs->all[i]);
	if (count_changed(pairs) > findings->top)
		table->note = "more have changed: raise --top";
}

static void print_line(FILE *out, const char *label, const char *text)
{
	char *printable = name_as_printable(text);

	fprintf(out, "%s%s\n", label, printable);
	free(printable);
}

static bool has_unknown_totals(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_quantities; i++)
		if (compare_pair(comparison, comparison->pairs[SUBJECT_RUN].all,
				 comparison->quantities[i])
			    .why_unknown)
			return true;
	return false;
}

static void print_answer(FILE *out, const struct comparison *comparison)
{
	const struct pairs *pairs = comparison->pairs;
	size_t functions = count_changed(&pairs[SUBJECT_FUNCTION]);
	size_t objects = count_changed(&pairs[SUBJECT_OBJECT]);
	bool has_run = count_changed(&pairs[SUBJECT_RUN]);

	if (comparison->why_unlike)
		return;
	if (has_run || functions || objects)
		fprintf(out,
			"Changed beyond noise: %s%zu of %zu functions, %zu of %zu objects\n",
			has_run ? "the whole run, " : "", functions,
			pairs[SUBJECT_FUNCTION].count, objects,
			pairs[SUBJECT_OBJECT].count);
	else
		fprintf(out, "No change beyond noise%s\n",
			has_unknown_totals(comparison) ?
				" in the figures that these traces give" :
				"");
}

static void print_notes(FILE *out, const struct comparison *comparison)
{
	struct result notes = { 0 };

	add_note_table(&notes, comparison);
	for (size_t i = 0; i < table_nr_rows(notes.first); i++)
		print_line(out, "Note: ", table_row(notes.first, i)->text);
	result_free(&notes);
}

void print_findings(FILE *out, const struct findings *findings, size_t width)
{
	const struct comparison *comparison = findings->comparison;
	struct result result = { 0 };

	print_answer(out, comparison);
	print_notes(out, comparison);
	for (size_t i = 0; i < findings->nr_rules; i++) {
		if (findings->rules[i].ruling == RULING_PASSED) {
			char *text = describe_rule(&findings->rules[i]);

			print_line(out, "Rule ", text);
			free(text);
		}
	}
	fputc('\n', out);
	add_run_table(&result, comparison);
	add_totals(&result, comparison);
	add_parts(&result, findings, SUBJECT_FUNCTION);
	add_parts(&result, findings, SUBJECT_OBJECT);
	report_text(out, &result, width);
	result_free(&result);
}
