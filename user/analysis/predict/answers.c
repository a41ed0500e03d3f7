// SPDX-License-Identifier: GPL-2.0
/*
 * Sums the evidence for one cache. The bounds allow for the error of the tail's
 * model, for the luck of the draw, and for a phase that no window met.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/evidence.h"
#include "analysis/predict/shortfall.h"
#include "util/alloc.h"

/* Student's t for 95%, with the few draws that there are. */
#define T_DRAWS 2.4
/* A cache must hold this many hashed blocks for them to stand for the rest. */
#define HASHED_BLOCKS_MIN 8
/* Windows' worth of a phase that all of them may have missed. */
#define MISSABLE_WINDOWS 2
/*
 * How far the tail's model may be off: in the size of the cache, and on top of
 * that in the misses. It overrates them more often, as reuse comes in bursts.
 */
#define MODEL_SIZE_FACTOR 4
#define MODEL_LOW_FACTOR 6
#define MODEL_HIGH_FACTOR 1.5

enum side {
	LOW,
	LIKELY,
	HIGH,
	NR_SIDES,
};

struct sums {
	double accesses[NR_DRAWS + 1];
	double misses[NR_SIDES][NR_DRAWS + 1];
};

struct question {
	const struct misses *misses;
	const struct ledger *ledger;
	double blocks;
	unsigned int level;
	uint32_t *group; /* of each part, or NULL */
	struct sums *groups;
	struct sums whole;
	double cold; /* first uses of the run that the model shared out */
};

static double total(const double draws[NR_DRAWS + 1])
{
	double sum = 0;

	for (int i = 0; i <= NR_DRAWS; i++)
		sum += draws[i];
	return sum;
}

static struct sums *group_of(struct question *question, uint32_t part)
{
	if (!question->group || question->group[part] == MST_NO_ID)
		return NULL;
	return &question->groups[question->group[part]];
}

static void add_accesses(struct question *question, uint32_t part,
			 unsigned int draw, double weight)
{
	struct sums *group = group_of(question, part);

	question->whole.accesses[draw] += weight;
	if (group)
		group->accesses[draw] += weight;
}

static void add_misses(struct question *question, struct entry entry,
		       const double chance[NR_SIDES])
{
	struct sums *group = group_of(question, entry.part);

	for (int side = 0; side < NR_SIDES; side++) {
		double weight = entry.weight * chance[side];

		question->whole.misses[side][entry.draw] += weight;
		if (group)
			group->misses[side][entry.draw] += weight;
	}
}

static void add_parts(struct question *question)
{
	const struct misses *misses = question->misses;

	for (uint32_t id = 0; id < misses->parts.count; id++) {
		const struct part *part = &misses->parts.all[id];
		double each = 1;

		/* The constant loads that a proxy stands for are taken to hit. */
		if (misses->scope == MISSES_IN_CONTEXT &&
		    misses->context->census.nr_implied)
			each += mst_get_site(misses->context->trace, part->site)
					->implied_loads;
		for (int draw = 0; draw <= NR_DRAWS; draw++)
			add_accesses(question, id, draw,
				     each * part->accesses[draw]);
	}
}

/* Each thread's own distances are exact, but those of the subset are scaled. */
static void add_distances(struct question *question)
{
	const struct misses *misses = question->misses;
	double blocks = question->blocks, spread = 1;
	double chance[BIN_COLD + 1][NR_SIDES];

	if (question->ledger == &misses->hashed)
		spread += 2 * sqrt((misses->hashed_period - 1) / blocks);
	for (unsigned int bin = 0; bin <= BIN_COLD; bin++) {
		double start = bin_start(bin), end = bin_start(bin + 1);

		chance[bin][LOW] = start >= blocks * spread;
		chance[bin][LIKELY] =
			fmin(fmax((end - blocks) / (end - start), 0), 1);
		chance[bin][HIGH] = end > blocks / spread;
	}
	chance[BIN_COLD][LOW] = chance[BIN_COLD][LIKELY] = 1;
	chance[BIN_COLD][HIGH] = 1;
	for (size_t i = 0; i < question->ledger->count; i++) {
		const struct entry *entry = &question->ledger->entries[i];

		if (chance[entry->bin][HIGH] > 0)
			add_misses(question, *entry, chance[entry->bin]);
	}
}

static double tail_chance(const struct misses *misses,
			  const struct first_use *use, double blocks)
{
	if (blocks >= misses->data_size.value && use->distance_min < blocks)
		return use->cold;
	return tail_miss_chance(misses->tail, use, blocks);
}

/* With too few windows for the model, a reuse may be as near or far as it can. */
static void judge_use(const struct question *question,
		      const struct first_use *use, double chance[NR_SIDES])
{
	const struct misses *misses = question->misses;
	double blocks = question->blocks;

	chance[LOW] = chance[LIKELY] = use->distance_min >= blocks;
	chance[HIGH] = 1;
	if (chance[LOW] > 0 || misses->basis != BASIS_SAMPLES)
		return;
	/* Which site was the run's first to use a block is only a guess. */
	chance[LOW] = (tail_chance(misses, use, blocks * MODEL_SIZE_FACTOR) -
		       use->cold) /
		      MODEL_LOW_FACTOR;
	chance[LIKELY] = tail_chance(misses, use, blocks);
	chance[HIGH] = MODEL_HIGH_FACTOR *
		       tail_chance(misses, use, blocks / MODEL_SIZE_FACTOR);
	if (chance[HIGH] > 1)
		chance[HIGH] = 1;
}

static void add_tail(struct question *question)
{
	size_t count;
	const struct first_use *use = tail_uses(question->misses->tail, &count);

	for (; count; count--, use++) {
		double chance[NR_SIDES];

		if (use->part == MST_NO_ID)
			continue;
		judge_use(question, use, chance);
		question->cold += use->weight * use->cold;
		add_misses(
			question,
			(struct entry){ use->part, 0, use->draw, use->weight },
			chance);
	}
}

static void add_levels(struct question *question)
{
	/* A load that waits in a fill buffer has missed the first level. */
	static const unsigned int last_hit[] = { 0, MST_LEVEL_L1, MST_LEVEL_L2,
						 MST_LEVEL_L3 };

	for (size_t i = 0; question->level && i < question->ledger->count;
	     i++) {
		const struct entry *entry = &question->ledger->entries[i];

		add_accesses(question, entry->part, entry->draw, entry->weight);
		if (entry->bin > last_hit[question->level])
			add_misses(question, *entry,
				   (const double[]){ 1, 1, 1 });
	}
}

static void gather(struct question *question, struct cache cache)
{
	const struct misses *misses = question->misses;

	question->blocks = ceil(ldexp(cache.bytes, -(int)misses->shift));
	question->level = cache.level;
	question->ledger = &misses->distances;
	if (misses->basis == BASIS_POINTS) {
		question->ledger = &misses->levels;
		add_levels(question);
		return;
	}
	if (misses->basis == BASIS_NONE ||
	    !(question->blocks >= misses->distance_min))
		return;
	if (misses->basis < BASIS_SEEN && misses->hashed_period > 0 &&
	    question->blocks >= HASHED_BLOCKS_MIN * misses->hashed_period)
		question->ledger = &misses->hashed;
	else
		add_tail(question);
	add_parts(question);
	add_distances(question);
}

/* The error of the ratio of two sums, from how the draws of each spread. */
static double error_of(const double *above, const double *below, bool paired)
{
	double ratio = total(above) / total(below), squares = 0;
	double mean_above = (total(above) - above[DRAW_CERTAIN]) / NR_DRAWS;
	double mean_below = (total(below) - below[DRAW_CERTAIN]) / NR_DRAWS;

	for (int i = 0; i < NR_DRAWS; i++) {
		double up = above[i] - mean_above;
		double down = ratio * (below[i] - mean_below);

		squares += paired ? (up - down) * (up - down) :
				    up * up + down * down;
	}
	return T_DRAWS * sqrt(squares * NR_DRAWS / (NR_DRAWS - 1)) /
	       total(below);
}

static double with_odds(double share, double odds)
{
	share = fmin(fmax(share, 0), 1);
	return odds == 1 ? share : share * odds / (share * odds + 1 - share);
}

static const char *method_of(const struct question *question)
{
	const struct misses *misses = question->misses;

	if (question->ledger == &misses->hashed)
		return "hashed blocks";
	switch (misses->basis) {
	case BASIS_EXACT:
		return "exact";
	case BASIS_SEEN:
		return "of the accesses seen";
	case BASIS_SAMPLES:
		return "windows and region tail";
	case BASIS_BOUNDS:
		return misses->context->census.unit == MST_UNIT_ACCESSES ?
			       METHOD_TOO_FEW :
			       "within windows";
	case BASIS_POINTS:
		return total(question->whole.accesses) > 0 ?
			       "sampled levels" :
			       "points show no reuse";
	default:
		return "no weights in accesses";
	}
}

/* The weight that the draws cannot show: of what no window or block met. */
static double missable(const struct question *question)
{
	const struct misses *misses = question->misses;

	if (question->ledger == &misses->hashed)
		return 3 * (misses->hashed_period - 1);
	if (misses->basis == BASIS_POINTS)
		return 3 * total(question->whole.accesses) /
		       (double)misses->nr_sampled;
	return MISSABLE_WINDOWS * misses->window_weight_max;
}

static struct estimate settle(const struct question *question,
			      struct estimate share)
{
	const struct misses *misses = question->misses;
	double odds = census_doubt(&misses->context->census).odds;

	if (isnan(share.value))
		return (struct estimate){ NAN, NAN, NAN, method_of(question) };
	share.method = method_of(question);
	share.value = fmin(share.value, 1);
	share.low = fmin(with_odds(share.low, 1 / odds), share.value);
	share.high = fmax(with_odds(share.high, odds), share.value);
	if (misses->basis == BASIS_SEEN)
		share.low = share.high = NAN;
	if (misses->basis == BASIS_EXACT && share.low < share.high)
		share.method = "between two exact sizes";
	if (misses->basis == BASIS_BOUNDS &&
	    question->ledger != &misses->hashed)
		share.value = NAN;
	return share;
}

static struct estimate ratio_of(const struct question *question,
				const struct sums *sums)
{
	bool paired = question->ledger != &question->misses->hashed;
	double accesses = total(sums->accesses);
	double unmet = missable(question) / accesses;
	const double *low = sums->misses[LOW], *high = sums->misses[HIGH];
	struct estimate ratio = { NAN, NAN, NAN, NULL };

	if (accesses > 0) {
		ratio.value = total(sums->misses[LIKELY]) / accesses;
		ratio.low = (total(low) / accesses -
			     error_of(low, sums->accesses, paired)) /
			    (1 + unmet);
		ratio.high = total(high) / accesses +
			     error_of(high, sums->accesses, paired) + unmet;
	}
	return settle(question, ratio);
}

/* With the group's misses and the others' each at one side of their range. */
static struct estimate share_at(const struct question *question,
				const struct sums *sums, enum side own,
				enum side others)
{
	const double *part = sums->misses[own];
	double whole[NR_DRAWS + 1], share, error, unmet;

	for (int i = 0; i <= NR_DRAWS; i++)
		whole[i] = part[i] + fmax(question->whole.misses[others][i] -
						  sums->misses[others][i],
					  0);
	if (!(total(whole) > 0))
		return (struct estimate){ NAN, 0, 1, NULL };
	share = total(part) / total(whole);
	error = error_of(part, whole, true);
	unmet = missable(question) / total(whole);
	/* A missed phase is taken to miss as often as the rest of the run. */
	if (question->ledger != &question->misses->hashed)
		unmet = missable(question) / total(question->whole.accesses);
	return (struct estimate){ share, share / (1 + unmet) - error,
				  (share + unmet) / (1 + unmet) + error, NULL };
}

/* The model errs alike for all groups, so only one side is moved at a time. */
static struct estimate share_of(const struct question *question,
				const struct sums *sums)
{
	struct estimate share = share_at(question, sums, LIKELY, LIKELY);

	if (question->misses->basis == BASIS_BOUNDS) {
		share.low = share_at(question, sums, LOW, HIGH).low;
		share.high = share_at(question, sums, HIGH, LOW).high;
		return settle(question, share);
	}
	share.low = fmin(share_at(question, sums, LOW, LIKELY).low,
			 share_at(question, sums, LIKELY, HIGH).low);
	share.high = fmax(share_at(question, sums, HIGH, LIKELY).high,
			  share_at(question, sums, LIKELY, LOW).high);
	if (question->cold > 0)
		share.high +=
			question->cold / total(question->whole.misses[LIKELY]);
	return settle(question, share);
}

static double standard_error(const struct question *question,
			     const struct sums *sums)
{
	return error_of(sums->misses[LIKELY], sums->accesses,
			question->ledger != &question->misses->hashed) /
	       T_DRAWS;
}

static struct miss_figures figures_of(const struct question *question,
				      const struct sums *sums)
{
	const struct census *census = &question->misses->context->census;
	struct estimate accesses = census_accesses(census);
	struct miss_figures figures = {
		.accesses =
			total(sums->accesses) / total(question->whole.accesses),
		.ratio = ratio_of(question, sums),
		.share = share_of(question, sums),
	};
	struct sums of_all = *sums;

	for (int i = 0; i <= NR_DRAWS; i++)
		of_all.accesses[i] = question->whole.accesses[i];
	figures.count = ratio_of(question, &of_all);
	figures.count.value *= accesses.value;
	figures.count.low *= accesses.low;
	figures.count.high *= accesses.high;
	figures.ratio_error = standard_error(question, sums);
	figures.count_error =
		standard_error(question, &of_all) * accesses.value;
	return figures;
}

struct miss_figures *misses_by_group(const struct misses *misses,
				     const struct miss_grouping *grouping,
				     struct cache cache)
{
	const struct parts *parts = &misses->parts;
	struct miss_figures *figures =
		xcalloc(grouping->nr_groups + 1, sizeof(*figures));
	struct question question = {
		.misses = misses,
		.group = xcalloc(parts->count + 1, sizeof(uint32_t)),
		.groups = xcalloc(grouping->nr_groups + 1, sizeof(struct sums)),
	};

	for (size_t i = 0; i < parts->count; i++)
		question.group[i] = grouping->group_of(grouping->argument,
						       parts->all[i].site,
						       parts->all[i].object);
	gather(&question, cache);
	for (uint32_t i = 0; i < grouping->nr_groups; i++)
		figures[i] = figures_of(&question, &question.groups[i]);
	free(question.group);
	free(question.groups);
	return figures;
}

/* Every block misses once, and once for each thread in a cache that holds all. */
static void apply_data_size(const struct question *question,
			    struct estimate *ratio)
{
	const struct misses *misses = question->misses;
	const struct census *census = &misses->context->census;
	struct estimate accesses = census_accesses(census);
	struct estimate size = misses->data_size;
	double threads = (double)census->thread_ids.count;
	double cold = size.value / accesses.value;

	if (size.low / accesses.high > 0)
		ratio->low = fmax(ratio->low, size.low / accesses.high);
	if (question->blocks >= size.high)
		ratio->high = fmin(ratio->high,
				   fmin(threads * size.high / accesses.low, 1));
	if (isnan(ratio->value))
		return;
	if (cold > ratio->value ||
	    (threads == 1 && question->blocks >= size.value))
		ratio->value = fmin(cold, 1);
	ratio->low = fmin(ratio->low, ratio->value);
	ratio->high = fmax(ratio->high, ratio->value);
}

struct estimate misses_ratio(const struct misses *misses, struct cache cache)
{
	struct question question = { .misses = misses };
	struct estimate ratio;

	gather(&question, cache);
	ratio = ratio_of(&question, &question.whole);
	if (misses->is_whole && misses->basis < BASIS_SEEN &&
	    misses->context->census.unit == MST_UNIT_ACCESSES &&
	    !(misses->basis == BASIS_POINTS && cache.level))
		apply_data_size(&question, &ratio);
	return ratio;
}
