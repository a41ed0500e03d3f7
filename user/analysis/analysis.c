// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/analysis.h"
#include "analysis/digest/digester.h"
#include "analysis/pass.h"
#include "util/alloc.h"

struct analysis {
	struct pass *pass;
	view_set summed; /* the views that are shown from a digest instead */
	struct digester *digester; /* NULL if there are none */
};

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

struct analysis *analysis_begin(const struct mst_reader *trace,
				const struct analysis_options *options,
				view_set views)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));
	bool takes_all = is_merge(trace) || view_is_named(options, &ranks_view);

	analysis->summed =
		views & (is_merge(trace) ? summed_views() :
					   view_by_name(ranks_view.name));
	if (analysis->summed)
		analysis->digester = digester_begin(
			trace, options, analysis->summed, takes_all);
	analysis->pass = pass_begin(trace, options, views & ~analysis->summed);
	return analysis;
}

void analysis_feed(struct analysis *analysis, const struct mst_record *record)
{
	if (analysis->digester)
		digester_feed(analysis->digester, record);
	pass_feed(analysis->pass, record);
}

/* A summary has its census in its sums. */
static struct digest *finish_digest(struct analysis *analysis)
{
	struct digest *digest = digester_finish(analysis->digester);
	struct context *context = &analysis->pass->context;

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
	struct pass *pass = analysis->pass;
	struct context *context = &pass->context;
	bool matched = context->census.kept.seen || !pass->had_accesses;
	struct digest *digest = NULL;

	pass_settle(pass);
	if (analysis->digester)
		digest = finish_digest(analysis);
	stages_share_context(pass->stages);
	result->idle_share = census_idle_share(&context->census);
	result->notice = is_from_model(context->trace) ? MODEL_NOTICE : NULL;
	if (context->census.all.seen &&
	    context->census.unit != MST_UNIT_ACCESSES)
		result->share_of = census_share_of(&context->census);
	for (size_t i = 0; all_views[i]; i++)
		if (stages_state(pass->stages, i))
			all_views[i]->finish(stages_state(pass->stages, i),
					     result);
		else if (analysis->summed & 1u << i)
			all_views[i]->show(digest, context, result);
	if (digest)
		digest_free(digest);
	pass_free(pass);
	free(analysis);
	return matched;
}
