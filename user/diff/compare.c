// SPDX-License-Identifier: GPL-2.0
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/compare.h"
#include "util/order.h"

/* Wide, as a report holds thousands of figures and errors rest on 8 draws. */
#define NOISE_ERRORS 4.5

/*
 * Even full traces differ: addresses decide alignment, and so the paths through
 * string functions and the blocks that a frame spans. That is allowed a share of
 * the figure, and an amount, which in a tiny trace shrinks to a share of the run.
 */
#define LAYOUT_SHARE_OF_ACCESSES 0.003
#define LAYOUT_SHARE 0.01
#define LAYOUT_ACCESSES 2000
#define LAYOUT_BLOCKS 200
#define LAYOUT_SHARE_OF_RUN 0.05

/* In samples, a part's change must also be this much of the run's figure. */
#define SAMPLED_SHARE_OF_RUN 0.005

static bool texts_differ(const struct profile *runs, const char *key)
{
	return strcmp(profile_text(&runs[A], key) ?: "",
		      profile_text(&runs[B], key) ?: "") != 0;
}

static bool numbers_differ(const struct profile *runs, const char *key)
{
	return fmax(profile_number(&runs[A], key), 0) !=
	       fmax(profile_number(&runs[B], key), 0);
}

static const char *find_why_unlike(const struct comparison *comparison)
{
	const struct profile *runs = comparison->runs;
	const char *unit = profile_text(&runs[A], "weight_unit") ?: "";

	if (runs[A].is_empty || runs[B].is_empty)
		return runs[A].is_empty ? "no access was seen in A" :
					  "no access was seen in B";
	if (texts_differ(runs, "weight_unit"))
		return "the runs are weighted in different units; record both in one way";
	if (!strcmp(unit, "events") &&
	    (texts_differ(runs, "source") || texts_differ(runs, "mode")))
		return "the runs sample different events; record both in one way";
	if (numbers_differ(runs, "block"))
		return "the runs have different block sizes";
	if (runs[A].has_stores != runs[B].has_stores &&
	    !comparison->leaves_out_stores)
		return "only one run has stores; compare with --loads";
	return NULL;
}

static double value_in_run(const struct profile *run, struct quantity quantity)
{
	if (quantity.measure == MEASURE_SHARE)
		return 1;
	return figure_of(run->subjects[SUBJECT_RUN].all, quantity)
		->estimate.value;
}

static double larger_run(const struct comparison *comparison,
			 struct quantity quantity)
{
	return fmax(value_in_run(&comparison->runs[A], quantity),
		    value_in_run(&comparison->runs[B], quantity));
}

/* A run has none of what it does not show, but for what samples may miss. */
static struct figure absent(const struct profile *run, struct quantity quantity)
{
	double whole = value_in_run(run, quantity), high = 0;

	if (isnan(whole) || quantity.measure == MEASURE_DATA_SIZE ||
	    quantity.measure == MEASURE_MISS_RATIO)
		return (struct figure){
			{ NAN, NAN, NAN, "it is in one run only" }, NAN
		};
	if (profile_number(run, "ratio.actual") != 1)
		high = whole * fmin(4 / profile_number(run, "seen.windows"), 1);
	return (struct figure){ { 0, 0, high, "not seen" }, high / 2 };
}

static double layout_noise(const struct comparison *comparison,
			   const struct pair *pair, struct quantity quantity,
			   const struct change *change)
{
	const struct subject *subject = pair->in[A] ?: pair->in[B];
	struct quantity count = quantity;
	const struct estimate *a = &change->in[A], *b = &change->in[B];
	double share = quantity.measure == MEASURE_ACCESSES ?
			       LAYOUT_SHARE_OF_ACCESSES :
			       LAYOUT_SHARE;
	double amount = LAYOUT_BLOCKS, per = 1;

	if (quantity.measure == MEASURE_MISS_RATIO) {
		count.measure = MEASURE_MISSES;
		per = subject->figures[MEASURE_ACCESSES]->estimate.value;
	} else if (quantity.measure == MEASURE_DATA_SIZE) {
		amount *= profile_number(comparison->runs, "block");
	} else if (quantity.measure != MEASURE_MISSES) {
		amount =
			quantity.measure == MEASURE_SHARE ? 0 : LAYOUT_ACCESSES;
	}
	amount = fmin(amount,
		      LAYOUT_SHARE_OF_RUN * larger_run(comparison, count));
	if (quantity.measure != MEASURE_DATA_SIZE &&
	    (a->low < a->high || b->low < b->high))
		amount = fmax(amount, SAMPLED_SHARE_OF_RUN *
					      larger_run(comparison, count));
	return share * fmin(a->value, b->value) + fmax(amount / per, 0);
}

/* A method may add ", assumes..." in one recording and not in the next. */
static bool is_one_method(const struct estimate *a, const struct estimate *b)
{
	const char *left = a->method ?: "", *right = b->method ?: "";

	return !strncmp(left, right, strcspn(left, ","));
}

/* Where a bias is not shared, the bounds must lie apart. */
static double sampling_noise(const struct comparison *comparison,
			     const struct figure *lower,
			     const struct figure *higher)
{
	const struct estimate *low = &lower->estimate,
			      *high = &higher->estimate;
	double noise = NOISE_ERRORS * hypot(lower->noise, higher->noise);
	double reach = fmax(low->high - low->value, 0) +
		       fmax(high->value - high->low, 0);

	if (isnan(noise) || !comparison->shares_bias ||
	    !is_one_method(low, high))
		return fmax(noise, reach);
	return noise;
}

static const char *why_missing(const struct profile *run,
			       const struct estimate *figure)
{
	if (isnan(profile_number(run, "accesses.value")))
		return "needs counted accesses: record with --source burst";
	return figure->method ?: "the traces do not give this figure";
}

static const char *why_unknown(const struct comparison *comparison,
			       const struct change *change,
			       struct quantity quantity)
{
	const struct profile *runs = comparison->runs;
	unsigned int level = comparison->caches.all[quantity.cache].level;

	if (comparison->why_unlike)
		return comparison->why_unlike;
	for (int run = A; run < NR_RUNS; run++)
		if (isnan(change->in[run].value))
			return why_missing(&runs[run], &change->in[run]);
	if (quantity.measure >= MEASURE_MISSES && level &&
	    fabs(runs[A].level_bytes[level] - runs[B].level_bytes[level]) > 0)
		return "that cache has different sizes on the two machines";
	return NULL;
}

struct change compare_pair(const struct comparison *comparison,
			   const struct pair *pair, struct quantity quantity)
{
	struct change change = { .difference = NAN, .noise = NAN };
	struct figure figures[NR_RUNS];
	bool has_grown;

	for (int run = A; run < NR_RUNS; run++) {
		figures[run] = pair->in[run] ?
				       *figure_of(pair->in[run], quantity) :
				       absent(&comparison->runs[run], quantity);
		change.in[run] = figures[run].estimate;
	}
	change.why_unknown = why_unknown(comparison, &change, quantity);
	if (change.why_unknown)
		return change;
	change.difference = change.in[B].value - change.in[A].value;
	has_grown = change.difference > 0;
	change.noise = hypot(sampling_noise(comparison, &figures[!has_grown],
					    &figures[has_grown]),
			     layout_noise(comparison, pair, quantity, &change));
	if (fabs(change.difference) <= change.noise)
		change.verdict = VERDICT_NOISE;
	else
		change.verdict = has_grown ? VERDICT_MORE : VERDICT_LESS;
	return change;
}

double change_weight(const struct comparison *comparison,
		     const struct pair *pair, struct quantity quantity)
{
	struct change change = compare_pair(comparison, pair, quantity);

	if (!is_real(&change))
		return 0;
	/* A ratio weighs nothing beside the misses, but still counts as real. */
	if (quantity.measure == MEASURE_MISS_RATIO)
		return DBL_MIN;
	return fmin(fabs(change.difference) / larger_run(comparison, quantity),
		    1);
}

static void rank_pair(const struct comparison *comparison, struct pair *pair)
{
	for (size_t i = 0; i < comparison->nr_quantities; i++)
		pair->rank += change_weight(comparison, pair,
					    comparison->quantities[i]);
	pair->has_changed = pair->rank > 0;
	for (int run = A; run < NR_RUNS && !pair->has_changed; run++)
		if (pair->in[run])
			pair->rank = fmax(pair->rank,
					  pair->in[run]
						  ->figures[MEASURE_SHARE]
						  ->estimate.value);
}

static int by_rank(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (a->has_changed != b->has_changed)
		return b->has_changed - a->has_changed;
	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	return strcmp(pair_name(a), pair_name(b));
}

static void add_quantity(struct comparison *comparison, enum measure measure,
			 size_t cache)
{
	comparison->quantities[comparison->nr_quantities++] =
		(struct quantity){ measure, cache };
}

static bool is_in_both(const struct comparison *comparison,
		       enum measure measure, size_t cache)
{
	struct quantity quantity = { measure, cache };

	return !isnan(value_in_run(&comparison->runs[A], quantity) +
		      value_in_run(&comparison->runs[B], quantity));
}

static int by_measure_and_size(const void *left, const void *right, void *all)
{
	const struct quantity *a = left, *b = right;
	const struct cache *x = (struct cache *)all + a->cache;
	const struct cache *y = (struct cache *)all + b->cache;

	if (a->measure != b->measure)
		return a->measure < b->measure ? -1 : 1;
	if (x->level != y->level)
		return x->level < y->level ? -1 : 1;
	return COMPARE(x->bytes, y->bytes);
}

/* Levels stand in where the sizes do not give each function's misses. */
static void choose_quantities(struct comparison *comparison, size_t nr_chosen)
{
	bool needs_levels = !comparison->runs[A].has_any_cache ||
			    !comparison->runs[B].has_any_cache;

	add_quantity(comparison, MEASURE_ACCESSES, 0);
	if (!is_in_both(comparison, MEASURE_ACCESSES, 0) ||
	    strcmp(profile_text(comparison->runs, "weight_unit") ?: "",
		   "accesses") != 0)
		add_quantity(comparison, MEASURE_SHARE, 0);
	add_quantity(comparison, MEASURE_DATA_SIZE, 0);
	for (int measure = MEASURE_MISSES; measure < NR_MEASURES; measure++)
		for (size_t i = 0; i < comparison->caches.count; i++)
			if (i < nr_chosen ||
			    (needs_levels &&
			     is_in_both(comparison, MEASURE_MISS_RATIO, i)))
				add_quantity(comparison, measure, i);
	qsort_r(comparison->quantities, comparison->nr_quantities,
		sizeof(struct quantity), by_measure_and_size,
		comparison->caches.all);
}

void comparison_make(struct comparison *comparison, size_t nr_chosen)
{
	const struct profile *runs = comparison->runs;

	comparison->why_unlike = find_why_unlike(comparison);
	comparison->shares_bias = !texts_differ(runs, "source") &&
				  !texts_differ(runs, "mode") &&
				  !numbers_differ(runs, "ratio.requested") &&
				  runs[A].window == runs[B].window;
	choose_quantities(comparison, nr_chosen);
	for (int kind = 0; kind < NR_SUBJECT_KINDS; kind++) {
		struct pairs *pairs = &comparison->pairs[kind];

		*pairs = match_subjects(runs, kind);
		for (size_t i = 0; i < pairs->count; i++)
			rank_pair(comparison, &pairs->all[i]);
		qsort(pairs->all, pairs->count, sizeof(*pairs->all), by_rank);
	}
}

void comparison_free(struct comparison *comparison)
{
	for (int kind = 0; kind < NR_SUBJECT_KINDS; kind++)
		free(comparison->pairs[kind].all);
	for (int run = A; run < NR_RUNS; run++)
		profile_free(&comparison->runs[run]);
}
