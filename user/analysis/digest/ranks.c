// SPDX-License-Identifier: GPL-2.0
/*
 * A rank stands out where it is further from the median than all of these: what
 * matters, what sampling explains, and how far the others lie from it.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/digest/ranks.h"
#include "util/alloc.h"

/* A function with less of a rank is not kept for it, and then counts as 0. */
#define SHARE_KEPT 0.01
#define SHARE_HOT 0.05

#define SHARE_MATTERS 0.1
#define MISSES_MATTER 0.02
#define PART_MATTERS 0.2 /* of the median */
#define ESTIMATED_PART_MATTERS 0.5
#define STANDARD_ERRORS 4
/* Five standard deviations, as median absolute deviations. */
#define DEVIATIONS 7.4

/* Points tell of the machine's first two levels instead. */
static const struct mark caches[NR_RANK_CACHES] = {
	{ "L1", { 32 << 10, 1 }, false },
	{ "L2", { 1 << 20, 2 }, false },
};

static double missed_in(const struct digest *digest, const struct mark *cache)
{
	size_t count;
	const struct curve_row *row = digest_rows(digest, SHEET_CURVE, &count);

	for (; count; count--, row++)
		if (row->basis == BASIS_POINTS ?
			    texts_equal(row->mark.name, cache->name) :
			    row->mark.cache.bytes == cache->cache.bytes)
			return row->missed.value;
	return NAN;
}

static void add_functions(struct digest *digest, const struct rank_row *rank)
{
	size_t count;
	const struct group_row *row =
		digest_rows(digest, SHEET_FUNCTIONS, &count);

	for (; count; count--, row++)
		if (row->group.tally.weight >= SHARE_KEPT * rank->weight)
			digest_add(digest, SHEET_RANK_FUNCTIONS,
				   &(struct rank_function_row){
					   rank->name, row->site,
					   row->group.tally.weight });
}

void digest_add_rank(struct digest *digest, struct rank_name name)
{
	const struct totals_row *totals =
		digest_find(digest, SHEET_TOTALS, NULL);
	struct census census = digest_census(digest);
	struct rank_row row = { .name = name };

	if (!totals)
		return;
	row.name.unit = census.unit;
	row.is_cut = !census.complete;
	row.weight = census.kept.weight;
	row.squares = census.kept.squares;
	row.accesses = totals->accesses;
	row.data_size = totals->data_size;
	memcpy(row.class_weight, totals->class_weight,
	       sizeof(row.class_weight));
	row.class_weight[MST_CLASS_CONSTANT] += totals->implied_weight;
	if (census_has_only_points(&census) &&
	    row.class_weight[MST_CLASS_UNKNOWN] > 0)
		row.class_weight[MST_CLASS_CONSTANT] = NAN;
	for (int i = 0; i < NR_RANK_CACHES; i++)
		row.missed[i] = missed_in(digest, &caches[i]);
	digest_add(digest, SHEET_RANKS, &row);
	add_functions(digest, &row);
}

static double function_weight(const struct digest *digest,
			      const struct rank_row *rank,
			      const struct mst_site *function)
{
	const struct rank_function_row *row = digest_find(
		digest, SHEET_RANK_FUNCTIONS,
		&(struct rank_function_row){ rank->name, *function, 0 });

	return row ? row->weight : 0;
}

double lineup_value(const struct lineup *lineup, size_t rank,
		    const struct measure *measure)
{
	const struct rank_row *row = &lineup->ranks[rank];
	const double *classes = row->class_weight;

	if (measure->kind == MEASURE_ACCESSES)
		return row->accesses.value;
	if (measure->kind == MEASURE_DATA_SIZE)
		return row->data_size.value;
	if (row->name.unit != lineup->unit)
		return NAN;
	if (measure->kind == MEASURE_FUNCTION)
		return function_weight(lineup->digest, row, measure->function) /
		       row->weight;
	if (measure->kind >= MEASURE_SMALL_MISSES)
		return row->missed[measure->kind - MEASURE_SMALL_MISSES] /
		       row->weight;
	return classes[MST_CLASS_CONSTANT + measure->kind - MEASURE_CONSTANT] /
	       (classes[MST_CLASS_CONSTANT] + classes[MST_CLASS_STRIDED] +
		classes[MST_CLASS_IRREGULAR]);
}

static double size_tolerance(const struct estimate *size, double median,
			     double error)
{
	double part = size->low == size->high ? PART_MATTERS :
						ESTIMATED_PART_MATTERS + error;

	/* Its bounds leave open that it is like the rest. */
	if (size->low <= median && median <= size->high)
		return INFINITY;
	/* As a factor, so that it is as hard to be too small as too large. */
	return median * (size->value > median ? part : part / (1 + part));
}

static double tolerance_of(const struct rank_row *rank,
			   const struct measure *measure, double value)
{
	double error = STANDARD_ERRORS * sqrt(rank->squares) / rank->weight;
	double between = (value + measure->median) / 2;

	if (measure->kind == MEASURE_ACCESSES)
		return size_tolerance(&rank->accesses, measure->median, error);
	if (measure->kind == MEASURE_DATA_SIZE)
		return size_tolerance(&rank->data_size, measure->median, error);
	error *= sqrt(between * (1 - between));
	if (measure->kind == MEASURE_SMALL_MISSES ||
	    measure->kind == MEASURE_LARGE_MISSES)
		return fmax(fmax(MISSES_MATTER, PART_MATTERS * measure->median),
			    error);
	return fmax(SHARE_MATTERS, error);
}

static int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* Sorts @values. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* A recording that was cut has less of these for that reason alone. */
static double comparable(const struct lineup *lineup, size_t rank,
			 const struct measure *measure)
{
	if (lineup->ranks[rank].is_cut && measure->kind <= MEASURE_DATA_SIZE)
		return NAN;
	return lineup_value(lineup, rank, measure);
}

static void add_oddity(struct lineup *lineup, struct oddity oddity)
{
	lineup->oddities = xgrow(lineup->oddities, &lineup->oddity_capacity,
				 lineup->nr_oddities + 1, sizeof(oddity));
	lineup->oddities[lineup->nr_oddities++] = oddity;
	lineup->excess[oddity.rank] =
		fmax(lineup->excess[oddity.rank], oddity.excess);
}

static void find_oddities(struct lineup *lineup, size_t index, double deviation)
{
	const struct measure *measure = &lineup->measures[index];

	for (size_t i = 0; i < lineup->nr_ranks; i++) {
		double value = comparable(lineup, i, measure);
		double tolerance =
			fmax(tolerance_of(&lineup->ranks[i], measure, value),
			     DEVIATIONS * deviation);
		double excess = fabs(value - measure->median) / tolerance;

		if (excess > 1)
			add_oddity(lineup,
				   (struct oddity){ i, index, value, excess });
	}
}

static void compare_by(struct lineup *lineup, size_t index)
{
	struct measure *measure = &lineup->measures[index];
	double *values = xcalloc(lineup->nr_ranks + 1, sizeof(*values));
	size_t count = 0;

	for (size_t i = 0; i < lineup->nr_ranks; i++) {
		values[count] = comparable(lineup, i, measure);
		count += !isnan(values[count]);
	}
	measure->least = measure->median = measure->most = NAN;
	if (count) {
		measure->median = median_of(values, count);
		measure->least = values[0];
		measure->most = values[count - 1];
	}
	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - measure->median);
	if (count >= RANKS_TO_COMPARE)
		find_oddities(lineup, index, median_of(values, count));
	free(values);
}

static int by_rank(const void *a, const void *b)
{
	const struct rank_name *left = a, *right = b;
	int order = strverscmp(left->host ?: "", right->host ?: "");

	if (left->rank != right->rank)
		return left->rank < right->rank ? -1 : 1;
	return order ?:
		       (left->space > right->space) -
			       (left->space < right->space);
}

/* Beside ranks, what has none is a launcher or the like. */
static void list_ranks(struct lineup *lineup)
{
	size_t count;
	const struct rank_row *rows =
		digest_rows(lineup->digest, SHEET_RANKS, &count);
	struct rank_row *ranks = xcalloc(count + 1, sizeof(*ranks));

	for (size_t i = 0; i < count; i++)
		ranks[i] = rows[i];
	qsort(ranks, count, sizeof(*ranks), by_rank);
	while (count && ranks[0].name.rank != MST_NO_ID &&
	       ranks[count - 1].name.rank == MST_NO_ID)
		count--;
	lineup->ranks = ranks;
	lineup->nr_ranks = count;
}

static int hottest_first(const void *a, const void *b)
{
	const struct measure *left = a, *right = b;

	if (left->most != right->most)
		return left->most > right->most ? -1 : 1;
	return left->function < right->function ? -1 : 1;
}

static void list_measures(struct lineup *lineup)
{
	const struct digest *digest = lineup->digest;
	size_t nr_rows, count = MEASURE_FUNCTION;
	const struct rank_function_row *row =
		digest_rows(digest, SHEET_RANK_FUNCTIONS, &nr_rows);
	struct measure *all = xcalloc(count + nr_rows, sizeof(*all));
	struct map listed = { 0 };

	for (int kind = 0; kind < MEASURE_FUNCTION; kind++)
		all[kind].kind = kind;
	for (; nr_rows; nr_rows--, row++) {
		const struct rank_row *rank =
			digest_find(digest, SHEET_RANKS, &row->name);
		uint64_t key = hash_text(row->site.module, row->site.function);
		uint64_t found = map_get(&listed, key);

		if (!rank || !(row->weight >= SHARE_HOT * rank->weight))
			continue;
		if (!found) {
			all[count].kind = MEASURE_FUNCTION;
			all[count].function = &row->site;
			map_put(&listed, key, found = ++count);
		}
		all[found - 1].most =
			fmax(all[found - 1].most, row->weight / rank->weight);
	}
	qsort(all + MEASURE_FUNCTION, count - MEASURE_FUNCTION, sizeof(*all),
	      hottest_first);
	map_clear(&listed);
	lineup->measures = all;
	lineup->nr_measures = count;
}

static int strongest_first(const void *a, const void *b, void *opaque)
{
	const struct oddity *left = a, *right = b;
	const double *excess = opaque;

	if (excess[left->rank] != excess[right->rank])
		return excess[left->rank] > excess[right->rank] ? -1 : 1;
	if (left->rank != right->rank)
		return left->rank < right->rank ? -1 : 1;
	if (left->excess != right->excess)
		return left->excess > right->excess ? -1 : 1;
	return left->measure < right->measure ? -1 : 1;
}

struct lineup compare_ranks(const struct digest *digest)
{
	struct lineup lineup = { .digest = digest,
				 .unit = digest_census(digest).unit };

	list_ranks(&lineup);
	list_measures(&lineup);
	lineup.excess = xcalloc(lineup.nr_ranks + 1, sizeof(double));
	for (size_t i = 0; i < lineup.nr_measures; i++)
		compare_by(&lineup, i);
	if (lineup.nr_oddities)
		qsort_r(lineup.oddities, lineup.nr_oddities,
			sizeof(struct oddity), strongest_first, lineup.excess);
	return lineup;
}

void lineup_free(struct lineup *lineup)
{
	free(lineup->ranks);
	free(lineup->measures);
	free(lineup->oddities);
	free(lineup->excess);
}
