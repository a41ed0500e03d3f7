// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "analysis/contacts.h"
#include "analysis/digest/digester.h"
#include "analysis/metrics/parts.h"
#include "analysis/recency.h"
#include "util/alloc.h"
#include "util/crew.h"

const struct view *const all_views[] = {
	&summary_view,	    &functions_view, &lines_view,
	&instructions_view, &objects_view,   &metrics_view,
	&reuse_view,	    &footprint_view, &mrc_view,
	&time_view,	    &regions_view,   &paths_view,
	&pairs_view,	    &sharing_view,   &flow_view,
	&ranks_view,	    &advice_view,    NULL,
};

#define NR_VIEWS (ARRAY_SIZE(all_views) - 1)
/* A shorter window is done sooner than threads could be woken for it. */
#define CREW_ACCESSES 16384

/* Tasks that need nothing from each other. */
struct stage {
	struct task tasks[NR_VIEWS + 1];
	size_t count;
};

struct analysis {
	struct context context;
	struct sieve *sieve;
	struct recency *recency;
	unsigned int needs;
	bool had_accesses;
	void *states[NR_VIEWS]; /* NULL for a view that does not run */
	view_set summed; /* the views that are shown from a digest instead */
	struct digester *digester; /* NULL if there are none */
	struct sample *sample; /* the one at hand */
	struct stage shared_work;
	struct stage views;
	struct crew *crew; /* NULL until a window is long enough */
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

static bool wants(const struct analysis *analysis, size_t view,
		  const struct sample *sample)
{
	return analysis->states[view] &&
	       (sample->count ||
		((sample->window->count || sample->window->path_length) &&
		 all_views[view]->needs & NEEDS_DROPPED));
}

static void share_work(void *shared, size_t need)
{
	struct analysis *analysis = shared;

	if (need == NEEDS_SITES)
		sites_add(&analysis->context.sites, analysis->sample);
	else if (need == NEEDS_DISTANCES)
		recency_add(analysis->recency, analysis->sample);
	else
		contacts_add(analysis->context.contacts, analysis->sample);
}

static void feed_view(void *shared, size_t view)
{
	struct analysis *analysis = shared;

	if (wants(analysis, view, analysis->sample))
		all_views[view]->sample(analysis->states[view],
					analysis->sample);
}

/* Locality is the longest task, so only the @views that need it wait for it. */
static void feed_locality(void *shared, size_t views)
{
	struct analysis *analysis = shared;

	if (analysis->sample->count)
		locality_add(analysis->context.locality, analysis->sample);
	for (; views; views &= views - 1)
		feed_view(analysis, __builtin_ctzl(views));
}

static void add_task(struct stage *stage, void (*run)(void *, size_t),
		     size_t argument)
{
	stage->tasks[stage->count++] = (struct task){ run, argument, 0 };
}

static void plan_stages(struct analysis *analysis)
{
	static const enum need shared[] = { NEEDS_SITES, NEEDS_DISTANCES,
					    NEEDS_CONTACTS };
	view_set after_locality = 0;

	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if (analysis->needs & shared[i])
			add_task(&analysis->shared_work, share_work, shared[i]);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (analysis->states[i] && all_views[i]->needs & NEEDS_LOCALITY)
			after_locality |= 1u << i;
		else if (analysis->states[i])
			add_task(&analysis->views, feed_view, i);
	if (analysis->context.locality)
		add_task(&analysis->views, feed_locality, after_locality);
}

static void run_stage(struct analysis *analysis, struct stage *stage)
{
	if (analysis->sample->count < CREW_ACCESSES || stage->count < 2) {
		for (size_t i = 0; i < stage->count; i++)
			stage->tasks[i].run(analysis, stage->tasks[i].argument);
		return;
	}
	if (!analysis->crew)
		analysis->crew = crew_new(analysis->views.count + 1);
	crew_run(analysis->crew, stage->tasks, stage->count, analysis);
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

	analysis->context.trace = trace;
	analysis->context.options = options;
	analysis->context.sites.trace = trace;
	views = begin_digest(analysis, views);
	analysis->needs = needs_of(views, options);
	if (analysis->needs & NEEDS_LOCALITY) {
		analysis->context.locality =
			locality_new(trace, options->block_shift);
		analysis->context.parts = part_cache_new();
	}
	if (analysis->needs & NEEDS_OBJECTS || options->filter.nr_objects)
		analysis->context.objects = objects_new(trace);
	if (analysis->needs & NEEDS_CONTACTS)
		analysis->context.contacts = contacts_new(&analysis->context);
	if (analysis->needs & NEEDS_DISTANCES)
		analysis->recency = recency_new(options->block_shift);
	analysis->sieve =
		sieve_new(trace, &options->filter, analysis->context.objects);
	analysis->context.census.filtered = sieve_can_drop(analysis->sieve);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (views & 1u << i && all_views[i]->begin)
			analysis->states[i] =
				all_views[i]->begin(&analysis->context);
	plan_stages(analysis);
	return analysis;
}

static void feed_window(struct analysis *analysis,
			const struct mst_window *window)
{
	struct context *context = &analysis->context;
	struct sample sample = { .window = window };

	analysis->had_accesses |= window->count > 0;
	if (!filter_takes_thread(&context->options->filter, window->tid))
		return;
	sieve_apply(analysis->sieve, &sample);
	census_add_window(&context->census, &sample);
	analysis->sample = &sample;
	if (sample.count)
		run_stage(analysis, &analysis->shared_work);
	run_stage(analysis, &analysis->views);
	analysis->sample = NULL;
}

static void feed_hashed(struct analysis *analysis,
			const struct mst_hashed *hashed)
{
	struct context *context = &analysis->context;
	struct sample sample = { .window = hashed->accesses };

	if (!filter_takes_thread(&context->options->filter, sample.window->tid))
		return;
	sieve_apply(analysis->sieve, &sample);
	census_identify(&context->census, &sample);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (wants(analysis, i, &sample) && all_views[i]->hashed)
			all_views[i]->hashed(analysis->states[i], hashed,
					     &sample);
}

static void feed_event(struct analysis *analysis, const struct mst_event *event)
{
	struct context *context = &analysis->context;
	uint32_t space;

	/* What could not be seen may hide any thread, so only totals drop out. */
	if (event->type == MST_EVENT_TOTALS &&
	    !filter_takes_thread(&context->options->filter, event->tid))
		return;
	census_add_event(&context->census, event);
	space = census_space(&context->census, event->host, event->space);
	if (context->objects)
		objects_add_event(context->objects, event);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (analysis->states[i] && all_views[i]->event)
			all_views[i]->event(analysis->states[i], event, space);
}

void analysis_feed(struct analysis *analysis, const struct mst_record *record)
{
	if (analysis->digester)
		digester_feed(analysis->digester, record);
	if (record->type == MST_RECORD_WINDOW)
		feed_window(analysis, record->window);
	else if (record->type == MST_RECORD_HASHED)
		feed_hashed(analysis, record->hashed);
	else if (record->type == MST_RECORD_EVENT)
		feed_event(analysis, record->event);
	else if (record->type == MST_RECORD_TABLE)
		machine_add_table(&analysis->context.machine, record->table);
}

static void settle(struct context *context)
{
	context->census.complete = mst_is_complete(context->trace);
	context->sites.are_points = census_has_only_points(&context->census);
}

static void analysis_free(struct analysis *analysis)
{
	struct context *context = &analysis->context;

	census_free(&context->census);
	sites_free(&context->sites);
	contacts_free(context->contacts);
	objects_free(context->objects);
	locality_free(context->locality);
	part_cache_free(context->parts);
	crew_free(analysis->crew);
	recency_free(analysis->recency);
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

	settle(context);
	if (analysis->digester)
		digest = finish_digest(analysis);
	result->idle_share = census_idle_share(&context->census);
	result->notice = is_from_model(context->trace) ? MODEL_NOTICE : NULL;
	if (context->census.all.seen &&
	    context->census.unit != MST_UNIT_ACCESSES)
		result->share_of = census_share_of(&context->census);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (analysis->states[i])
			all_views[i]->finish(analysis->states[i], result);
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
	settle(&analysis->context);
	digest_add_census(digest, &analysis->context.census);
	for (size_t i = 0; i < NR_VIEWS; i++)
		if (analysis->states[i])
			all_views[i]->sum(analysis->states[i], digest);
	analysis_free(analysis);
}
