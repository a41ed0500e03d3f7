// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/digest/digester.h"
#include "analysis/stages.h"
#include "util/alloc.h"

const struct view *const all_views[] = {
	&summary_view,	    &functions_view, &lines_view,
	&instructions_view, &objects_view,   &metrics_view,
	&reuse_view,	    &footprint_view, &mrc_view,
	&time_view,	    &regions_view,   &paths_view,
	&pairs_view,	    &sharing_view,   &flow_view,
	&ranks_view,	    &advice_view,    NULL,
};

#define NR_VIEWS (ARRAY_SIZE(all_views) - 1)

/* What decides about each record, in order, before the stages get it. */
struct analysis {
	struct context context;
	struct sieve *sieve;
	struct stages *stages;
	bool had_accesses;
	view_set summed; /* the views that are shown from a digest instead */
	struct digester *digester; /* NULL if there are none */
};

view_set view_by_name(const char *name)
{
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (strcmp(all_views[i]->name, name) == 0)
			return 1u << i;
	return 0;
}

const char *setting_text(const struct analysis_options *options,
			 const struct setting *setting)
{
	for (size_t i = 0; i < SETTINGS_MAX; i++)
		if (options->settings[i].setting == setting)
			return options->settings[i].text;
	return NULL;
}

bool is_from_model(const struct mst_reader *trace)
{
	const char *mode = mst_get_info(trace)->mode;

	return mode && strcmp(mode, MST_MODE_MODEL) == 0;
}

bool is_merge(const struct mst_reader *trace)
{
	return mst_get_info(trace)->capabilities &
	       (MST_HOLDS_RECORDINGS | MST_HOLDS_SUMS);
}

bool is_summary(const struct mst_reader *trace)
{
	return mst_get_info(trace)->capabilities & MST_HOLDS_SUMS;
}

view_set summed_views(void)
{
	view_set views = 0;

	for (size_t i = 0; i < NR_VIEWS; i++)
		views |= all_views[i]->show ? 1u << i : 0;
	return views;
}

const char *analysis_needs_traces(const struct analysis_options *options,
				  view_set views)
{
	const struct filter *filter = &options->filter;

	views &= ~summed_views();
	if (views)
		return all_views[__builtin_ctz(views)]->name;
	if (filter->nr_functions || filter->nr_objects || filter->nr_tids ||
	    filter->from_ns || filter->to_ns || filter->no_loads ||
	    filter->no_stores)
		return "a filter";
	if (options->block_shift != SUMMARY_BLOCK_SHIFT)
		return "--block";
	for (size_t i = 0; i < SETTINGS_MAX; i++)
		if (options->settings[i].text)
			return "a view's own option";
	return NULL;
}

bool view_is_named(const struct analysis_options *options,
		   const struct view *view)
{
	return options->named & view_by_name(view->name);
}

static unsigned int needs_of(view_set views,
			     const struct analysis_options *options)
{
	unsigned int needs = 0;

	for (size_t i = 0; i < NR_VIEWS; i++) {
		if (views & 1u << i)
			needs |= all_views[i]->needs;
		if (views & options->named & 1u << i)
			needs |= all_views[i]->needs_if_named;
	}
	if (needs & NEEDS_LOCALITY)
		needs |= NEEDS_SITES | NEEDS_DISTANCES;
	if (needs & NEEDS_CONTACTS)
		needs |= NEEDS_OBJECTS;
	return needs;
}

/* Returns the views that are left to be fed windows. */
static view_set begin_digest(struct analysis *analysis, view_set views)
{
	const struct context *context = &analysis->context;
	bool takes_all = is_merge(context->trace) ||
			 view_is_named(context->options, &ranks_view);

	analysis->summed = views & (is_merge(context->trace) ?
					    summed_views() :
					    view_by_name(ranks_view.name));
	if (analysis->summed)
		analysis->digester =
			digester_begin(context->trace, context->options,
				       analysis->summed, takes_all);
	return views & ~analysis->summed;
}

struct analysis *analysis_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	unsigned int needs;

	analysis->context.trace = trace;
	analysis->context.options = options;
	views = begin_digest(analysis, views);
	needs = needs_of(views, options);
	if (needs & NEEDS_OBJECTS || options->filter.nr_objects)
		analysis->context.objects = objects_new(trace);
	analysis->sieve =
		sieve_new(trace, &options->filter, analysis->context.objects);
	analysis->context.census.filtered = sieve_can_drop(analysis->sieve);
	analysis->stages = stages_new(&analysis->context, views, needs);
	return analysis;
}

static void feed_accesses(struct analysis *analysis,
			  const struct mst_record *record)
{
	struct context *context = &analysis->context;
	struct item item = { .type = ITEM_WINDOW };
	struct sample *sample = &item.sample;

	if (record->type == MST_RECORD_HASHED) {
		item.type = ITEM_HASHED;
		item.hashed = record->hashed;
		sample->window = record->hashed->accesses;
	} else {
		sample->window = record->window;
		analysis->had_accesses |= record->window->count > 0;
	}
	if (!filter_takes_thread(&context->options->filter,
				 sample->window->tid))
		return;
	sieve_apply(analysis->sieve, sample,
		    stages_make_room(analysis->stages, record));
	if (item.type == ITEM_HASHED)
		census_identify(&context->census, sample);
	else
		census_add_window(&context->census, sample);
	stages_feed(analysis->stages, &item);
}

static void feed_event(struct analysis *analysis,
		       const struct mst_record *record)
{
	const struct mst_event *event = record->event;
	struct item item = { .type = ITEM_EVENT, .event = event };
	struct context *context = &analysis->context;
	struct placement placement;

	/* What could not be seen may hide any thread, so only totals drop out. */
	if (event->type == MST_EVENT_TOTALS &&
	    !filter_takes_thread(&context->options->filter, event->tid))
		return;
	census_add_event(&context->census, event);
	item.sample.space =
		census_space(&context->census, event->host, event->space);
	if (context->objects &&
	    objects_add_event(context->objects, event, &placement)) {
		item.type = ITEM_PLACEMENT;
		item.placement = &placement;
	} else if (event->type != MST_EVENT_MAPPING &&
		   event->type != MST_EVENT_RESIDENT) {
		return;
	}
	stages_make_room(analysis->stages, record);
	stages_feed(analysis->stages, &item);
}

void analysis_feed(struct analysis *analysis, const struct mst_record *record)
{
	if (analysis->digester)
		digester_feed(analysis->digester, record);
	if (record->type == MST_RECORD_WINDOW ||
	    record->type == MST_RECORD_HASHED)
		feed_accesses(analysis, record);
	else if (record->type == MST_RECORD_EVENT)
		feed_event(analysis, record);
	else if (record->type == MST_RECORD_TABLE)
		machine_add_table(&analysis->context.machine, record->table);
}

static void settle(struct analysis *analysis)
{
	struct context *context = &analysis->context;

	stages_drain(analysis->stages);
	context->census.complete = mst_is_complete(context->trace);
	context->sites.are_points = census_has_only_points(&context->census);
}

static void analysis_free(struct analysis *analysis)
{
	stages_free(analysis->stages);
	census_free(&analysis->context.census);
	objects_free(analysis->context.objects);
	sieve_free(analysis->sieve);
	free(analysis);
}

/* A summary has its census in its sums. */
static struct digest *finish_digest(struct analysis *analysis)
{
	struct digest *digest = digester_finish(analysis->digester);
	struct context *context = &analysis->context;

	if (is_summary(context->trace)) {
		census_free(&context->census);
		context->census = digest_census(digest);
		context->sites.are_points =
			census_has_only_points(&context->census);
	}
	return digest;
}

bool analysis_finish(struct analysis *analysis, struct result *result)
{
	struct context *context = &analysis->context;
	bool matched = context->census.kept.seen || !analysis->had_accesses;
	struct digest *digest = NULL;

	settle(analysis);
	if (analysis->digester)
		digest = finish_digest(analysis);
	stages_share_context(analysis->stages);
	result->idle_share = census_idle_share(&context->census);
	result->notice = is_from_model(context->trace) ? MODEL_NOTICE : NULL;
	if (context->census.all.seen &&
	    context->census.unit != MST_UNIT_ACCESSES)
		result->share_of = census_share_of(&context->census);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (stages_state(analysis->stages, i))
			all_views[i]->finish(stages_state(analysis->stages, i),
					     result);
		else if (analysis->summed & 1u << i)
			all_views[i]->show(digest, context, result);
	if (digest)
		digest_free(digest);
	analysis_free(analysis);
	return matched;
}

void analysis_digest(struct analysis *analysis, const struct machine *machine,
		     struct digest *digest)
{
	analysis->context.machine = *machine;
	settle(analysis);
	stages_share_context(analysis->stages);
	digest_add_census(digest, &analysis->context.census);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (stages_state(analysis->stages, i))
			all_views[i]->sum(stages_state(analysis->stages, i),
					  digest);
	analysis_free(analysis);
}
