// SPDX-License-Identifier: GPL-2.0
/*
 * A period is a point: the square roots of its shares of instructions, hashed into a
 * few dimensions, and of reuse distances. Periods that share no code are then a
 * squared distance of 2 apart. Dynamic programming finds the cuts that leave the
 * least scatter within phases, where each cut has a price.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/code/cells.h"
#include "analysis/metrics/phases.h"
#include "util/alloc.h"

#define SITE_DIMENSIONS 128
#define DIMENSIONS (SITE_DIMENSIONS + NR_ACTIVITY_BINS)
/* A phase unlike its neighbours needs about this share of the accesses. */
#define PRICE_MIN 0.01
/* In periods: one that straddles a cut must not pay for a phase of its own. */
#define PRICE_PERIODS 1.5
/* Phases closer than this squared distance are alike. */
#define ALIKE 0.2

/* Weighted sums over some periods, whose weights add up to 1 in all. */
struct sums {
	double weight;
	double squares;
	double point[DIMENSIONS];
};

/* Each process has its own site for an instruction, and they count as one. */
static void add_instructions(double point[DIMENSIONS],
			     const struct period *period, const uint64_t *keys)
{
	double *weights = xcalloc(period->index.count, sizeof(*weights));
	struct map leaders = { 0 };

	for (size_t i = 0; i < period->index.count; i++) {
		uint64_t key = keys[period->sites[i].id];

		if (!map_get(&leaders, key))
			map_put(&leaders, key, i + 1);
		weights[map_get(&leaders, key) - 1] += period->sites[i].weight;
	}
	for (size_t i = 0; i < period->index.count; i++) {
		uint64_t hash = mix64(keys[period->sites[i].id]);
		double root = sqrt(weights[i] / period->activity.weight);

		point[hash % SITE_DIMENSIONS] += hash >> 63 ? root : -root;
	}
	map_clear(&leaders);
	free(weights);
}

static void add_period(struct sums *sums, const struct period *period,
		       const uint64_t *keys, double whole)
{
	double weight = period->activity.weight, point[DIMENSIONS] = { 0 };

	if (!(weight > 0))
		return;
	add_instructions(point, period, keys);
	/* A first use counts as a far reuse: a loop's first pass is no phase. */
	for (unsigned int i = 0; i < NR_ACTIVITY_BINS; i++)
		point[SITE_DIMENSIONS + MIN(i, activity_bin(FETCH_DISTANCE))] +=
			period->activity.bins[i] / weight;
	for (int i = SITE_DIMENSIONS; i < DIMENSIONS; i++)
		point[i] = sqrt(point[i]);
	sums->weight += weight / whole;
	for (int i = 0; i < DIMENSIONS; i++) {
		sums->point[i] += point[i] * weight / whole;
		sums->squares += point[i] * point[i] * weight / whole;
	}
}

/* Element i has the sums of the periods before i. */
static struct sums *running_sums(const struct period *const *periods,
				 size_t count, const struct context *context)
{
	uint64_t *keys = xcalloc(context->sites.count, sizeof(*keys));
	struct sums *before = xcalloc(count + 1, sizeof(*before));
	double whole = 0;

	for (size_t id = 0; id < context->sites.count; id++)
		keys[id] = site_key(context->trace,
				    mst_get_site(context->trace, id));
	for (size_t i = 0; i < count; i++)
		whole += periods[i]->activity.weight;
	for (size_t i = 0; i < count; i++) {
		before[i + 1] = before[i];
		add_period(&before[i + 1], periods[i], keys, whole);
	}
	free(keys);
	return before;
}

/* The weighted squared distances of some periods from their mean. */
static double scatter(const struct sums *from, const struct sums *to)
{
	double weight = to->weight - from->weight, length = 0;

	for (int i = 0; i < DIMENSIONS; i++)
		length += (to->point[i] - from->point[i]) *
			  (to->point[i] - from->point[i]);
	return weight > 0 ? to->squares - from->squares - length / weight : 0;
}

static double mean_of(const struct sums *before, const struct phase *phase,
		      int dimension)
{
	const struct sums *from = &before[phase->first];
	const struct sums *to = &before[phase->end];

	return (to->point[dimension] - from->point[dimension]) /
	       (to->weight - from->weight);
}

static double apart(const struct sums *before, const struct phase *a,
		    const struct phase *b)
{
	double sum = 0;

	for (int i = 0; i < DIMENSIONS; i++)
		sum += pow(mean_of(before, a, i) - mean_of(before, b, i), 2);
	return sum;
}

/* Neighbours differ by noise: the price is above what that could gain. */
static double price_of_cut(const struct sums *before, size_t count)
{
	double noise = 0, periods = (double)count;

	for (size_t i = 0; i + 1 < count; i++)
		noise += scatter(&before[i], &before[i + 2]) / (periods - 1);
	return fmax(3 * log(periods) * noise,
		    fmax(PRICE_MIN, PRICE_PERIODS / periods));
}

/* @phases has room for one a period. */
static size_t cut(const struct sums *before, size_t count, double price,
		  struct phase *phases)
{
	double *cost = xcalloc(count + 1, sizeof(*cost));
	size_t *start = xcalloc(count + 1, sizeof(*start)), nr_phases = 0;

	for (size_t end = 1; end <= count; end++) {
		cost[end] = INFINITY;
		for (size_t first = 0; first < end; first++) {
			double total = cost[first] + price +
				       scatter(&before[first], &before[end]);

			if (total < cost[end]) {
				cost[end] = total;
				start[end] = first;
			}
		}
	}
	for (size_t end = count; end; end = start[end])
		nr_phases++;
	for (size_t end = count, i = nr_phases; end; end = start[end])
		phases[--i] = (struct phase){ start[end], end, 0 };
	free(cost);
	free(start);
	return nr_phases;
}

/* Joins the two neighbours that are most alike, if any are. */
static bool join_alike(const struct sums *before, struct phase *phases,
		       size_t count)
{
	double least = ALIKE;
	size_t best = 0;

	for (size_t i = 1; i < count; i++) {
		double distance = apart(before, &phases[i - 1], &phases[i]);

		if (distance < least) {
			least = distance;
			best = i;
		}
	}
	if (!best)
		return false;
	phases[best].first = phases[best - 1].first;
	memmove(&phases[best - 1], &phases[best],
		(count - best) * sizeof(*phases));
	return true;
}

static void name_kinds(const struct sums *before, struct phase *phases,
		       size_t count)
{
	unsigned int nr_kinds = 0;

	for (size_t i = 0; i < count; i++) {
		size_t like = 0;

		while (like < i &&
		       !(apart(before, &phases[like], &phases[i]) < ALIKE))
			like++;
		phases[i].kind = like < i ? phases[like].kind : nr_kinds++;
	}
}

size_t find_phases(const struct period *const *periods, size_t count,
		   const struct context *context,
		   struct phase phases[PHASES_MAX])
{
	struct sums *before = running_sums(periods, count, context);
	struct phase *found = xcalloc(count, sizeof(*found));
	double price = price_of_cut(before, count);
	size_t nr_phases;

	do {
		nr_phases = cut(before, count, price, found);
		while (join_alike(before, found, nr_phases))
			nr_phases--;
		price *= 2;
	} while (nr_phases > PHASES_MAX);
	name_kinds(before, found, nr_phases);
	memcpy(phases, found, nr_phases * sizeof(*phases));
	free(found);
	free(before);
	return nr_phases;
}
