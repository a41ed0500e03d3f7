// SPDX-License-Identifier: GPL-2.0
/*
 * A site returns to a block after a fixed time if it sweeps over memory, or if
 * windows that meet the same block come to it from the same one, as on a linked
 * ring. A sweep behind another of its speed, as in a stencil, finds the blocks
 * that the other left as long ago as their distance tells. One that goes round a
 * row or a tile for a while meets the blocks of the last few windows again, and
 * how often tells the time of a round.
 */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/predict/trails.h"
#include "util/alloc.h"
#include "util/map.h"

/* The thinning of all sites counts as much as this many first uses of one. */
#define THINNING_PRIOR 50
#define CYCLE_MEETINGS_MIN 16
#define CYCLE_SHARE_MIN 0.75
/* A site dwells if this share of its first uses were in so few windows before. */
#define DWELL_SHARE_MIN 0.5
#define DWELL_WINDOWS 4
/* It does so in those spots, of 2^this blocks, that have a lesser share too. */
#define SPOT_BITS 6
#define SPOT_SHARE_MIN 0.25
/* Its region's mean time must be longer by this factor to be overruled. */
#define DWELL_HASTE_MIN 4
#define NR_SWEEPS 16
#define SPEED_TOLERANCE 0.1
/* Within 2^this blocks, what followers lose in time goes to the other uses. */
#define AREA_BITS 18

struct trail {
	/* Of the last first use: */
	uint64_t block;
	uint64_t step; /* that led there */
	uint64_t address;
	uint64_t window;
	uint32_t position;
	float speed; /* in bytes an access, if it sweeps; or 0 */

	uint64_t low, high; /* the blocks that it has swept */
	/* First uses in the second quarter of a window, and in its second half. */
	double early;
	double late;
	/* First uses of blocks that were seen before, and after the same block. */
	double meetings;
	double repeats;
	/* All first uses; those of blocks in the last window, and the last few. */
	double uses;
	double in_last;
	double in_last_few;
};

/* Of a block in a thread, as a value in a map. */
union meeting {
	struct {
		uint64_t clock : 48; /* the thread's, at the window's end */
		uint64_t before : 16; /* a hash of the site's block before */
	};
	uint64_t bits;
};

struct trails {
	struct trail *sites;
	size_t nr_sites;
	double early, late; /* of all sites */

	uint64_t window;
	uint32_t sweeps[NR_SWEEPS]; /* the window's latest sites that sweep */
	size_t nr_sweeps;

	uint64_t *clocks; /* each thread's sampled accesses */
	size_t nr_clocks;
	struct map meetings;
};

/* Sums of weight times time. */
struct area {
	double lost; /* by followers */
	double kept; /* by the others */
};

struct trails *trails_new(void)
{
	return xcalloc(1, sizeof(struct trails));
}

void trails_add_window(struct trails *trails, const struct sample *sample)
{
	trails->clocks = xextend(trails->clocks, &trails->nr_clocks,
				 (size_t)sample->thread + 1, sizeof(uint64_t));
	trails->clocks[sample->thread] += sample->count;
	trails->window++;
	trails->nr_sweeps = 0;
}

static bool was_in_last(const struct first_use *use, int windows, double length)
{
	return use->was_seen && use->unseen_for <= windows * length;
}

static void meet(struct trails *trails, const struct sample *sample,
		 struct trail *trail, struct first_use *use)
{
	uint64_t key = use->block ^ mix64(sample->thread);
	union meeting last = { .bits = map_get(&trails->meetings, key) };
	union meeting now = { .clock = trails->clocks[sample->thread],
			      .before = mix64(trail->block) };

	use->was_seen = last.bits;
	use->unseen_for =
		(float)(now.clock - (last.bits ? last.clock : sample->count));
	trail->meetings += use->was_seen;
	trail->repeats += use->was_seen && last.before == now.before;
	trail->uses++;
	trail->in_last += was_in_last(use, 1, sample->count);
	trail->in_last_few += was_in_last(use, DWELL_WINDOWS, sample->count);
	map_put(&trails->meetings, key, now.bits);
}

static uint64_t magnitude(uint64_t difference)
{
	return MIN(difference, -difference);
}

/* How many accesses ago @leader was where @trail is now, or 0. */
static double lag_behind(const struct trail *trail, const struct trail *leader)
{
	double ahead = (double)(int64_t)(leader->address - trail->address);

	if (fabsf(leader->speed / trail->speed - 1) > SPEED_TOLERANCE ||
	    ahead / trail->speed <= 0 ||
	    magnitude(leader->block - trail->block) % magnitude(trail->step))
		return 0;
	return ahead / trail->speed + (trail->position - leader->position);
}

static void find_leader(struct trails *trails, struct first_use *use)
{
	const struct trail *trail = &trails->sites[use->site];
	bool is_listed = false;

	for (size_t i = 0; i < MIN(trails->nr_sweeps, NR_SWEEPS); i++) {
		uint32_t site = trails->sweeps[i];
		double lag = lag_behind(trail, &trails->sites[site]);

		is_listed |= site == use->site;
		if (lag > 0 && (!use->lag || lag < use->lag)) {
			use->lag = (float)lag;
			use->leader = site;
		}
	}
	if (!is_listed)
		trails->sweeps[trails->nr_sweeps++ % NR_SWEEPS] = use->site;
}

static void advance(struct trail *trail, uint64_t window, uint32_t position,
		    uint64_t address, struct first_use *use)
{
	uint64_t step = use->block - trail->block;

	use->is_regular = step + 1 <= 2 || step - trail->step + 1 <= 2;
	trail->speed = 0;
	if (use->is_regular && step && trail->window == window) {
		trail->speed = (float)(int64_t)(address - trail->address) /
			       (float)(position - trail->position);
		trail->low =
			trail->high ? MIN(trail->low, use->block) : use->block;
		trail->high = MAX(trail->high, use->block);
	}
	trail->block = use->block;
	trail->step = step;
	trail->address = address;
	trail->window = window;
	trail->position = position;
}

void trails_follow(struct trails *trails, const struct sample *sample,
		   uint32_t i, struct first_use *use)
{
	bool is_late = i >= sample->count / 2;
	struct trail *trail;

	trails->sites = xextend(trails->sites, &trails->nr_sites,
				(size_t)use->site + 1, sizeof(*trail));
	trail = &trails->sites[use->site];
	meet(trails, sample, trail, use);
	advance(trail, trails->window, i, sample->addr[i], use);
	if (trail->speed)
		find_leader(trails, use);
	if (sample->window->continues || i < sample->count / 4)
		return;
	trail->late += is_late;
	trail->early += !is_late;
	trails->late += is_late;
	trails->early += !is_late;
}

static bool is_cycle(const struct trail *trail)
{
	return trail->meetings >= CYCLE_MEETINGS_MIN &&
	       trail->repeats >= CYCLE_SHARE_MIN * trail->meetings;
}

/* Two arrays that are swept side by side also have one ahead of the other. */
static bool is_follower(const struct trails *trails,
			const struct first_use *use)
{
	const struct trail *leader = &trails->sites[use->leader];

	return use->lag > 0 && use->lag < use->time / 2 &&
	       leader->low <= use->block && use->block <= leader->high;
}

static size_t area_of(struct map *ids, const struct first_use *use)
{
	return map_number(ids, use->block >> AREA_BITS ^ mix64(use->space));
}

static size_t spot_of(struct map *ids, const struct first_use *use)
{
	return map_number(
		ids, use->block >> SPOT_BITS ^
			     mix64((uint64_t)use->space << 32 | use->site));
}

static bool may_dwell(const struct trails *trails, const struct first_use *use)
{
	const struct trail *trail = &trails->sites[use->site];

	return use->is_regular && !use->lag &&
	       trail->in_last >= CYCLE_MEETINGS_MIN &&
	       trail->in_last_few >= DWELL_SHARE_MIN * trail->uses;
}

/* One routine may dwell on a buffer and also stream, so each spot must show it. */
static void hasten_dwellers(const struct trails *trails, struct first_use *uses,
			    size_t count, double window)
{
	double *surplus = xcalloc(count, sizeof(*surplus));
	struct map ids = { 0 };

	for (struct first_use *use = uses; use < uses + count; use++)
		if (may_dwell(trails, use))
			surplus[spot_of(&ids, use)] +=
				was_in_last(use, DWELL_WINDOWS, window) -
				SPOT_SHARE_MIN;
	for (struct first_use *use = uses; use < uses + count; use++) {
		const struct trail *trail = &trails->sites[use->site];
		double round;

		if (!may_dwell(trails, use) || surplus[spot_of(&ids, use)] < 0)
			continue;
		round = window * trail->uses / trail->in_last;
		if (round * DWELL_HASTE_MIN <= use->time + window)
			use->time = (float)fmax(round - window, window / 2);
	}
	map_clear(&ids);
	free(surplus);
}

void trails_correct(const struct trails *trails, struct first_use *uses,
		    size_t count, double window)
{
	struct area *areas = xcalloc(count, sizeof(*areas));
	struct map ids = { 0 };

	for (struct first_use *use = uses; use < uses + count; use++) {
		struct area *area = &areas[area_of(&ids, use)];

		use->is_regular |= is_cycle(&trails->sites[use->site]);
		if (!is_follower(trails, use))
			use->lag = 0;
		if (use->lag)
			area->lost += use->weight * (use->time - use->lag);
		else
			area->kept += use->weight * use->time;
	}
	for (struct first_use *use = uses; use < uses + count; use++) {
		const struct area *area = &areas[area_of(&ids, use)];
		float longer;

		if (use->lag) {
			use->cold = 0;
			use->time = (float)fmax(use->lag - window * 3 / 4, 1);
			continue;
		}
		longer = (float)(1 + area->lost / area->kept);
		use->time *= longer;
		use->cold = fminf(use->cold * longer, 1);
	}
	map_clear(&ids);
	free(areas);
	hasten_dwellers(trails, uses, count, window);
}

double trails_thinning(const struct trails *trails, uint32_t site)
{
	const struct trail *trail = &trails->sites[site];
	double usual = (trails->late + 2) / (trails->early + 1);

	return 1 - log2((trail->late + THINNING_PRIOR * usual) /
			(trail->early + THINNING_PRIOR));
}

void trails_free(struct trails *trails)
{
	map_clear(&trails->meetings);
	free(trails->clocks);
	free(trails->sites);
	free(trails);
}
