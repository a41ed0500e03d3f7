// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>

#include "analysis/classes.h"
#include "analysis/metrics/figures.h"
#include "analysis/places.h"

#define NOTE_ON_COLUMNS                                                                          \
	"footprint: distinct blocks; growth: accesses whose block is new to their span of 256\n" \
	"  reuse: mean distance in blocks; line use: how much of a fetched block is used in cache"
#define NOTE_ON_WINDOWS                                                        \
	"\n  The other figures see only inside windows, so reuse and line use tend to be too low."
#define NOTE_ON_POINTS                                                         \
	"Growth, reuse and line use need longer windows: --source burst."

static const struct column part_columns[] = { PART_COLUMNS };

#define PART_LAYOUT(name, to)                                                  \
	{                                                                      \
		.key = "metrics." name "s",                                    \
		.title = "Locality by " name                                   \
			 ", with the footprint split by pattern",              \
		.audience = (to), COLUMNS(part_columns)                        \
	}
#define PART_LAYOUTS(to)                                                       \
	{                                                                      \
		[PART_FUNCTION] = PART_LAYOUT("function", to),                 \
		[PART_LINE] = PART_LAYOUT("line", to),                         \
		[PART_OBJECT] = PART_LAYOUT("object", to),                     \
		[PART_THREAD] = PART_LAYOUT("thread", to),                     \
	}

static const struct layout text_layouts[] = PART_LAYOUTS(FOR_TEXT);
static const struct layout json_layouts[] = PART_LAYOUTS(FOR_TEXT | FOR_JSON);

struct estimate metrics_footprint(const struct context *context,
				  const struct metrics *metrics)
{
	const struct census *census = &context->census;
	int shift = (int)context->options->block_shift;
	double seen = ldexp((double)metrics->blocks, shift);
	double estimated = ldexp(round(metrics->estimated_blocks), shift);

	if (!census_saw_all(census) && estimated > 0)
		return (struct estimate){ fmax(estimated, seen), seen, NAN,
					  "capped extent" };
	if (!census_saw_all(census))
		return (struct estimate){ NAN, seen, NAN, "seen in samples" };
	if (census_has_blind_spots(census) || metrics->activity.implied)
		return (struct estimate){ seen, seen, NAN, "lower bound" };
	return (struct estimate){ seen, seen, seen, "exact" };
}

/* A figure that needs accesses to follow each other. */
static void add_ordered(struct table *table, const struct context *context,
			double figure)
{
	table_add_real(table, context->sites.are_points ? NAN : figure);
}

void table_add_portion(struct table *table, const struct context *context,
		       double portion)
{
	bool is_time = context->census.unit == MST_UNIT_NANOSECONDS;

	table_add_real(table, is_time ? NAN : portion);
	table_add_real(table, is_time ? portion : NAN);
}

static void add_accesses(struct table *table, const struct context *context,
			 const struct metrics *metrics)
{
	const struct census *census = &context->census;
	const struct activity *activity = &metrics->activity;
	double portion = activity_weight(activity) / census->kept.weight;

	table_add_real(table, portion);
	table_add_portion(table, context, portion);
	table_add_count(table, activity->seen);
	table_add_count(table, activity->implied);
	table_add_real(table,
		       census->unit == MST_UNIT_ACCESSES ?
			       round(portion * census_accesses(census).value) :
			       NAN);
	table_add_classes(table, &context->sites, metrics->class_weight,
			  activity->implied_weight);
}

static void add_footprint(struct table *table, const struct context *context,
			  const struct metrics *metrics)
{
	struct estimate footprint = metrics_footprint(context, metrics);
	double seen =
		(double)(metrics->activity.seen + metrics->activity.implied);
	double blocks = (double)metrics->blocks, by_class[NR_CLASSES];
	bool classed =
		classed_weight(&context->sites, metrics->class_weight) > 0;

	for (int i = 0; i < NR_CLASSES; i++)
		by_class[i] = classed ? metrics->class_blocks[i] : NAN;
	table_add_estimate(table, &footprint);
	table_add_real(table, fmax(footprint.value, footprint.low));
	table_add_count(table, metrics->blocks);
	for (int i = MST_CLASS_CONSTANT; i < NR_CLASSES; i++)
		table_add_real(table, by_class[i]);
	table_add_real(table, by_class[MST_CLASS_STRIDED] / blocks);
	table_add_real(table, by_class[MST_CLASS_IRREGULAR] / blocks);
	table_add_real(table, blocks / seen);
	table_add_real(table, by_class[MST_CLASS_STRIDED] / seen);
	table_add_real(table, by_class[MST_CLASS_IRREGULAR] / seen);
}

static void add_span_growth(struct table *table, const struct context *context,
			    const struct metrics *metrics)
{
	const struct activity *activity = &metrics->activity;
	bool classed =
		classed_weight(&context->sites, metrics->class_weight) > 0;

	add_ordered(table, context, activity_growth(activity));
	for (int i = MST_CLASS_STRIDED; i <= MST_CLASS_IRREGULAR; i++)
		add_ordered(table, context,
			    classed ?
				    metrics->class_fresh[i] / activity->fresh :
				    NAN);
}

static void add_distances(struct table *table, const struct context *context,
			  const struct activity *activity)
{
	double mean = activity_mean_distance(activity);

	add_ordered(table, context, mean);
	add_ordered(table, context,
		    isnan(mean) ? NAN : (double)activity->distance_max);
	for (int i = 0; i < NR_ACTIVITY_BINS; i++)
		add_ordered(table, context,
			    activity->bins[i] / activity->weight);
}

void table_add_figures(struct table *table, const struct context *context,
		       const struct metrics *metrics)
{
	const struct activity *activity = &metrics->activity;

	add_accesses(table, context, metrics);
	add_footprint(table, context, metrics);
	add_span_growth(table, context, metrics);
	add_distances(table, context, activity);
	table_add_real(table, (double)activity->seen / (double)metrics->blocks);
	add_ordered(table, context, activity_fetch_rate(activity));
	add_ordered(table, context, activity_line_use(activity));
}

void table_add_locality(struct table *table, const struct context *context,
			const struct activity *activity)
{
	add_ordered(table, context, activity_growth(activity));
	add_ordered(table, context, activity_mean_distance(activity));
	add_ordered(table, context, activity_line_use(activity));
}

void table_add_main_figures(struct table *table, const struct context *context,
			    enum part_kind kind, uint64_t key)
{
	static const struct activity nothing;
	struct estimate footprint = { NAN, NAN, NAN, NULL };
	const struct activity *activity = &nothing;

	if (context->locality) {
		const struct part *part =
			parts_find(parts_of(context, kind), key);

		footprint = metrics_footprint(context, &part->metrics);
		activity = &part->metrics.activity;
	}
	table_add_estimate(table, &footprint);
	table_add_locality(table, context, activity);
}

const char *part_kind_name(enum part_kind kind)
{
	static const char *const names[NR_PART_KINDS] = {
		[PART_RUN] = "run",	  [PART_FUNCTION] = "function",
		[PART_LINE] = "line",	  [PART_OBJECT] = "object",
		[PART_THREAD] = "thread",
	};

	return names[kind];
}

/* Its name, function and module. */
static void add_names(struct table *table, const struct context *context,
		      enum part_kind kind, const struct origin *origin)
{
	struct rank rank = rank_of_site(context, origin->site);
	bool is_code = kind == PART_FUNCTION || kind == PART_LINE;

	if (kind == PART_FUNCTION)
		rank_add_function(table, &rank);
	else if (kind == PART_LINE)
		rank_add_place(table, &rank);
	else if (kind == PART_OBJECT)
		table_add_text(
			table,
			objects_get(context->objects, origin->object)->name);
	else if (kind == PART_THREAD)
		table_add_format(table, "%" PRIu32, origin->tid);
	else
		table_add_text(table, "run");
	if (is_code)
		rank_add_function(table, &rank);
	else
		table_add_null(table);
	table_add_text(table, is_code ? rank.module : NULL);
}

void table_add_parts(struct table *table, const struct context *context,
		     enum part_kind kind)
{
	const struct parts *parts = parts_of(context, kind);

	for (size_t i = 0; i < parts->count && i < context->options->top; i++) {
		table_add_text(table, part_kind_name(kind));
		add_names(table, context, kind, parts->list[i].hottest);
		table_add_figures(table, context, &parts->list[i].metrics);
	}
}

struct table *result_add_parts(struct result *result,
			       const struct context *context,
			       enum part_kind kind, unsigned int audience)
{
	struct table *table = result_add_table(
		result, audience & FOR_JSON ? &json_layouts[kind] :
					      &text_layouts[kind]);

	table_add_parts(table, context, kind);
	return table;
}

const char *share_note(const struct context *context)
{
	if (!context->census.kept.seen)
		return NULL;
	switch (context->census.unit) {
	case MST_UNIT_ACCESSES:
		return NULL;
	case MST_UNIT_NANOSECONDS:
		return "Shares are of time, not of accesses.";
	case MST_UNIT_EVENTS:
		return "Shares are of events, not of accesses.";
	default:
		return "Shares are of samples, not of accesses.";
	}
}

const char *figures_note(const struct context *context, bool of_parts)
{
	bool estimated = of_parts && parts_are_estimated(context);

	if (!context->census.kept.seen)
		return NULL;
	if (context->sites.are_points)
		return estimated ?
			       "Footprints are rough estimates. " NOTE_ON_POINTS :
			       "Footprints are of the blocks seen. " NOTE_ON_POINTS;
	if (census_saw_all(&context->census))
		return NOTE_ON_COLUMNS;
	if (estimated)
		return NOTE_ON_COLUMNS
			"\n  From samples: footprints are rough estimates." NOTE_ON_WINDOWS;
	return NOTE_ON_COLUMNS
		"\n  From samples: footprints are of the blocks seen, so too low." NOTE_ON_WINDOWS;
}
