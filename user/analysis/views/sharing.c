// SPDX-License-Identifier: GPL-2.0
/* Cache lines that threads share, truly or falsely, and each side's code. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/conflicts.h"
#include "analysis/places.h"
#include "util/alloc.h"

/* Without --top. A shared array has lines without end, and they are alike. */
#define LINES_LISTED 1000
#define LINES_WITH_SIDES_IN_TEXT 3
#define SIDES_LISTED 16
#define SIDES_IN_TEXT 4
#define MASK_BITS 64

struct object_sum {
	uint32_t object;
	uint64_t true_lines;
	uint64_t false_lines;
	double weight;
};

static const struct column line_columns[] = {
	{ "address", "line", STYLE_ADDRESS },
	{ "pid", NULL, STYLE_NUMBER },
	{ "kind", "sharing", STYLE_TEXT },
	{ "object", "object", STYLE_TEXT },
	{ "other_object", "shares with", STYLE_TEXT },
	{ "threads", "threads", STYLE_NUMBER },
	{ "writers", "writers", STYLE_NUMBER },
	{ "contested", "contested", STYLE_NUMBER },
	{ "contested_true", NULL, STYLE_NUMBER },
	{ "contested_false", NULL, STYLE_NUMBER },
	{ "contested_seen", NULL, STYLE_NUMBER },
	{ "concurrent", NULL, STYLE_FLAG },
	{ NULL, "when", STYLE_TEXT },
	{ "seen", NULL, STYLE_NUMBER },
};

static const struct layout line_layout = {
	.key = "sharing",
	.title =
		"Lines that one thread writes and another uses (true: the same bytes; false: other bytes)",
	.audience = FOR_ALL,
	COLUMNS(line_columns),
};

static const struct layout cannot_layout = {
	.key = "sharing",
	.title = "Lines that threads share",
	.audience = FOR_TEXT | FOR_CSV,
	COLUMNS(line_columns),
};

static const struct layout null_layout = {
	.key = "sharing",
	.shape = SHAPE_NULL,
	.audience = FOR_JSON,
};

static const struct column side_columns[] = {
	{ "line", NULL, STYLE_NUMBER },
	{ "address", "line", STYLE_ADDRESS },
	{ "tid", NULL, STYLE_NUMBER },
	{ NULL, "thread", STYLE_TEXT },
	{ "kind", "does", STYLE_TEXT },
	{ "bytes", "bytes", STYLE_TEXT },
	{ "object", NULL, STYLE_TEXT },
	{ "field", "field", STYLE_TEXT },
	{ "function", "function", STYLE_TEXT },
	{ "site", "place", STYLE_TEXT },
	{ "accesses", NULL, STYLE_NUMBER },
	{ "seen", "seen", STYLE_NUMBER },
};

static const struct layout side_layout = {
	.key = "sharing_sides",
	.audience = FOR_JSON,
	COLUMNS(side_columns),
};

static const struct layout side_text_layout = {
	.key = "sharing_sides",
	.title = "The code on each side of the first lines",
	.audience = FOR_TEXT,
	COLUMNS(side_columns),
};

static const struct column sum_columns[] = {
	{ "object", "object", STYLE_TEXT },
	{ "true_lines", "true lines", STYLE_NUMBER },
	{ "false_lines", "false lines", STYLE_NUMBER },
	{ "contested", "contested", STYLE_NUMBER },
};

static const struct layout sum_layout = {
	.key = "sharing_objects",
	.title = "Shared lines by object",
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(sum_columns),
};

static void *begin(const struct context *context)
{
	struct claims *claims = xcalloc(1, sizeof(*claims));

	claims->fields.context = context;
	return claims;
}

static void add_sample(void *state, const struct sample *sample)
{
	claims_add(state, sample);
}

/* Weights in time or events say nothing of accesses. */
static void add_accesses(struct table *table, const struct context *context,
			 double weight)
{
	if (context->census.unit == MST_UNIT_ACCESSES)
		table_add_real(table, round(weight));
	else
		table_add_null(table);
}

static void add_object(struct table *table, const struct context *context,
		       uint32_t id)
{
	table_add_text(table, objects_get(context->objects, id)->name);
}

/* Two cells. Returns the accesses that were seen in the line. */
static uint64_t add_threads(struct table *table, const struct context *context,
			    const struct shared_line *line)
{
	struct map threads = { 0 }, writers = { 0 };
	uint64_t seen = 0;

	for (size_t i = 0; i < line->nr_claims; i++) {
		const struct claim *claim = &line->claims[i];

		seen += claim->seen;
		map_put(&threads, claim->thread, true);
		if (mst_get_site(context->trace, claim->site)->kind ==
		    MST_STORE)
			map_put(&writers, claim->thread, true);
	}
	table_add_count(table, threads.count);
	table_add_count(table, writers.count);
	map_clear(&threads);
	map_clear(&writers);
	return seen;
}

static void add_overlap(struct table *table, const struct conflict *conflict)
{
	const struct claim *a = conflict->heavier, *b = conflict->lighter;
	bool overlap = a->first_ns <= b->last_ns && b->first_ns <= a->last_ns;

	if (!a->last_ns && !b->last_ns) {
		table_add_null(table);
		table_add_null(table);
		return;
	}
	table_add_count(table, overlap);
	table_add_text(table, overlap ? "together" : "in turn");
}

static void add_line(struct table *table, const struct claims *claims,
		     const struct shared_line *line)
{
	const struct context *context = claims->fields.context;
	const struct conflict *conflict = main_conflict(line);
	uint64_t seen;

	table_add_count(table,
			line->claims->line << context->options->block_shift);
	table_add_count(table, claims->threads[line->claims->thread].pid);
	table_add_text(table, conflict == &line->truly ? "true" : "false");
	add_object(table, context, conflict->heavier->object);
	if (conflict->lighter->object != conflict->heavier->object)
		add_object(table, context, conflict->lighter->object);
	else
		table_add_null(table);
	seen = add_threads(table, context, line);
	add_accesses(table, context, conflict_weight(conflict));
	add_accesses(table, context, conflict_weight(&line->truly));
	add_accesses(table, context, conflict_weight(&line->falsely));
	table_add_count(table, conflict->lighter->seen);
	add_overlap(table, conflict);
	table_add_count(table, seen);
}

/* As "0-7,16-23". */
static void add_bytes(struct table *table, uint64_t mask, unsigned int grain)
{
	char text[MASK_BITS * sizeof("4294967295-")] = "";
	size_t length = 0;

	for (unsigned int first = 0, end; first < MASK_BITS; first = end + 1) {
		for (end = first; end < MASK_BITS && mask >> end & 1; end++)
			;
		if (end > first)
			length += snprintf(text + length, sizeof(text) - length,
					   "%s%u-%u", length ? "," : "",
					   first << grain, (end << grain) - 1);
	}
	table_add_text(table, text);
}

static void add_side(struct table *table, const struct claims *claims,
		     size_t row, const struct claim *claim)
{
	const struct context *context = claims->fields.context;
	struct rank rank = rank_of_site(context, claim->site);
	uint32_t tid = claims->threads[claim->thread].tid;

	table_add_count(table, row);
	table_add_count(table, claim->line << context->options->block_shift);
	table_add_count(table, tid);
	table_add_format(table, "%u", tid);
	table_add_text(table, rank.site->kind == MST_STORE ? "store" : "load");
	add_bytes(table, claim->bytes, claims_grain(claims));
	add_object(table, context, claim->object);
	table_add_text(table, fields_name(&claims->fields, claim->field));
	rank_add_function(table, &rank);
	rank_add_place(table, &rank);
	add_accesses(table, context, claim->weight);
	table_add_count(table, claim->seen);
}

/* The two of the main conflict, and then the heaviest others. */
static void add_sides(struct table *table, const struct claims *claims,
		      size_t row, const struct shared_line *line, size_t most)
{
	const struct conflict *conflict = main_conflict(line);
	size_t listed = 2;

	add_side(table, claims, row, conflict->heavier);
	add_side(table, claims, row, conflict->lighter);
	for (size_t i = 0; i < line->nr_claims && listed < most; i++) {
		const struct claim *claim = &line->claims[i];

		if (claim == conflict->heavier || claim == conflict->lighter)
			continue;
		add_side(table, claims, row, claim);
		listed++;
	}
}

static int heavier_first(const void *left, const void *right)
{
	const struct object_sum *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return a->object < b->object ? -1 : 1;
}

static void add_sums(struct table *table, const struct context *context,
		     const struct shared_line *lines, size_t count)
{
	size_t nr_objects = objects_count(context->objects);
	struct object_sum *sums = xcalloc(nr_objects, sizeof(*sums));

	for (size_t i = 0; i < count; i++) {
		const struct conflict *conflict = main_conflict(&lines[i]);
		struct object_sum *sum = &sums[conflict->heavier->object];

		sum->object = conflict->heavier->object;
		sum->true_lines += conflict == &lines[i].truly;
		sum->false_lines += conflict == &lines[i].falsely;
		sum->weight += conflict_weight(conflict);
	}
	qsort(sums, nr_objects, sizeof(*sums), heavier_first);
	for (size_t i = 0; i < nr_objects; i++) {
		if (!(sums[i].true_lines + sums[i].false_lines) ||
		    table_nr_rows(table) >= context->options->top)
			continue;
		add_object(table, context, sums[i].object);
		table_add_count(table, sums[i].true_lines);
		table_add_count(table, sums[i].false_lines);
		add_accesses(table, context, sums[i].weight);
	}
	free(sums);
}

static const char *note_on(const struct claims *claims, size_t count)
{
	const struct context *context = claims->fields.context;
	const struct census *census = &context->census;

	if (!claims->has_threads &&
	    (census->filtered || context->options->filter.nr_tids))
		return "none: no process has a second thread among the accesses that pass the filters";
	if (!claims->has_threads)
		return "none: no process was seen to have a second thread";
	if (!count)
		return census_saw_all(census) ?
			       "none" :
			       "none in the samples, which can miss a line: 'msctl record --mode full' sees all";
	if (claims->lacks_sizes)
		return "some accesses have no size and count as one byte, so a true sharing may pass for false";
	return "contested: accesses of the less busy side; how often the line moved is not in a trace";
}

static void add_tables(struct claims *claims, struct result *result)
{
	const struct context *context = claims->fields.context;
	struct table *table = result_add_table(result, &line_layout);
	struct table *sides = result_add_table(result, &side_layout);
	struct table *text = result_add_table(result, &side_text_layout);
	size_t top = context->options->top;
	struct shared_line *lines;
	size_t count = conflicts_find(claims, &lines);

	top = top == SIZE_MAX ? LINES_LISTED : top;
	for (size_t i = 0; i < count && i < top; i++) {
		add_line(table, claims, &lines[i]);
		add_sides(sides, claims, i, &lines[i], SIDES_LISTED);
		if (i < LINES_WITH_SIDES_IN_TEXT)
			add_sides(text, claims, i, &lines[i], SIDES_IN_TEXT);
	}
	table->note = note_on(claims, count);
	if (count && !census_saw_all(&context->census))
		text->note =
			"from samples: lines, threads and bytes can be missing, so a true sharing may pass for false";
	add_sums(result_add_table(result, &sum_layout), context, lines, count);
	free(lines);
}

static void finish(void *state, struct result *result)
{
	struct claims *claims = state;

	if (shows_stores(claims->fields.context)) {
		add_tables(claims, result);
	} else {
		result_add_table(result, &null_layout);
		result_add_table(result, &cannot_layout)->note =
			"this source shows no stores: 'msctl record --source burst' does";
	}
	claims_free(claims);
	free(claims);
}

const struct view sharing_view = {
	.name = "sharing",
	.purpose = "cache lines that threads share, truly or falsely",
	.needs = NEEDS_OBJECTS,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
