// SPDX-License-Identifier: GPL-2.0
/*
 * The region tail. How often windows meet a region tells the mean time between
 * the visits to its blocks. A regular site (trails.c) comes back after just that
 * time, and any other at random, but sooner within a phase (clumps.c). Time
 * becomes distance through the footprint, which grows by the share of accesses
 * whose last use lies further back.
 *
 * Visits come in bursts. Where a site's first uses thin out in the course of a
 * window, they are taken to go on so, as a power of time. That only stretches
 * the clock of the return, and so keeps its mean.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/clumps.h"
#include "analysis/predict/tail.h"
#include "analysis/predict/trails.h"
#include "analysis/predict/visits.h"
#include "util/alloc.h"

#define USES_MAX (1 << 16)
#define NR_FADES 8
#define FADE_STEP 0.1 /* in the power of time */
#define STEPS_PER_OCTAVE 4
#define NR_TIMES (STEPS_PER_OCTAVE * 56)

/* A time, to the first uses of one fade. */
struct moment {
	float time; /* on their stretched clock */
	float left; /* the share that has not faded */
};

/* When a thread has met so many new blocks. */
struct milestone {
	struct moment moments[NR_FADES];
	struct haste hastes[NR_TEMPOS];
};

struct tail {
	struct map *spaces; /* from block to union visits, and later to pace */
	size_t nr_spaces;
	struct trails *trails;
	double *threads;
	size_t nr_threads;

	/* Of the windows that stand for more than they hold: */
	double accesses;
	double lengths; /* summed by weight, */
	double periods; /* like what they stand for */

	struct first_use *uses;
	size_t nr_uses;
	size_t use_capacity;
	double weight_min; /* lighter uses are kept by chance */
	uint64_t draws;

	struct clumps clumps;
	struct milestone at_distance[BIN_COLD + 1];
};

struct tail *tail_new(void)
{
	struct tail *tail = xcalloc(1, sizeof(*tail));

	tail->trails = trails_new();
	return tail;
}

void tail_visit(struct tail *tail, const struct sample *sample, uint32_t i,
		struct first_use *use)
{
	uint64_t block = use->block;
	union visits visits;

	tail->spaces = xextend(tail->spaces, &tail->nr_spaces,
			       sample->space + 1, sizeof(*tail->spaces));
	visits.bits = map_get(&tail->spaces[sample->space], block);
	visits.weight += (float)sample->weight;
	visits.windows += visits.windows < UINT16_MAX;
	visits.thread = sample->thread;
	map_put(&tail->spaces[sample->space], block, visits.bits);
	trails_follow(tail->trails, sample, i, use);
}

void tail_add_window(struct tail *tail, const struct sample *sample)
{
	uint16_t thread = sample->thread;
	double weight = sample->weight * sample->count;

	tail->threads = xextend(tail->threads, &tail->nr_threads, thread + 1,
				sizeof(double));
	tail->threads[thread] += weight;
	trails_add_window(tail->trails, sample);
	if (sample->unsampled > 0) {
		tail->accesses += weight;
		tail->lengths += weight * sample->count;
		tail->periods += weight * weight;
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

static uint8_t fade_of(const struct tail *tail, const struct first_use *use)
{
	double power = trails_thinning(tail->trails, use->site);

	if (use->lag > 0)
		return 0;
	/* Returns at random account for some of it. */
	power -= mean_window(tail) / 2 / use->time;
	return (uint8_t)fmin(fmax(round(power / FADE_STEP), 0), NR_FADES - 1);
}

static void time_uses(struct tail *tail)
{
	double window = mean_window(tail);

	for (size_t i = 0; i < tail->nr_uses; i++) {
		struct first_use *use = &tail->uses[i];
		union pace pace = { .bits = map_get(&tail->spaces[use->space],
						    use->block) };

		use->cold = 1 / pace.visits;
		use->time = (float)fmax(pace.accesses / pace.visits - window,
					window / 2);
	}
	trails_correct(tail->trails, tail->uses, tail->nr_uses, window);
	for (size_t i = 0; i < tail->nr_uses; i++)
		tail->uses[i].fade = fade_of(tail, &tail->uses[i]);
	tail->clumps.window = window;
	tail->clumps.period = tail->periods / tail->accesses;
	clumps_measure(&tail->clumps, tail->uses, tail->nr_uses);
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
	double clock[NR_TIMES];

	for (int now = 0; now < NR_TIMES; now++) {
		clock[now] = moment_of(tail, fade, time_at(now)).time;
		blocks[now] += returns->cold * clock[now];
	}
	for (int i = 0; i < NR_TIMES; i++) {
		double mean = time_at(i);
		unsigned int tempo = clumps_tempo(&tail->clumps, mean);

		if (!(returns->regular[i] + returns->random[i] > 0))
			continue;
		for (int now = 0; now < NR_TIMES; now++) {
			double near = mean * clumps_haste(&tail->clumps, tempo,
							  time_at(now))
						     .share;

			blocks[now] +=
				returns->regular[i] * fmin(clock[now], mean) -
				returns->random[i] * near *
					expm1(-clock[now] / near);
		}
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

static struct milestone milestone_at(const struct tail *tail, double time)
{
	struct milestone milestone;

	for (int fade = 0; fade < NR_FADES; fade++)
		milestone.moments[fade] = moment_of(tail, fade, time);
	for (int tempo = 0; tempo < NR_TEMPOS; tempo++)
		milestone.hastes[tempo] =
			clumps_haste(&tail->clumps, tempo, time);
	return milestone;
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
		tail->at_distance[bin] = milestone_at(tail, time);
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

/* The slope of the use's term in add_returns(). */
static float chance_of_later(const struct milestone *milestone,
			     const struct first_use *use)
{
	struct moment moment = milestone->moments[use->fade];
	struct haste haste = milestone->hastes[use->tempo];
	float returns, none;

	if (use->is_regular)
		return use->time > moment.time ? moment.left : 0;
	returns = moment.time / (use->time * haste.share);
	none = expf(-returns);
	return fminf(none * moment.left + use->time * haste.growth *
						  (1 - none - returns * none),
		     1);
}

double tail_miss_chance(const struct tail *tail, const struct first_use *use,
			double blocks)
{
	double room = blocks - use->distance_min;
	unsigned int bin;

	if (room <= 0)
		return 1;
	bin = bin_of_distance(room < DISTANCE_COLD ? (uint32_t)room :
						     DISTANCE_COLD);
	return use->cold +
	       (1 - use->cold) * chance_of_later(&tail->at_distance[bin], use);
}

void tail_free(struct tail *tail)
{
	for (size_t i = 0; i < tail->nr_spaces; i++)
		map_clear(&tail->spaces[i]);
	free(tail->spaces);
	trails_free(tail->trails);
	free(tail->threads);
	free(tail->uses);
	free(tail);
}
