// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/blocks.h"
#include "analysis/levels.h"
#include "analysis/predict/ranges.h"
#include "analysis/predict/resident.h"
#include "analysis/predict/shortfall.h"
#include "util/alloc.h"

/* Chao's bound needs this many independent blocks that were seen twice. */
#define DOUBLETONS_MIN 10
#define LOW_MARGIN 0.95
/* An estimate this far above its lower bound rests on geometry alone. */
#define DENSE_FACTOR 4
#define NR_RECENT 4096
#define HASHED_Z 2.5

enum method {
	METHOD_AUTO,
	METHOD_EXTENT,
	METHOD_RESIDENT,
	METHOD_TWO_RATIO,
	NR_METHODS,
};

struct recent {
	uint64_t block;
	uint64_t window;
};

struct space {
	struct map sightings; /* from block to union sighting */
	struct map hashed; /* the blocks of the hashed stream */
	struct residency residency;
	bool is_forked; /* so it has pages that only its parent touched */
};

struct blocks {
	const struct context *context;
	unsigned int shift;
	struct space *spaces;
	size_t nr_spaces;
	struct map
		mapped_by; /* from the start of a mapping to its first space */
	uint64_t nr_windows;

	/* Of the windows that stand for more than they hold: */
	uint64_t nr_sampled;
	double weight_max; /* of one access */
	double window_weight_max;
	double weight;
	double point_weight;

	/* Each hashed block stands for 1 / rate, as that was at its first use. */
	double hashed;
	double hashed_variance;
	double hashed_weight_max;

	/* Spares the map the repeats within a window. */
	struct recent recent[NR_RECENT];
};

static enum method method_by_name(const char *name)
{
	static const char *const names[NR_METHODS] = { "auto", "extent",
						       "resident",
						       "two-ratio" };
	enum method method = METHOD_AUTO;

	while (name && method < NR_METHODS && strcmp(name, names[method]) != 0)
		method++;
	return method;
}

static const char *check_method(const char *text)
{
	return method_by_name(text) < NR_METHODS ?
		       NULL :
		       "auto, extent, resident or two-ratio (msctl estimate has the others)";
}

const struct setting size_method_setting = {
	.name = "method",
	.argument = "NAME",
	.help = "data size by auto (default), extent, resident or two-ratio",
	.check = check_method,
};

struct blocks *blocks_new(const struct context *context)
{
	struct blocks *blocks = xcalloc(1, sizeof(*blocks));

	blocks->context = context;
	blocks->shift = context->options->block_shift;
	return blocks;
}

static struct space *space_of(struct blocks *blocks, uint32_t space)
{
	blocks->spaces = xextend(blocks->spaces, &blocks->nr_spaces,
				 (size_t)space + 1, sizeof(*blocks->spaces));
	return &blocks->spaces[space];
}

static void see(struct map *space, uint64_t block, union sighting now)
{
	union sighting old = { .bits = map_get(space, block) };

	if (old.windows == WINDOWS_MANY)
		return;
	if (old.windows && now.windows != WINDOWS_MANY) {
		if (old.last == now.last)
			return;
		now.windows = old.windows + 1;
		now.first = old.first;
	}
	map_put(space, block, now.bits);
}

void blocks_add(struct blocks *blocks, const struct sample *sample)
{
	struct map *space = &space_of(blocks, sample->space)->sightings;
	const uint32_t *distance = sample->distance;
	uint64_t window = ++blocks->nr_windows;
	union sighting now = {
		/* A window with no gap around it hints at no unseen blocks. */
		.windows = sample->unsampled > 0 ? 1 : WINDOWS_MANY,
		.weight_log = weight_to_log(sample->weight),
		.first = window,
		.last = window,
	};

	if (sample->unsampled > 0) {
		distance = NULL;
		blocks->nr_sampled++;
		blocks->weight += sample->weight * sample->count;
		blocks->point_weight +=
			sample_is_point(sample) ? sample->weight : 0;
		blocks->weight_max = fmax(blocks->weight_max, sample->weight);
		blocks->window_weight_max =
			fmax(blocks->window_weight_max,
			     sample->weight * sample->count);
	}
	for (uint32_t i = 0; i < sample->count; i++) {
		struct recent *recent;
		uint64_t block;

		if (distance)
			i = next_cold(distance, i, sample->count);
		if (i == sample->count)
			break;
		block = sample->addr[i] >> blocks->shift;
		recent = &blocks->recent[block % NR_RECENT];
		if (recent->block == block && recent->window == window)
			continue;
		*recent = (struct recent){ block, window };
		see(space, block, now);
	}
}

/* Above this, addresses are random: only a fork gives two spaces the same. */
#define RANDOM_ADDRESS_MIN (UINT64_C(1) << 32)

static void notice_fork(struct blocks *blocks, uint64_t start, uint32_t space)
{
	uint64_t first = map_get(&blocks->mapped_by, start);

	if (!first)
		map_put(&blocks->mapped_by, start, (uint64_t)space + 1);
	else if (first <= space)
		space_of(blocks, space)->is_forked = true;
}

void blocks_add_event(struct blocks *blocks, const struct mst_event *event,
		      uint32_t space)
{
	if (event->type == MST_EVENT_MAPPING &&
	    event->mapping.start >= RANDOM_ADDRESS_MIN &&
	    event->mapping.protection & MST_PROT_WRITE)
		notice_fork(blocks, event->mapping.start, space);
	residency_add(&space_of(blocks, space)->residency, event,
		      blocks->shift);
}

bool blocks_can_use(const struct mst_hashed *hashed, unsigned int block_shift)
{
	double weight = 1 / hashed->rate;

	return hashed->hash == MST_HASH_CRC32C_LOW &&
	       hashed->block_size == UINT64_C(1) << block_shift &&
	       weight >= 1 && weight <= 0x1p32;
}

void blocks_add_hashed(struct blocks *blocks, const struct mst_hashed *hashed,
		       const struct sample *sample)
{
	struct map *known = &space_of(blocks, sample->space)->hashed;
	double weight = 1 / hashed->rate;
	size_t before = known->count;

	if (!blocks_can_use(hashed, blocks->shift))
		return;
	for (uint32_t i = 0; i < sample->count; i++)
		map_put(known, sample->addr[i] >> blocks->shift, 1);
	blocks->hashed += (double)(known->count - before) * weight;
	blocks->hashed_variance +=
		(double)(known->count - before) * weight * (weight - 1);
	blocks->hashed_weight_max = fmax(blocks->hashed_weight_max, weight);
}

void blocks_free(struct blocks *blocks)
{
	if (!blocks)
		return;
	for (size_t i = 0; i < blocks->nr_spaces; i++) {
		map_clear(&blocks->spaces[i].sightings);
		map_clear(&blocks->spaces[i].hashed);
		residency_free(&blocks->spaces[i].residency);
	}
	map_clear(&blocks->mapped_by);
	free(blocks->spaces);
	free(blocks);
}

uint64_t blocks_seen(const struct blocks *blocks)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < blocks->nr_spaces; i++)
		seen += blocks->spaces[i].sightings.count;
	return seen;
}

bool blocks_are_points(const struct blocks *blocks)
{
	return blocks->point_weight > blocks->weight / 2;
}

struct yield blocks_thinned(const struct blocks *blocks, double factor)
{
	double period =
		factor *
		sighting_weight((union sighting){
			.weight_log = weight_to_log(blocks->weight_max) });
	struct yield yield = { .ratio = 1 / (factor * blocks->weight_max) };

	for (size_t i = 0; i < blocks->nr_spaces; i++) {
		const struct map *map = &blocks->spaces[i].sightings;

		for (size_t j = 0; j < map->capacity; j++) {
			union sighting seen = { .bits = map->entries[j].value };

			if (seen.bits)
				yield.blocks += chance_of_sighting(
					fmin(sighting_weight(seen) / period, 1),
					seen.windows);
		}
	}
	return yield;
}

static enum method method_of(const struct blocks *blocks)
{
	return method_by_name(
		setting_text(blocks->context->options, &size_method_setting));
}

/* Otherwise pages are resident for accesses that do not count here. */
static bool covers_all_accesses(const struct blocks *blocks,
				const struct census *census)
{
	const struct context *context = blocks->context;
	const struct mst_info *info = mst_get_info(context->trace);

	return !census->filtered && !context->options->filter.nr_tids &&
	       !context->machine.was_attached && !info->guard &&
	       info->capabilities & MST_CAN_STORES;
}

static bool fills_resident(const struct blocks *blocks,
			   const struct census *census)
{
	enum method method = method_of(blocks);

	if (method != METHOD_AUTO)
		return method == METHOD_RESIDENT &&
		       covers_all_accesses(blocks, census);
	/* A huge page is resident however little of it was touched. */
	return covers_all_accesses(blocks, census) &&
	       !blocks_are_points(blocks) &&
	       !blocks->context->machine.has_huge_pages_unasked;
}

static struct survey survey_space(const struct blocks *blocks,
				  const struct census *census, uint32_t id,
				  struct extent *extent,
				  struct resident_sums *sums)
{
	struct space *space = &blocks->spaces[id];
	struct survey survey = extent_survey(extent, &space->sightings);

	residency_apply(&space->residency, &survey,
			fills_resident(blocks, census) && !space->is_forked,
			sums);
	return survey;
}

struct survey blocks_survey(const struct blocks *blocks,
			    const struct census *census, uint32_t space)
{
	struct resident_sums sums = { 0 };
	struct extent extent = { 0 };

	if (space >= blocks->nr_spaces)
		return (struct survey){ 0 };
	return survey_space(blocks, census, space, &extent, &sums);
}

/* Chao's bound on the unseen blocks, less a margin for its own noise. */
static double fewest_unseen(const struct extent *extent)
{
	double once = extent->once, evidence = extent->twice_marks;
	double chao;

	if (evidence < DOUBLETONS_MIN || once < 2)
		return 0;
	/* The second term corrects for ratios near 1, where little is unseen. */
	chao = 1 / (2 * extent->twice / (once * (once - 1)) +
		    1 / (extent->once_weight - once));
	return chao / (1 + (2 * sqrt(evidence + 1) + 2) / evidence);
}

/*
 * As if each block seen once stood for as many new ones as its weight says,
 * with two standard errors and three windows' worth of missed phases on top.
 */
static double most_unseen(const struct blocks *blocks,
			  const struct extent *extent)
{
	double clump = fmax(extent->once / (double)blocks->nr_sampled, 1);

	return extent->once_weight +
	       2 * blocks->weight_max * sqrt(extent->once * clump) +
	       3 * blocks->window_weight_max;
}

static double upper_bound(const struct blocks *blocks,
			  const struct census *census,
			  const struct extent *extent,
			  const struct resident_sums *sums)
{
	double seen = (double)blocks_seen(blocks);
	double odds = census_doubt(census).odds;
	/* An access that was not seen adds one block at most. */
	double high = seen + census_accesses(census).high -
		      (double)(census->kept.seen - census->nr_implied);

	if (census_has_blind_spots(census))
		return NAN;
	if (blocks->nr_sampled)
		high = fmin(high, seen + most_unseen(blocks, extent) * odds);
	if (sums->resident > 0)
		high = fmin(high, sums->resident + sums->elsewhere * odds);
	return fmax(high, seen);
}

static struct estimate from_windows(const struct blocks *blocks,
				    const struct census *census)
{
	double seen = (double)blocks_seen(blocks);
	struct resident_sums sums = { 0 };
	struct extent extent = { 0 };
	struct estimate size;
	bool is_dense;

	for (uint32_t id = 0; id < blocks->nr_spaces; id++) {
		struct survey survey =
			survey_space(blocks, census, id, &extent, &sums);

		survey_free(&survey);
	}
	size.high = upper_bound(blocks, census, &extent, &sums);
	size.value = fmin(sums.blocks, size.high);
	size.low = fmax(LOW_MARGIN *
				fmin(seen + fewest_unseen(&extent), size.value),
			seen);
	is_dense = size.value > DENSE_FACTOR * size.low;
	if (!blocks->nr_sampled || has_too_few_windows(census))
		return (struct estimate){ NAN, seen, size.high,
					  METHOD_TOO_FEW };
	if (sums.filled)
		size.method = is_dense ? "resident pages, assumes dense data" :
					 "resident pages";
	else
		size.method = is_dense ? "capped extent, assumes dense data" :
					 "capped extent";
	return size;
}

/* It is never less than the windows saw. */
static struct estimate from_hashed(const struct blocks *blocks,
				   const struct census *census)
{
	double seen = (double)blocks_seen(blocks);
	double error = HASHED_Z * sqrt(blocks->hashed_variance);
	double missable = 3 * (blocks->hashed_weight_max - 1);

	return (struct estimate){
		.value = fmax(blocks->hashed, seen),
		.low = fmax(blocks->hashed - error, seen),
		.high = census_has_blind_spots(census) ?
				NAN :
				fmax(blocks->hashed, seen) + error + missable,
		.method = "hashed blocks",
	};
}

static struct estimate from_samples(const struct blocks *blocks,
				    const struct census *census)
{
	double seen = (double)blocks_seen(blocks);
	struct estimate size;

	if (census->all.seen && census->unit != MST_UNIT_ACCESSES)
		return (struct estimate){ NAN, seen, NAN, "seen in samples" };
	if (blocks->hashed_weight_max > 0 && method_of(blocks) == METHOD_AUTO)
		return from_hashed(blocks, census);
	size = from_windows(blocks, census);
	if (method_of(blocks) == METHOD_TWO_RATIO && !isnan(size.value))
		size = scale_up_within(blocks_thinned(blocks, 1),
				       blocks_thinned(blocks, THINNING), size);
	return size;
}

struct estimate blocks_data_size(const struct blocks *blocks,
				 const struct census *census)
{
	double seen = (double)blocks_seen(blocks);
	double block_size = ldexp(1, (int)blocks->shift);
	struct estimate size = { seen, seen, seen, "exact" };

	if (!census_saw_all(census))
		size = from_samples(blocks, census);
	else if (census_has_blind_spots(census) || census->nr_implied)
		size = (struct estimate){ seen, seen, NAN, "lower bound" };
	return estimate_times(size, block_size);
}
