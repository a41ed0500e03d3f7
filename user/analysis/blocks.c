// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/blocks.h"
#include "analysis/extent.h"
#include "util/alloc.h"

/* With fewer windows, most estimates are far off: give bounds alone. */
#define WINDOWS_MIN 30
/* Chao's bound needs this many independent blocks that were seen twice. */
#define DOUBLETONS_MIN 10
#define LOW_MARGIN 0.95
/* An estimate this far above its lower bound rests on geometry alone. */
#define DENSE_FACTOR 4
#define NR_RECENT 4096

struct recent {
	uint64_t block;
	uint64_t window;
};

struct blocks {
	unsigned int shift;
	struct map *spaces; /* from block to struct sighting */
	size_t nr_spaces;
	size_t capacity;
	uint64_t nr_windows;

	/* Of the windows that stand for more than they hold: */
	uint64_t nr_sampled;
	double weight_max; /* of one access */
	double window_weight_max;

	/* Spares the map the repeats within a window. */
	struct recent recent[NR_RECENT];
};

struct blocks *blocks_new(unsigned int block_shift)
{
	struct blocks *blocks = xcalloc(1, sizeof(*blocks));

	blocks->shift = block_shift;
	return blocks;
}

static struct map *space_of(struct blocks *blocks, uint32_t space)
{
	blocks->spaces = xgrow(blocks->spaces, &blocks->capacity, space + 1,
			       sizeof(*blocks->spaces));
	while (blocks->nr_spaces <= space)
		blocks->spaces[blocks->nr_spaces++] = (struct map){ 0 };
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
	struct map *space = space_of(blocks, sample->space);
	uint64_t window = ++blocks->nr_windows;
	union sighting now = {
		/* A window with no gap around it hints at no unseen blocks. */
		.windows = sample->unsampled > 0 ? 1 : WINDOWS_MANY,
		.weight_log = weight_to_log(sample->weight),
		.first = window,
		.last = window,
	};

	if (sample->unsampled > 0) {
		blocks->nr_sampled++;
		blocks->weight_max = fmax(blocks->weight_max, sample->weight);
		blocks->window_weight_max =
			fmax(blocks->window_weight_max,
			     sample->weight * sample->count);
	}
	for (uint32_t i = 0; i < sample->count; i++) {
		uint64_t block = sample->addr[i] >> blocks->shift;
		struct recent *recent = &blocks->recent[block % NR_RECENT];

		if (recent->block == block && recent->window == window)
			continue;
		*recent = (struct recent){ block, window };
		see(space, block, now);
	}
}

uint64_t blocks_seen(const struct blocks *blocks)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < blocks->nr_spaces; i++)
		seen += blocks->spaces[i].count;
	return seen;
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

static struct estimate from_samples(const struct blocks *blocks,
				    const struct census *census)
{
	struct estimate accesses = census_accesses(census);
	double seen = (double)blocks_seen(blocks);
	/* An access that was not seen adds one block at most. */
	double high = seen + accesses.high -
		      (double)(census->kept.seen - census->nr_implied);
	struct extent extent = { 0 };
	double value, low;

	for (size_t i = 0; i < blocks->nr_spaces; i++)
		extent_add(&extent, &blocks->spaces[i]);
	if (census->unit != MST_UNIT_ACCESSES || census_has_blind_spots(census))
		high = NAN;
	else if (blocks->nr_sampled)
		high = fmin(high, seen + most_unseen(blocks, &extent) *
						  census_doubt(census).odds);
	value = fmin(extent.blocks, high);
	low = fmax(LOW_MARGIN * fmin(seen + fewest_unseen(&extent), value),
		   seen);

	if (census->all.seen && census->unit != MST_UNIT_ACCESSES)
		return (struct estimate){ NAN, seen, NAN, "seen in samples" };
	if (blocks->nr_sampled < WINDOWS_MIN)
		return (struct estimate){ NAN, seen, high,
					  "too few windows to estimate" };
	return (struct estimate){ value, low, high,
				  value > DENSE_FACTOR * low ?
					  "capped extent, assumes dense data" :
					  "capped extent" };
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
	size.value *= block_size;
	size.low *= block_size;
	size.high *= block_size;
	return size;
}

void blocks_free(struct blocks *blocks)
{
	for (size_t i = 0; i < blocks->nr_spaces; i++)
		map_clear(&blocks->spaces[i]);
	free(blocks->spaces);
	free(blocks);
}
