// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/pass.h"
#include "util/alloc.h"

static unsigned int needs_of(view_set views,
			     const struct analysis_options *options)
{
	unsigned int needs = 0;

	for (size_t i = 0; all_views[i]; i++) {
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

struct pass *pass_begin(const struct mst_reader *trace,
			const struct analysis_options *options, view_set views)
{
	struct pass *pass = xcalloc(1, sizeof(*pass));
	unsigned int needs = needs_of(views, options);

	pass->context.trace = trace;
	pass->context.options = options;
	if (needs & NEEDS_OBJECTS || options->filter.nr_objects)
		pass->context.objects = objects_new(trace);
	pass->sieve = sieve_new(trace, &options->filter, pass->context.objects);
	pass->context.census.filtered = sieve_can_drop(pass->sieve);
	pass->stages = stages_new(&pass->context, views, needs);
	return pass;
}

static void feed_accesses(struct pass *pass, const struct mst_record *record)
{
	struct context *context = &pass->context;
	struct item item = { .type = ITEM_WINDOW };
	struct sample *sample = &item.sample;

	if (record->type == MST_RECORD_HASHED) {
		item.type = ITEM_HASHED;
		item.hashed = record->hashed;
		sample->window = record->hashed->accesses;
	} else {
		sample->window = record->window;
		pass->had_accesses |= record->window->count > 0;
	}
	if (!filter_takes_thread(&context->options->filter,
				 sample->window->tid))
		return;
	sieve_apply(pass->sieve, sample,
		    stages_make_room(pass->stages, record));
	if (item.type == ITEM_HASHED)
		census_identify(&context->census, sample);
	else
		census_add_window(&context->census, sample);
	stages_feed(pass->stages, &item);
}

static void feed_event(struct pass *pass, const struct mst_record *record)
{
	const struct mst_event *event = record->event;
	struct item item = { .type = ITEM_EVENT, .event = event };
	struct context *context = &pass->context;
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
	stages_make_room(pass->stages, record);
	stages_feed(pass->stages, &item);
}

void pass_feed(struct pass *pass, const struct mst_record *record)
{
	if (record->type == MST_RECORD_WINDOW ||
	    record->type == MST_RECORD_HASHED)
		feed_accesses(pass, record);
	else if (record->type == MST_RECORD_EVENT)
		feed_event(pass, record);
	else if (record->type == MST_RECORD_TABLE)
		machine_add_table(&pass->context.machine, record->table);
}

void pass_settle(struct pass *pass)
{
	struct context *context = &pass->context;

	stages_drain(pass->stages);
	context->census.complete = mst_is_complete(context->trace);
	context->sites.are_points = census_has_only_points(&context->census);
}

void pass_free(struct pass *pass)
{
	stages_free(pass->stages);
	census_free(&pass->context.census);
	objects_free(pass->context.objects);
	sieve_free(pass->sieve);
	free(pass);
}

void pass_digest(struct pass *pass, const struct machine *machine,
		 struct digest *digest)
{
	pass->context.machine = *machine;
	pass_settle(pass);
	stages_share_context(pass->stages);
	digest_add_census(digest, &pass->context.census);
	for (size_t i = 0; all_views[i]; i++)
		if (stages_state(pass->stages, i))
			all_views[i]->sum(stages_state(pass->stages, i),
					  digest);
	pass_free(pass);
}
