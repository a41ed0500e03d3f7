// SPDX-License-Identifier: GPL-2.0
/*
 * The region tail. How often windows meet a region tells the mean time between
 * the visits to its blocks. A sweep comes back after just that time, and any
 * other site at random. Time becomes distance through the footprint, which
 * grows by the share of accesses whose last use lies further back.
 *
 * Visits come in bursts. Where a site's first uses thin out in the course of a
 * window, they are taken to go on so, as a power of time. That only stretches
 * the clock of the return, and so keeps its mean.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/tail.h"
#include "analysis/predict/visits.h"
#include "util/alloc.h"

#define USES_MAX (1 << 16)
#define NR_FADES 8
#define FADE_STEP 0.1 /* in the power of time */
/* The fade of all sites counts as much as this many first uses of one. */
#define FADE_PRIOR 50
#define STEPS_PER_OCTAVE 4
#define NR_TIMES (STEPS_PER_OCTAVE * 56)

/* Where a site's last first use was, and the step that led there. */
struct trail {
	int64_t block;
	int64_t step;
	/* First uses in the second quarter of a window, and in its second half. */
	double early;
	double late;
};

/* A time, to the first uses of one fade. */
struct moment {
	float time; /* on their stretched clock */
	float left; /* the share that has not faded */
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

	/* When a thread has met as many new blocks as a bin says. */
	struct moment at_distance[BIN_COLD + 1][NR_FADES];
};

struct tail *tail_new(void)
{
	return xcalloc(1, sizeof(struct tail));
}

static bool follows_trail(struct trail *trail, uint64_t block)
{
	struct trail before = *trail;

	trail->block = (int64_t)block;
	trail->step = (int64_t)(block - before.block);
	return (uint64_t)trail->step + 1 <= 2 ||
	       (uint64_t)trail->step - before.step + 1 <= 2;
}

void tail_visit(struct tail *tail, const struct sample *sample, uint32_t i,
		struct first_use *use)
{
	uint64_t block = use->block;
	struct trail *trail;
	union visits visits;

	tail->spaces = xextend(tail->spaces, &tail->nr_spaces,
			       sample->space + 1, sizeof(*tail->spaces));
	visits.bits = map_get(&tail->spaces[sample->space], block);
	visits.weight += (float)sample->weight;
	visits.windows += visits.windows < UINT16_MAX;
	visits.thread = sample->thread;
	map_put(&tail->spaces[sample->space], block, visits.bits);

	tail->trails = xextend(tail->trails, &tail->nr_trails,
			       (size_t)use->site + 1, sizeof(*trail));
	trail = &tail->trails[use->site];
	use->is_regular = follows_trail(trail, block);
	if (sample->window->continues)
		return;
	if (i >= sample->count / 2)
		trail->late++;
	else if (i >= sample->count / 4)
		trail->early++;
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

static double mean_window(const struct tail *tail)
{
	return tail->lengths / tail->accesses;
}

/* @usual is the ratio of late first uses to early ones, over all sites. */
static uint8_t fade_of(const struct tail *tail, const struct first_use *use,
		       double usual)
{
	const struct trail *trail = &tail->trails[use->site];
	double power = 1 - log2((trail->late + FADE_PRIOR * usual) /
				(trail->early + FADE_PRIOR));

	/* Returns at random account for some of it. */
	power -= mean_window(tail) / 2 / use->time;
	return (uint8_t)fmin(fmax(round(power / FADE_STEP), 0), NR_FADES - 1);
}

static void time_uses(struct tail *tail)
{
	double window = mean_window(tail), early = 1, late = 2;

	for (size_t i = 0; i < tail->nr_trails; i++) {
		early += tail->trails[i].early;
		late += tail->trails[i].late;
	}
	for (size_t i = 0; i < tail->nr_uses; i++) {
		struct first_use *use = &tail->uses[i];
		union pace pace = { .bits = map_get(&tail->spaces[use->space],
						    use->block) };

		use->cold = 1 / pace.visits;
		use->time = (float)fmax(pace.accesses / pace.visits - window,
					window / 2);
		use->fade = fade_of(tail, use, late / early);
	}
}

static double time_at(int step)
{
	return exp2((double)step / STEPS_PER_OCTAVE);
}

static struct moment moment_of(const struct tail *tail, int fade, double time)
{
	double power = fade * FADE_STEP, start = mean_window(tail) * 3 / 4;
	double left = pow(1 + time / start, -power);

	return (struct moment){
		(float)(((start + time) * left - start) / (1 - power)),
		(float)left,
	};
}

/* Shares of all accesses, by the step of their mean time. */
struct returns {
	double regular[NR_TIMES];
	double random[NR_TIMES];
	double cold;
};

static void add_returns(const struct tail *tail, int fade,
			const struct returns *returns, double blocks[NR_TIMES])
{
	for (int now = 0; now < NR_TIMES; now++) {
		double time = moment_of(tail, fade, time_at(now)).time;

		blocks[now] += returns->cold * time;
		for (int i = 0; i < NR_TIMES; i++)
			if (returns->regular[i] + returns->random[i] > 0)
				blocks[now] +=
					returns->regular[i] *
						fmin(time, time_at(i)) -
					returns->random[i] * time_at(i) *
						expm1(-time / time_at(i));
	}
}

/* The new blocks that a thread meets in the time of each step. */
static void grow_footprint(const struct tail *tail, double blocks[NR_TIMES])
{
	struct returns returns[NR_FADES] = { 0 };

	for (size_t i = 0; i < tail->nr_uses; i++) {
		const struct first_use *use = &tail->uses[i];
		struct returns *own = &returns[use->fade];
		double step = round(log2((double)use->time) * STEPS_PER_OCTAVE);
		double share = use->weight / tail->accesses;

		step = fmin(fmax(step, 0), NR_TIMES - 1);
		(use->is_regular ? own->regular : own->random)[(int)step] +=
			share * (1 - use->cold);
		returns[0].cold += share * use->cold;
	}
	for (int fade = 0; fade < NR_FADES; fade++)
		add_returns(tail, fade, &returns[fade], blocks);
}

static void invert_footprint(struct tail *tail)
{
	double blocks[NR_TIMES] = { 0 };
	int step = 1;

	grow_footprint(tail, blocks);
	for (unsigned int bin = 0; bin <= BIN_COLD; bin++) {
		double wanted = bin_start(bin), time = time_at(NR_TIMES);

		while (step < NR_TIMES && blocks[step] <= wanted)
			step++;
		if (step < NR_TIMES)
			time = time_at(step - 1) +
			       (time_at(step) - time_at(step - 1)) *
				       fmax(wanted - blocks[step - 1], 0) /
				       (blocks[step] - blocks[step - 1]);
		for (int fade = 0; fade < NR_FADES; fade++)
			tail->at_distance[bin][fade] =
				moment_of(tail, fade, time);
	}
}

void tail_finish(struct tail *tail, const struct blocks *blocks,
		 const struct census *census)
{
	struct thread_weights threads = { tail->threads,
					  census->thread_ids.count };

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
	double room = blocks - use->distance_min;
	const struct moment *moment;
	float late;

	if (room <= 0)
		return 1;
	moment = &tail->at_distance[bin_of_distance(
		room < DISTANCE_COLD ? (uint32_t)room : DISTANCE_COLD)]
				   [use->fade];
	late = use->is_regular ? (float)(use->time > moment->time) :
				 expf(-moment->time / use->time);
	return use->cold + (1 - use->cold) * late * moment->left;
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
