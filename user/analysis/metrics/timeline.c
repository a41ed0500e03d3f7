// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/metrics/phases.h"
#include "analysis/metrics/slots.h"
#include "analysis/metrics/timeline.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DEPTH_DEFAULT 3
/* So many halvings reach single slots. Below them are the windows. */
#define DEPTH_SLOTS 8
_Static_assert(1 << DEPTH_SLOTS == NR_SLOTS, "the slots are the leaves");

struct timeline {
	const struct context *context;
	unsigned int depth;
	struct slots slots;

	/* Only for a tree that goes down to the windows. */
	struct presence *in_window;
	struct intervals windows;
	size_t nr_placed;

	/* For finishing. Period i lies between bounds i and i + 1. */
	const struct period *periods[NR_SLOTS];
	uint64_t bounds[NR_SLOTS + 1];
	struct presence_query queries[2 * NR_SLOTS + PHASES_MAX];
	size_t nr_queries;
};

static const char *check_depth(const char *text)
{
	if (strcmp(text, "all") == 0 ||
	    (*text && !text[strspn(text, "0123456789")]))
		return NULL;
	return "a number of halvings, or 'all'";
}

const struct setting depth_setting = {
	.name = "depth",
	.argument = "N",
	.help = "time: halve the run N times (default 3); 'all' goes down to windows",
	.check = check_depth,
};

static unsigned int depth_of(const struct analysis_options *options)
{
	const char *text = setting_text(options, &depth_setting);

	if (!text)
		return DEPTH_DEFAULT;
	if (strcmp(text, "all") == 0)
		return DEPTH_SLOTS + 1;
	return MIN(strtoul(text, NULL, 10), DEPTH_SLOTS + 1);
}

struct timeline *timeline_new(const struct context *context)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->context = context;
	timeline->depth = depth_of(context->options);
	slots_init(&timeline->slots, context);
	if (timeline->depth > DEPTH_SLOTS)
		timeline->in_window = presence_new(context);
	return timeline;
}

static struct interval *append(struct intervals *intervals,
			       struct interval interval)
{
	intervals->list = xgrow(intervals->list, &intervals->capacity,
				intervals->count + 1, sizeof(interval));
	intervals->list[intervals->count] = interval;
	return &intervals->list[intervals->count++];
}

/* All but its bounds and its blocks. Clears @period. */
static struct interval summarise(const struct context *context,
				 struct period *period, const uint8_t *class_of)
{
	struct interval interval = {
		.nr_windows = period->nr_windows,
		.metrics = period_metrics(period, context, class_of),
	};

	interval.functions =
		period_functions(period, context, &interval.nr_functions);
	period_clear(period);
	return interval;
}

static void keep_window(struct timeline *timeline, const struct sample *sample)
{
	const struct slots *slots = &timeline->slots;
	struct presence_query query = { .slots.words = { 1 } };
	struct period period = { 0 };
	struct interval *window;

	period_add(&period, timeline->context, sample, slots->start,
		   slots->end);
	window = append(&timeline->windows,
			summarise(timeline->context, &period, slots->class_of));
	window->from = slots->start;
	window->to = slots->has_clock ? slots->start + 1 : slots->end;
	window->is_leaf = true;
	window->nr_functions = 1;
	window->functions =
		xreallocarray(window->functions, 1, sizeof(*window->functions));
	query.metrics = &window->metrics;
	presence_add(timeline->in_window, sample, slots->class_of, 0);
	presence_count(timeline->in_window, &query, 1);
	presence_clear(timeline->in_window);
}

void timeline_add(struct timeline *timeline, const struct sample *sample)
{
	bool had_clock = timeline->slots.has_clock;

	slots_add(&timeline->slots, sample);
	for (size_t i = 0; had_clock != timeline->slots.has_clock &&
			   i < timeline->windows.count;
	     i++) {
		timeline->windows.list[i].from = 0;
		timeline->windows.list[i].to = 1;
	}
	if (timeline->in_window)
		keep_window(timeline, sample);
}

/* The number from @low to @high that ends in the most zeros. */
static uint64_t roundest(uint64_t low, uint64_t high)
{
	uint64_t unit = 1;

	while (unit <= high / 10 && high - high % (10 * unit) >= low)
		unit *= 10;
	return low ? high - high % unit : 0;
}

/* Any bound between two starts parts them; take one that is short to type. */
static void find_bounds(struct timeline *timeline, size_t count)
{
	const struct filter *filter = &timeline->context->options->filter;
	const struct period *const *periods = timeline->periods;
	const struct period *last = periods[count - 1];
	uint64_t first = periods[0]->first,
		 end = MAX(last->last + 1, last->end);
	uint64_t slack = MAX(UINT64_C(1) << timeline->slots.shift,
			     (end - first) / NR_SLOTS);
	uint64_t limit = filter->to_ns ? filter->to_ns : UINT64_MAX;
	uint64_t *bounds = timeline->bounds;

	for (size_t i = 0; i < count; i++)
		bounds[i] = periods[i]->first;
	bounds[count] = end;
	if (!timeline->slots.has_clock)
		return;
	bounds[0] = roundest(MAX(first - MIN(first, slack), filter->from_ns),
			     first);
	for (size_t i = 1; i < count; i++)
		bounds[i] = roundest(periods[i - 1]->last + 1, bounds[i]);
	end = MIN(end, limit);
	bounds[count] = roundest(end, end + MIN(slack, limit - end));
}

/* Appends the periods from @first to @end as one, whose blocks come later. */
static struct interval *join(struct timeline *timeline, struct intervals *to,
			     size_t first, size_t end)
{
	struct presence_query *query =
		&timeline->queries[timeline->nr_queries++];
	struct period sum = { 0 };
	struct interval *interval;

	for (size_t i = first; i < end; i++) {
		period_merge(&sum, timeline->periods[i]);
		slot_set_add(&query->slots,
			     timeline->periods[i] - timeline->slots.ring);
	}
	interval = append(to, summarise(timeline->context, &sum, NULL));
	interval->from = timeline->bounds[first];
	interval->to = timeline->bounds[end];
	query->metrics = &interval->metrics;
	return interval;
}

/* The first period of the later half, by time. */
static size_t middle_of(const struct timeline *timeline, size_t first,
			size_t end)
{
	const struct period *const *periods = timeline->periods;
	unsigned int shift = timeline->slots.shift;
	uint64_t low = periods[first]->first >> shift;
	uint64_t half = ((periods[end - 1]->first >> shift) - low) / 2;

	while ((periods[first]->first >> shift) - low <= half)
		first++;
	return first;
}

static void place_windows(struct timeline *timeline, struct intervals *tree,
			  struct interval *parent)
{
	parent->is_leaf = parent->nr_windows == 1;
	for (uint64_t i = 0; i < parent->nr_windows; i++) {
		struct interval *window =
			&timeline->windows.list[timeline->nr_placed++];

		window->depth = parent->depth + 1;
		if (parent->is_leaf)
			free(window->functions);
		else
			append(tree, *window);
	}
}

static void grow_tree(struct timeline *timeline, struct intervals *tree,
		      size_t first, size_t end, unsigned int depth)
{
	struct interval *node = join(timeline, tree, first, end);
	size_t middle;

	node->depth = depth;
	node->is_leaf = end - first == 1 || depth == timeline->depth;
	if (node->is_leaf) {
		if (timeline->in_window)
			place_windows(timeline, tree, node);
		return;
	}
	middle = middle_of(timeline, first, end);
	grow_tree(timeline, tree, first, middle, depth + 1);
	grow_tree(timeline, tree, middle, end, depth + 1);
}

static int earlier_first(const void *a, const void *b)
{
	const struct interval *left = a, *right = b;

	return (left->from > right->from) - (left->from < right->from);
}

/* Room for all, so that none moves while a query points into it. */
static void reserve(struct intervals *intervals, size_t count)
{
	intervals->list = xgrow(intervals->list, &intervals->capacity, count,
				sizeof(*intervals->list));
}

static void tell(struct timeline *timeline, struct history *history,
		 size_t count)
{
	struct intervals *windows = &timeline->windows;
	struct phase phases[PHASES_MAX];
	size_t nr_phases = find_phases(timeline->periods, count,
				       timeline->context, phases);

	find_bounds(timeline, count);
	if (windows->count)
		qsort(windows->list, windows->count, sizeof(*windows->list),
		      earlier_first);
	reserve(&history->tree, 2 * count + windows->count);
	reserve(&history->phases, nr_phases);
	grow_tree(timeline, &history->tree, 0, count, 0);
	for (size_t i = 0; i < nr_phases; i++)
		join(timeline, &history->phases, phases[i].first, phases[i].end)
			->kind = phases[i].kind;
	presence_count(timeline->slots.presence, timeline->queries,
		       timeline->nr_queries);
}

struct history timeline_finish(struct timeline *timeline)
{
	struct history history = { .has_clock = timeline->slots.has_clock };
	size_t count = slots_list(&timeline->slots, timeline->periods);

	if (count)
		tell(timeline, &history, count);
	slots_free(&timeline->slots);
	presence_free(timeline->in_window);
	free(timeline->windows.list);
	free(timeline);
	return history;
}

static void free_intervals(struct intervals *intervals)
{
	for (size_t i = 0; i < intervals->count; i++)
		free(intervals->list[i].functions);
	free(intervals->list);
}

void history_free(struct history *history)
{
	free_intervals(&history->tree);
	free_intervals(&history->phases);
}

struct seconds {
	char text[32];
};

/* Every digit that is needed, and no more. */
static struct seconds seconds_of(uint64_t ns)
{
	struct seconds seconds;
	int length = snprintf(seconds.text, sizeof(seconds.text),
			      "%" PRIu64 ".%09" PRIu64, ns / NS_PER_S,
			      ns % NS_PER_S);

	while (seconds.text[length - 1] == '0')
		length--;
	seconds.text[length - (seconds.text[length - 1] == '.')] = '\0';
	return seconds;
}

void table_add_span(struct table *table, const struct history *history,
		    const struct interval *interval, unsigned int indent)
{
	if (history->has_clock)
		table_add_format(table, "%*s%s:%s", (int)indent, "",
				 seconds_of(interval->from).text,
				 seconds_of(interval->to).text);
	else
		table_add_format(table, "%*s%" PRIu64 "-%" PRIu64, (int)indent,
				 "", interval->from, interval->to - 1);
}
