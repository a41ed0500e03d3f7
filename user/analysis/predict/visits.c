// SPDX-License-Identifier: GPL-2.0
/*
 * Most blocks are seen once or never, so neighbours pool their visits: over a
 * region of a few marks, and over all the blocks that those stand for. A block
 * that was seen far more often than its region leaves the pool.
 */
#include <math.h>

#include "analysis/predict/visits.h"

#define REGION_MARKS 16
#define HOT_WINDOWS_MIN 3

struct region {
	const struct sighted *first;
	const struct sighted *end;
	double hot_above; /* in windows */
	double blocks;
	double windows;
	double weight;
};

static union visits visits_of(const struct map *blocks,
			      const struct sighted *block)
{
	return (union visits){ .bits = map_get(blocks, block->block) };
}

static void pool(struct region *region, const struct map *blocks)
{
	region->blocks = region->windows = region->weight = 0;
	for (const struct sighted *at = region->first; at < region->end; at++) {
		union visits visits = visits_of(blocks, at);

		region->blocks += at->stands_for;
		if (visits.windows > region->hot_above) {
			region->blocks--;
			continue;
		}
		region->windows += visits.windows;
		region->weight += visits.weight;
	}
}

/*
 * How many threads share the region, from how often two of its marks have the
 * same one; and the mean of their accesses.
 */
static double count_sharers(const struct region *region,
			    const struct map *blocks,
			    struct thread_weights threads, double *accesses)
{
	uint16_t seen[2 * REGION_MARKS];
	double pairs = 0, alike = 0;
	size_t count = 0, last_mark = SIZE_MAX;

	*accesses = 0;
	for (const struct sighted *at = region->first; at < region->end; at++) {
		union visits visits = visits_of(blocks, at);

		if (!visits.windows || at->mark == last_mark)
			continue;
		last_mark = at->mark;
		seen[count] = visits.thread;
		for (size_t i = 0; i < count; i++)
			alike += seen[i] == seen[count];
		pairs += (double)count;
		*accesses += threads.accesses[seen[count++]];
	}
	*accesses /= fmax((double)count, 1);
	return fmin((pairs + 1) / (alike + 1), (double)threads.count);
}

static void set_paces(struct region *region, struct map *blocks,
		      struct thread_weights threads)
{
	double accesses, mean;
	double sharers = count_sharers(region, blocks, threads, &accesses);

	pool(region, blocks);
	mean = region->windows / region->blocks;
	region->hot_above =
		fmax(mean + 3 * sqrt(mean) + 1, HOT_WINDOWS_MIN - 1);
	pool(region, blocks);
	for (const struct sighted *at = region->first; at < region->end; at++) {
		union visits own = visits_of(blocks, at);
		double visits = region->weight / region->blocks;
		union pace pace;

		/* Being seen is what made it count, so half a window comes off. */
		if (own.windows > region->hot_above)
			visits = own.weight * (1 - 0.5 / own.windows);
		pace.visits = (float)fmax(visits / sharers, 1);
		pace.accesses = (float)accesses;
		map_put(blocks, at->block, pace.bits);
	}
}

void visits_to_paces(struct map *blocks, const struct survey *survey,
		     struct thread_weights threads)
{
	for (size_t mark = 0, end; mark < survey->nr_marks; mark = end) {
		struct region region = { .hot_above = INFINITY };

		end = mark + REGION_MARKS;
		if (end + REGION_MARKS / 2 > survey->nr_marks)
			end = survey->nr_marks;
		region.first = &survey->blocks[survey->mark_start[mark]];
		region.end = &survey->blocks[survey->mark_start[end]];
		set_paces(&region, blocks, threads);
	}
}
