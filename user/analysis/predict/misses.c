// SPDX-License-Identifier: GPL-2.0
/*
 * The first part of a sampled window only warms the cache, and the rest stands
 * for all of it. There an access has an exact distance, or goes to the tail.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/levels.h"
#include "analysis/predict/evidence.h"
#include "analysis/predict/ranges.h"
#include "analysis/predict/shortfall.h"
#include "analysis/predict/subset.h"
#include "analysis/recency.h"
#include "util/alloc.h"

#define WARM_SHARE 0.5

/* The accesses of a window that go through the cache, and how they count. */
struct batch {
	struct sample sample;
	uint32_t first; /* that is measured */
	unsigned int draw;
	double weight; /* of each that is */
};

struct misses *misses_new(const struct context *context,
			  enum misses_scope scope)
{
	struct misses *misses = xcalloc(1, sizeof(*misses));

	misses->context = context;
	misses->scope = scope;
	misses->shift = context->options->block_shift;
	misses->distance_min = (uint64_t)CACHE_BYTES_MIN >> misses->shift;
	if (scope == MISSES_ALONE || !misses->distance_min)
		misses->distance_min = 1;
	misses->tail = tail_new();
	misses->blocks = context->blocks;
	misses->subset = subset_new(misses->shift);
	if (scope == MISSES_IN_CONTEXT && context->census.filtered) {
		misses->recency = recency_new(misses->shift);
		misses->blocks = blocks_new(context);
	}
	return misses;
}

/* @sample as it was before the filters. */
static struct sample unfiltered(const struct sample *sample)
{
	struct sample whole = *sample;

	whole.count = sample->window->count;
	whole.site = sample->window->site;
	whole.addr = sample->window->addr;
	return whole;
}

static inline uint32_t part_at(struct misses *misses,
			       const struct sample *sample, uint32_t i)
{
	if (misses->scope == MISSES_ALONE)
		return part_of(&misses->parts, 0, OBJECT_UNKNOWN);
	return part_of(&misses->parts, sample->site[i],
		       sample->object ? sample->object[i] : OBJECT_UNKNOWN);
}

/* By their place in the window if @in_window, and else among themselves. */
static void find_parts(struct misses *misses, const struct sample *kept,
		       bool in_window)
{
	const uint32_t *index = in_window ? kept->index : NULL;

	if (in_window && kept->count < kept->window->count)
		for (uint32_t i = 0; i < kept->window->count; i++)
			misses->part[i] = MST_NO_ID;
	for (uint32_t i = 0; i < kept->count; i++)
		misses->part[index ? index[i] : i] = part_at(misses, kept, i);
}

static struct stretch *stretch_of(struct misses *misses,
				  const struct sample *sample)
{
	struct stretch *stretch;

	misses->stretches =
		xextend(misses->stretches, &misses->nr_stretches,
			(size_t)sample->thread + 1, sizeof(*stretch));
	stretch = &misses->stretches[sample->thread];
	stretch->is_sampled |= sample->unsampled > 0;
	if (misses->recency ? stretch->id && sample->window->continues :
			      stretch->id == sample->stretch)
		return stretch;
	misses->nr_cuts += stretch->id != 0;
	stretch->id = misses->recency ? ++misses->nr_ids : sample->stretch;
	stretch->accesses = stretch->blocks = 0;
	return stretch;
}

static void weigh(struct misses *misses, const struct stretch *stretch,
		  struct batch *batch)
{
	const struct sample *sample = &batch->sample;
	uint64_t warm = (uint64_t)(sample->count * WARM_SHARE);

	batch->draw = DRAW_CERTAIN;
	if (stretch->is_sampled) {
		batch->draw = misses->nr_sampled++ % NR_DRAWS;
		if (warm > stretch->accesses)
			batch->first = warm - stretch->accesses;
		misses->window_weight_max =
			fmax(misses->window_weight_max,
			     sample->weight * sample->count);
	}
	batch->weight =
		sample->weight * sample->count / (sample->count - batch->first);
}

static void add_first_use(struct misses *misses, struct stretch *stretch,
			  const struct batch *batch, uint32_t i)
{
	const struct sample *sample = &batch->sample;
	struct first_use use = {
		.block = sample->addr[i] >> misses->shift,
		.space = sample->space,
		.site = sample->site[i],
		.part = misses->part[i],
		.distance_min = stretch->blocks++,
		.draw = batch->draw,
		.weight = batch->weight,
	};

	if (!stretch->is_sampled) {
		if (use.part != MST_NO_ID)
			ledger_add(&misses->distances,
				   (struct entry){ use.part, BIN_COLD, use.draw,
						   use.weight });
		return;
	}
	tail_visit(misses->tail, sample, i, &use);
	if (i >= batch->first)
		tail_add_use(misses->tail, &use);
}

static void measure(struct misses *misses, struct stretch *stretch,
		    const struct batch *batch)
{
	const uint32_t *distance = batch->sample.distance;
	const uint32_t distance_min = misses->distance_min;
	struct part *parts = misses->parts.all;

	for (uint32_t i = 0; i < batch->sample.count; i++) {
		uint32_t part = misses->part[i];
		bool counts = i >= batch->first && part != MST_NO_ID;

		if (counts)
			parts[part].accesses[batch->draw] += batch->weight;
		if (distance[i] < distance_min)
			continue;
		if (distance[i] == DISTANCE_COLD)
			add_first_use(misses, stretch, batch, i);
		else if (counts)
			ledger_add(&misses->distances,
				   (struct entry){
					   part, bin_of_distance(distance[i]),
					   batch->draw, batch->weight });
	}
}

/* The same where all accesses are one part, which a histogram can take. */
static void measure_alone(struct misses *misses, struct stretch *stretch,
			  const struct batch *batch)
{
	const uint32_t *distance = batch->sample.distance;
	uint32_t part = part_at(misses, &batch->sample, 0);
	uint32_t counts[BIN_COLD] = { 0 };

	for (uint32_t i = 0; i < batch->sample.count; i++) {
		if (distance[i] == DISTANCE_COLD) {
			misses->part[i] = part;
			add_first_use(misses, stretch, batch, i);
		} else {
			counts[bin_of_distance(distance[i])] +=
				i >= batch->first;
		}
	}
	for (unsigned int bin = 1; bin < BIN_COLD; bin++)
		if (counts[bin])
			ledger_add(
				&misses->distances,
				(struct entry){ part, bin, batch->draw,
						counts[bin] * batch->weight });
	misses->parts.all[part].accesses[batch->draw] +=
		(batch->sample.count - batch->first) * batch->weight;
}

static void add_point(struct misses *misses, const struct sample *sample)
{
	uint32_t level = sample->level ? *sample->level : MST_LEVEL_UNKNOWN;

	if (level != MST_LEVEL_UNKNOWN && level < NR_LEVELS)
		ledger_add(&misses->levels,
			   (struct entry){ part_at(misses, sample, 0), level,
					   misses->nr_sampled++ % NR_DRAWS,
					   sample->weight });
}

void misses_add(struct misses *misses, const struct sample *sample)
{
	struct batch batch = { .sample = *sample };
	struct stretch *stretch;

	if (misses->scope == MISSES_ALONE && !sample->count)
		return;
	stretch = stretch_of(misses, sample);
	if (misses->recency) {
		batch.sample = unfiltered(sample);
		batch.sample.stretch = stretch->id;
		recency_add(misses->recency, &batch.sample);
		blocks_add(misses->blocks, &batch.sample);
	}
	if (sample_is_point(sample)) {
		if (sample->count)
			add_point(misses, sample);
		return;
	}
	tail_add_window(misses->tail, &batch.sample);
	weigh(misses, stretch, &batch);
	if (misses->scope == MISSES_ALONE) {
		measure_alone(misses, stretch, &batch);
	} else {
		find_parts(misses, sample, misses->recency);
		measure(misses, stretch, &batch);
	}
	stretch->accesses += batch.sample.count;
}

void misses_add_event(struct misses *misses, const struct mst_event *event,
		      uint32_t space)
{
	if (misses->recency)
		blocks_add_event(misses->blocks, event, space);
}

void misses_add_hashed(struct misses *misses, const struct mst_hashed *hashed,
		       const struct sample *sample)
{
	struct sample used = misses->recency ? unfiltered(sample) : *sample;
	double period = 1 / hashed->rate;
	const uint32_t *distance;

	if (!blocks_can_use(hashed, misses->shift))
		return;
	if (misses->recency)
		blocks_add_hashed(misses->blocks, hashed, &used);
	misses->hashed_period = fmax(misses->hashed_period, period);
	distance = subset_measure(misses->subset, hashed, &used);
	find_parts(misses, sample, misses->recency);
	for (uint32_t i = 0; i < used.count; i++) {
		/* Blocks are what is sampled, so each keeps to one draw. */
		uint64_t draw = mix64(used.addr[i] >> misses->shift) % NR_DRAWS;
		double scaled = fmin(distance[i] * period, DISTANCE_COLD);

		if (distance[i] && misses->part[i] != MST_NO_ID)
			ledger_add(&misses->hashed,
				   (struct entry){ misses->part[i],
						   bin_of_distance(scaled),
						   draw, period });
	}
}

static enum misses_basis find_basis(const struct misses *misses)
{
	const struct census *census = &misses->context->census;

	if (!census->kept.seen)
		return BASIS_NONE;
	if (census_saw_all(census))
		return census_has_blind_spots(census) || census->nr_implied ||
				       misses->nr_cuts ?
			       BASIS_SEEN :
			       BASIS_EXACT;
	if (blocks_are_points(misses->blocks))
		return BASIS_POINTS;
	if (census->unit == MST_UNIT_UNKNOWN)
		return BASIS_BOUNDS;
	if (census->unit != MST_UNIT_ACCESSES)
		return BASIS_NONE;
	return has_too_few_windows(census) ? BASIS_BOUNDS : BASIS_SAMPLES;
}

void misses_finish(struct misses *misses)
{
	struct census census = misses->context->census;
	double block = ldexp(1, (int)misses->shift);

	misses->is_whole = !misses->recency;
	if (!misses->is_whole) {
		census.filtered = false;
		census.kept = census.all;
	}
	misses->basis = find_basis(misses);
	misses->data_size = estimate_times(
		blocks_data_size(misses->blocks, &census), 1 / block);
	tail_finish(misses->tail, misses->blocks, &census);
}

void misses_free(struct misses *misses)
{
	parts_free(&misses->parts);
	ledger_free(&misses->distances);
	ledger_free(&misses->hashed);
	ledger_free(&misses->levels);
	tail_free(misses->tail);
	if (misses->recency)
		blocks_free(misses->blocks);
	subset_free(misses->subset);
	recency_free(misses->recency);
	free(misses->stretches);
	free(misses);
}

enum misses_basis misses_basis(const struct misses *misses)
{
	return misses->basis;
}

const char *misses_caveat(const struct misses *misses)
{
	if (!misses->context->census.kept.seen)
		return "There is no access to judge by.";
	switch (misses->basis) {
	case BASIS_NONE:
		return "These windows do not stand for numbers of accesses; record with --source burst or pt.";
	case BASIS_POINTS:
		return "Single samples cannot show reuse; record with --source burst or pt for a curve.";
	case BASIS_BOUNDS:
		return "The windows are too few, or have no weights: only bounds. --mode spatial gives more.";
	case BASIS_SAMPLES:
		return misses->hashed_period > 0 ?
			       NULL :
			       "Reuse beyond a window is modelled; record with --mode spatial to measure it.";
	case BASIS_SEEN:
		return "Some accesses were not seen, and a reuse that spans them counts as a first use.";
	default:
		return NULL;
	}
}

struct estimate misses_data_size(const struct misses *misses)
{
	return estimate_times(misses->data_size, ldexp(1, (int)misses->shift));
}
