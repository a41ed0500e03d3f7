// SPDX-License-Identifier: GPL-2.0
/*
 * The region tail. How often windows meet a region tells the mean time between
 * the visits to its blocks. A sweep comes back after just that time, and any
 * other site at random. Time becomes distance through the footprint, which
 * grows by the share of accesses whose last use lies further back.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/tail.h"
#include "analysis/predict/visits.h"
#include "util/alloc.h"

#define USES_MAX (1 << 17)
#define STEPS_PER_OCTAVE 4
#define NR_TIMES (STEPS_PER_OCTAVE * 56)

/* Where a site's last first use was, and the step that led there. */
struct trail {
	int64_t block;
	int64_t step;
};

struct tail {
	struct map *spaces; /* from block to union visits, and later to pace */
	size_t nr_spaces;
	struct trail *trails;
	size_t nr_trails;
	double *threads;
	size_t nr_threads;

	/* Of the windows that stand for more than they hold: */
	double accesses;
	double lengths; /* summed by weight */

	struct first_use *uses;
	size_t nr_uses;
	size_t use_capacity;
	double weight_min; /* lighter uses are kept by chance */
	uint64_t draws;

	/* The accesses in which a thread meets as many new blocks as a bin says. */
	double time_for[BIN_COLD + 1];
};

struct tail *tail_new(void)
{
	return xcalloc(1, sizeof(struct tail));
}

static bool follows_trail(struct tail *tail, uint32_t site, uint64_t block)
{
	struct trail *trail, before;

	tail->trails = xextend(tail->trails, &tail->nr_trails, (size_t)site + 1,
			       sizeof(*trail));
	trail = &tail->trails[site];
	before = *trail;
	trail->block = (int64_t)block;
	trail->step = (int64_t)(block - before.block);
	return (uint64_t)trail->step + 1 <= 2 ||
	       (uint64_t)trail->step - before.step + 1 <= 2;
}

bool tail_visit(struct tail *tail, const struct sample *sample, uint32_t site,
		uint64_t block)
{
	union visits visits;

	tail->spaces = xextend(tail->spaces, &tail->nr_spaces,
			       sample->space + 1, sizeof(*tail->spaces));
	visits.bits = map_get(&tail->spaces[sample->space], block);
	visits.weight += (float)sample->weight;
	visits.windows += visits.windows < UINT16_MAX;
	visits.thread = sample->thread;
	map_put(&tail->spaces[sample->space], block, visits.bits);
	return follows_trail(tail, site, block);
}

void tail_add_window(struct tail *tail, const struct sample *sample)
{
	uint16_t thread = sample->thread;
	double weight = sample->weight * sample->count;

	tail->threads = xextend(tail->threads, &tail->nr_threads, thread + 1,
				sizeof(double));
	tail->threads[thread] += weight;
	if (sample->unsampled > 0) {
		tail->accesses += weight;
		tail->lengths += weight * sample->count;
	}
}

bool tail_has_windows(const struct tail *tail)
{
	return tail->nr_threads;
}

/* Keeps the expected weight as it is. */
static void keep_by_chance(struct tail *tail, struct first_use use)
{
	if (use.weight < tail->weight_min) {
		if ((double)mix64(++tail->draws) * 0x1p-64 * tail->weight_min >
		    use.weight)
			return;
		use.weight = tail->weight_min;
	}
	tail->uses[tail->nr_uses++] = use;
}

static void thin(struct tail *tail)
{
	size_t count = tail->nr_uses;
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += tail->uses[i].weight;
	tail->weight_min = 1.5 * sum / (double)count;
	tail->nr_uses = 0;
	for (size_t i = 0; i < count; i++)
		keep_by_chance(tail, tail->uses[i]);
}

void tail_add_use(struct tail *tail, const struct first_use *use)
{
	if (!(use->weight > 0 && isfinite(use->weight)))
		return;
	if (tail->nr_uses >= USES_MAX)
		thin(tail);
	tail->uses = xgrow(tail->uses, &tail->use_capacity, tail->nr_uses + 1,
			   sizeof(*use));
	keep_by_chance(tail, *use);
}

static void time_uses(struct tail *tail)
{
	double window = tail->lengths / tail->accesses;

	for (size_t i = 0; i < tail->nr_uses; i++) {
		struct first_use *use = &tail->uses[i];
		union pace pace = { .bits = map_get(&tail->spaces[use->space],
						    use->block) };

		use->cold = 1 / pace.visits;
		use->time = (float)fmax(pace.accesses / pace.visits - window,
					window / 2);
	}
}

static double time_at(int step)
{
	return exp2((double)step / STEPS_PER_OCTAVE);
}

/* The new blocks that a thread meets in the time of each step. */
static void grow_footprint(const struct tail *tail, double blocks[NR_TIMES])
{
	double regular[NR_TIMES] = { 0 }, random[NR_TIMES] = { 0 }, cold = 0;

	for (size_t i = 0; i < tail->nr_uses; i++) {
		const struct first_use *use = &tail->uses[i];
		double step = round(log2f(use->time) * STEPS_PER_OCTAVE);
		double share = use->weight / tail->accesses;

		step = fmin(fmax(step, 0), NR_TIMES - 1);
		(use->is_regular ? regular : random)[(int)step] +=
			share * (1 - use->cold);
		cold += share * use->cold;
	}
	for (int now = 0; now < NR_TIMES; now++)
		blocks[now] = cold * time_at(now);
	for (int i = 0; i < NR_TIMES; i++) {
		double mean = time_at(i);

		for (int now = 0; now < NR_TIMES && regular[i] + random[i] > 0;
		     now++)
			blocks[now] +=
				regular[i] * fmin(time_at(now), mean) -
				random[i] * mean * expm1(-time_at(now) / mean);
	}
}

static void invert_footprint(struct tail *tail)
{
	double blocks[NR_TIMES];
	int step = 1;

	grow_footprint(tail, blocks);
	for (unsigned int bin = 0; bin <= BIN_COLD; bin++) {
		double wanted = bin_start(bin);

		while (step < NR_TIMES && blocks[step] <= wanted)
			step++;
		if (step == NR_TIMES)
			tail->time_for[bin] = INFINITY;
		else
			tail->time_for[bin] =
				time_at(step - 1) +
				(time_at(step) - time_at(step - 1)) *
					fmax(wanted - blocks[step - 1], 0) /
					(blocks[step] - blocks[step - 1]);
	}
}

void tail_finish(struct tail *tail, const struct blocks *blocks,
		 const struct census *census)
{
	struct thread_weights threads = { tail->threads, census->nr_threads };

	if (!tail->nr_uses)
		return;
	for (uint32_t space = 0; space < tail->nr_spaces; space++) {
		struct survey survey = blocks_survey(blocks, census, space);

		visits_to_paces(&tail->spaces[space], &survey, threads);
		survey_free(&survey);
	}
	time_uses(tail);
	invert_footprint(tail);
}

const struct first_use *tail_uses(const struct tail *tail, size_t *count)
{
	*count = tail->nr_uses;
	return tail->uses;
}

double tail_miss_chance(const struct tail *tail, const struct first_use *use,
			double blocks)
{
	double room = fmin(blocks - use->distance_min, DISTANCE_COLD);
	double time = tail->time_for[bin_of_distance((uint32_t)room)];
	double late = use->is_regular ? use->time > time :
					expf((float)(-time / use->time));

	return use->cold + (1 - use->cold) * late;
}

void tail_free(struct tail *tail)
{
	for (size_t i = 0; i < tail->nr_spaces; i++)
		map_clear(&tail->spaces[i]);
	free(tail->spaces);
	free(tail->trails);
	free(tail->threads);
	free(tail->uses);
	free(tail);
}
