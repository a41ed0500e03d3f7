// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/blocks.h"
#include "analysis/contacts.h"
#include "analysis/metrics/parts.h"
#include "analysis/pieces.h"
#include "analysis/recency.h"
#include "analysis/stages.h"
#include "util/alloc.h"

/* A trace with fewer accesses is done sooner than threads could take it over. */
#define ALONE_ACCESSES 65536
#define BATCHES_MAX 16
/* A job may have many ranks, of which any may pause with its batches full. */
#define BATCHES_OF_A_RANK 2
/* Distances take more work in two steps, which only so many threads repay. */
#define THREADS_FOR_PIECES 4

#define VIEWS_MAX (8 * sizeof(view_set))

/* A view, a strand of one, or shared work that is fed like one. */
struct taker {
	struct view operations;
	void *state;
};

struct stage {
	struct stages *all;
	const char *name;
	struct context context;
	struct mst_reader *mirror;
	uint64_t scene; /* the number of the one that the context shows */
	/* Either may be absent. The work comes first, for each kept window. */
	void (*work)(struct stage *stage, struct item *item,
		     struct batch *batch);
	struct taker *takers;
	size_t nr_takers;
};

struct stages {
	struct context *context;
	struct stage list[STEPS_MAX];
	struct step steps[STEPS_MAX];
	size_t count;
	void *states[VIEWS_MAX];
	uint64_t
		shared_columns; /* the stages that make them, which views follow */
	struct recency *recency;
	struct sites sites;
	struct scene scene;

	uint64_t nr_accesses;
	struct pipeline *pipeline; /* NULL while the caller works alone */
	struct batch batches[BATCHES_MAX];
	size_t nr_batches;
	struct batch *open;
	struct parcel *parcel; /* of the coming item, if that can be held */
};

static void count_sites(struct stage *stage, struct item *item,
			struct batch *batch)
{
	struct sites *sites = &stage->all->sites;

	sites_add(sites, &item->sample, &batch->uses);
	item->nr_sites = sites->count;
}

static void measure_distances(struct stage *stage, struct item *item,
			      struct batch *batch)
{
	recency_measure(stage->all->recency, &item->sample,
			pile_take(&batch->distances,
				  item->sample.count * sizeof(uint32_t)));
}

static void measure_locality(struct stage *stage, struct item *item,
			     struct batch *batch __attribute__((unused)))
{
	locality_add(stage->context.locality, &item->sample);
}

static void count_contacts(struct stage *stage, struct item *item,
			   struct batch *batch __attribute__((unused)))
{
	contacts_add(stage->context.contacts, &item->sample);
}

static bool wants(const struct view *view, const struct sample *sample)
{
	return sample->count ||
	       ((sample->window->count || sample->window->path_length) &&
		view->needs & NEEDS_DROPPED);
}

static void feed_view(const struct view *view, void *state,
		      const struct item *item)
{
	const struct sample *sample = &item->sample;

	if (item->type == ITEM_WINDOW && wants(view, sample))
		view->sample(state, sample);
	else if (item->type == ITEM_HASHED && view->hashed &&
		 wants(view, sample))
		view->hashed(state, item->hashed, sample);
	else if (item->type == ITEM_EVENT && view->event)
		view->event(state, item->event, sample->space);
}

static void set_scene(struct stage *stage, const struct scene *scene)
{
	mst_show(stage->mirror, &scene->snapshot);
	stage->context.machine = scene->machine;
	stage->context.census.unit = scene->unit;
	stage->scene = scene->number;
}

static void take_item(struct stage *stage, struct item *item,
		      struct batch *batch)
{
	bool is_kept = item->type == ITEM_WINDOW && item->sample.count;

	if (stage->scene != item->scene->number)
		set_scene(stage, item->scene);
	if (stage->nr_takers && is_kept)
		stage->context.sites.count = item->nr_sites;
	if (stage->nr_takers && item->type == ITEM_PLACEMENT)
		placements_add(&stage->context.placements, item->placement);
	if (stage->work && is_kept)
		stage->work(stage, item, batch);
	for (size_t i = 0; i < stage->nr_takers; i++)
		feed_view(&stage->takers[i].operations, stage->takers[i].state,
			  item);
}

static void take_batch(void *state, size_t slot)
{
	struct stage *stage = state;
	struct batch *batch = &stage->all->batches[slot];

	for (size_t i = 0; i < batch->count; i++)
		take_item(stage, &batch->items[i], batch);
}

static void cut_pieces(void *state, size_t slot)
{
	struct stage *stage = state;
	struct batch *batch = &stage->all->batches[slot];
	struct sample **samples =
		pile_take(&batch->distances, batch->count * sizeof(void *));
	size_t count = 0;

	for (struct item *item = batch->items;
	     item < batch->items + batch->count; item++)
		if (item->type == ITEM_WINDOW && item->sample.count)
			samples[count++] = &item->sample;
	batch->pieces = pieces_measure(samples, count,
				       stage->context.options->block_shift,
				       &batch->distances);
}

static void join_pieces(void *state, size_t slot)
{
	struct stages *stages = ((struct stage *)state)->all;

	recency_join(stages->recency, stages->batches[slot].pieces);
}

/* Until the end, its context has nothing that another thread changes. */
static struct stage *add_stage(struct stages *stages, const char *name,
			       uint64_t after)
{
	struct stage *stage = &stages->list[stages->count];

	stages->steps[stages->count++] = (struct step){
		.run = take_batch,
		.state = stage,
		.after = after,
		.is_serial = true,
	};
	*stage = (struct stage){
		.all = stages,
		.name = name,
		.context = *stages->context,
		.mirror = mst_open_mirror(),
	};
	if (!stage->mirror)
		out_of_memory();
	stage->context.trace = stage->mirror;
	stage->context.objects = NULL;
	set_scene(stage, &stages->scene);
	return stage;
}

static void add_distances(struct stages *stages)
{
	const struct analysis_options *options = stages->context->options;
	size_t first = stages->count;
	uint64_t after = 0;

	stages->recency = recency_new(options->block_shift);
	if (options->crew && crew_size(options->crew) >= THREADS_FOR_PIECES) {
		add_stage(stages, "pieces", 0);
		stages->steps[first].run = cut_pieces;
		stages->steps[first].is_serial = false;
		after = UINT64_C(1) << first;
	}
	add_stage(stages, "distances", after)->work = measure_distances;
	if (after)
		stages->steps[first + 1].run = join_pieces;
}

static void add_taker(struct stage *stage, struct view operations, void *state)
{
	stage->takers = xreallocarray(stage->takers, stage->nr_takers + 1,
				      sizeof(*stage->takers));
	stage->takers[stage->nr_takers++] = (struct taker){ operations, state };
}

static void sight_window(void *blocks, const struct sample *sample)
{
	blocks_add(blocks, sample);
}

static void sight_event(void *blocks, const struct mst_event *event,
			uint32_t space)
{
	blocks_add_event(blocks, event, space);
}

static void sight_hashed(void *blocks, const struct mst_hashed *hashed,
			 const struct sample *sample)
{
	blocks_add_hashed(blocks, hashed, sample);
}

static void add_blocks(struct stages *stages)
{
	struct stage *stage =
		add_stage(stages, "blocks", stages->shared_columns);

	stages->context->blocks = blocks_new(&stage->context);
	add_taker(stage,
		  (struct view){ .sample = sight_window,
				 .event = sight_event,
				 .hashed = sight_hashed },
		  stages->context->blocks);
}

static void add_strands(struct stages *stages, const struct view *view,
			void *state)
{
	for (const struct strand *strand = view->strands;
	     strand && strand->name; strand++) {
		struct stage *stage =
			add_stage(stages, strand->name, stages->shared_columns);

		if (strand->begin)
			strand->begin(state, &stage->context);
		add_taker(stage,
			  (struct view){ .needs = view->needs,
					 .sample = strand->sample },
			  state);
	}
}

static void begin_views(struct stage *stage, view_set views)
{
	for (; views; views &= views - 1) {
		const struct view *view = all_views[__builtin_ctz(views)];
		void *state = view->begin(&stage->context);

		stage->all->states[__builtin_ctz(views)] = state;
		add_taker(stage, *view, state);
		add_strands(stage->all, view, state);
	}
}

/* Takes those with @need out of @views. */
static view_set take_views(view_set *views, enum need need)
{
	view_set taken = 0;

	for (size_t i = 0; all_views[i]; i++)
		if (all_views[i]->needs & need)
			taken |= *views & 1u << i;
	*views &= ~taken;
	return taken;
}

/* Locality and contacts tell of the latest sample, so their views go with them. */
static void add_views(struct stages *stages, view_set views, unsigned int needs)
{
	uint64_t after = stages->shared_columns;
	struct context *context = stages->context;
	struct stage *stage;

	if (needs & NEEDS_LOCALITY) {
		stage = add_stage(stages, "locality", after);
		stage->work = measure_locality;
		stage->context.locality = context->locality = locality_new(
			stage->mirror, context->options->block_shift);
		context->parts = part_cache_new();
		begin_views(stage, take_views(&views, NEEDS_LOCALITY));
	}
	if (needs & NEEDS_CONTACTS) {
		stage = add_stage(stages, "contacts", after);
		stage->work = count_contacts;
		stage->context.contacts = context->contacts =
			contacts_new(&stage->context);
		begin_views(stage, take_views(&views, NEEDS_CONTACTS));
	}
	for (size_t i = 0; all_views[i]; i++)
		if (views & 1u << i && all_views[i]->begin)
			begin_views(
				add_stage(stages, all_views[i]->name, after),
				1u << i);
}

static void update_scene(struct stages *stages)
{
	const struct context *context = stages->context;
	struct scene *scene = &stages->scene;
	bool is_new = mst_update_snapshot(context->trace, &scene->snapshot);

	if (is_new || scene->unit != context->census.unit ||
	    memcmp(&scene->machine, &context->machine,
		   sizeof(scene->machine)) != 0) {
		scene->machine = context->machine;
		scene->unit = context->census.unit;
		scene->number++;
	}
}

struct stages *stages_new(struct context *context, view_set views,
			  unsigned int needs)
{
	struct stages *stages = xcalloc(1, sizeof(*stages));

	stages->context = context;
	stages->open = stages->batches;
	update_scene(stages);
	if (needs & NEEDS_SITES) {
		struct stage *stage = add_stage(stages, "sites", 0);

		stage->work = count_sites;
		stages->sites.trace = stage->mirror;
		stages->sites.classifies_uses = needs & NEEDS_LOCALITY;
	}
	if (needs & NEEDS_DISTANCES)
		add_distances(stages);
	stages->shared_columns = (UINT64_C(1) << stages->count) - 1;
	if (needs & NEEDS_BLOCKS)
		add_blocks(stages);
	add_views(stages, views, needs);
	return stages;
}

static struct parcel *parcel_of(const struct stages *stages,
				const struct mst_record *record)
{
	const struct context *context = stages->context;

	return context->options->is_of_rank ?
		       NULL :
		       mst_parcel_of(context->trace, record);
}

static void start_pipeline(struct stages *stages)
{
	const struct analysis_options *options = stages->context->options;

	stages->nr_batches =
		options->is_of_rank ?
			BATCHES_OF_A_RANK :
			MIN(crew_size(options->crew) + 2, BATCHES_MAX);
	stages->pipeline = pipeline_new(options->crew, stages->steps,
					stages->count, stages->nr_batches);
}

/*
 * A parcel is several times as large as a batch, and short ones would leave each
 * batch with another. So older batches end early, before the open one holds its.
 */
static void limit_parcels(struct stages *stages)
{
	size_t count = stages->nr_batches, held = 1;
	size_t open = stages->open - stages->batches;
	const struct parcel *later = stages->parcel;

	for (size_t age = 1; age < count; age++) {
		size_t slot = (open + count - age) % count;
		struct batch *batch = &stages->batches[slot];

		if (!batch->parcel)
			continue;
		held += batch->parcel != later;
		later = batch->parcel;
		if (held > count / 2) {
			pipeline_wait(stages->pipeline, slot);
			batch_empty(batch);
		}
	}
}

struct pile *stages_make_room(struct stages *stages,
			      const struct mst_record *record)
{
	const struct parcel *before = stages->parcel;

	if (!stages->pipeline) {
		batch_empty(stages->open);
		if (!stages->context->options->crew || !stages->count ||
		    stages->nr_accesses < ALONE_ACCESSES)
			return &stages->open->copies;
		start_pipeline(stages);
	}
	stages->parcel = parcel_of(stages, record);
	if (batch_is_full(stages->open, stages->parcel)) {
		pipeline_send(stages->pipeline);
		stages->open =
			&stages->batches[pipeline_claim(stages->pipeline)];
		batch_empty(stages->open);
	}
	if (stages->parcel != before)
		limit_parcels(stages);
	return &stages->open->copies;
}

void stages_feed(struct stages *stages, struct item *item)
{
	update_scene(stages);
	item->scene = &stages->scene;
	stages->nr_accesses += item->sample.count;
	if (stages->pipeline)
		batch_add(stages->open, item, stages->parcel);
	else
		for (size_t i = 0; i < stages->count; i++)
			take_item(&stages->list[i], item, stages->open);
}

void stages_drain(struct stages *stages)
{
	struct costs *costs = stages->context->options->costs;

	if (stages->pipeline) {
		pipeline_send(stages->pipeline);
		pipeline_finish(stages->pipeline);
	}
	for (size_t i = 0; i < BATCHES_MAX; i++)
		batch_free(&stages->batches[i]);
	recency_free(stages->recency);
	stages->context->sites = stages->sites;
	stages->context->sites.trace = stages->context->trace;
	for (size_t i = 0; costs && i < stages->count; i++)
		costs->stages[costs->count++] =
			(struct stage_cost){ stages->list[i].name,
					     stages->steps[i].cpu_ns,
					     stages->steps[i].is_serial };
}

void stages_share_context(struct stages *stages)
{
	update_scene(stages);
	for (size_t i = 0; i < stages->count; i++) {
		struct stage *stage = &stages->list[i];
		struct placements placements = stage->context.placements;

		set_scene(stage, &stages->scene);
		stage->context = *stages->context;
		stage->context.placements = placements;
	}
}

void *stages_state(const struct stages *stages, size_t view)
{
	return stages->states[view];
}

void stages_free(struct stages *stages)
{
	struct context *context = stages->context;

	sites_free(&context->sites);
	blocks_free(context->blocks);
	contacts_free(context->contacts);
	locality_free(context->locality);
	part_cache_free(context->parts);
	for (size_t i = 0; i < stages->count; i++) {
		placements_free(&stages->list[i].context.placements);
		mst_close(stages->list[i].mirror);
		free(stages->list[i].takers);
	}
	free(stages);
}
