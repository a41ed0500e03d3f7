// SPDX-License-Identifier: GPL-2.0
/*
 * The mean of the distinct blocks in so many consecutive accesses of a thread.
 * Beyond the windows it comes from the miss ratio: a footprint grows at the
 * rate at which a cache of its size misses.
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/predict/gaps.h"
#include "analysis/predict/misses.h"
#include "analysis/predict/ranges.h"
#include "analysis/predict/shortfall.h"
#include "util/alloc.h"

/* A length is measured if stretches that long have this much of the weight. */
#define COVERAGE_MIN 0.8
#define STEPS_PER_OCTAVE 4
#define NR_STEPS (STEPS_PER_OCTAVE * 48)
#define TEXT_ORDER_MIN 6

struct footprint {
	const struct context *context;
	struct gaps *gaps;
	struct misses *misses;
	/* For a cache at each step, once it has been asked for. */
	struct estimate ratios[NR_STEPS + 1];
};

static const struct column columns[] = {
	{ "accesses", NULL, STYLE_NUMBER }, { "value", NULL, STYLE_BYTES },
	{ "low", NULL, STYLE_BYTES },	    { "high", NULL, STYLE_BYTES },
	{ "method", NULL, STYLE_TEXT },
};

static const struct layout layout = {
	.key = "footprint",
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(columns),
};

static const struct column text_columns[] = {
	{ NULL, "accesses", STYLE_NUMBER },
	{ NULL, "touch", STYLE_BYTES },
	{ NULL, "at least", STYLE_BYTES },
	{ NULL, "at most", STYLE_BYTES },
	{ NULL, "", STYLE_BAR },
};

static const struct layout text_layout = {
	.key = "footprint",
	.title =
		"Footprint: the data that so many consecutive accesses of a thread touch, on average",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static void *begin(const struct context *context)
{
	struct footprint *footprint = xcalloc(1, sizeof(*footprint));

	footprint->context = context;
	footprint->gaps = gaps_new(context->options->block_shift);
	footprint->misses = misses_new(context, MISSES_ALONE);
	return footprint;
}

static void add_sample(void *state, const struct sample *sample)
{
	misses_add(((struct footprint *)state)->misses, sample);
}

static void add_gaps(void *state, const struct sample *sample)
{
	gaps_add(((struct footprint *)state)->gaps, sample);
}

static void add_hashed(void *state, const struct mst_hashed *hashed,
		       const struct sample *sample)
{
	misses_add_hashed(((struct footprint *)state)->misses, hashed, sample);
}

static double block_size(const struct footprint *footprint)
{
	return ldexp(1, (int)footprint->context->options->block_shift);
}

static double blocks_at(double step)
{
	return exp2(step / STEPS_PER_OCTAVE);
}

static struct estimate ratio_at(struct footprint *footprint, int step)
{
	struct estimate *ratio = &footprint->ratios[step];
	struct cache cache = { blocks_at(step + 0.5) * block_size(footprint),
			       0 };

	if (!ratio->method)
		*ratio = misses_ratio(footprint->misses, cache);
	return *ratio;
}

static struct estimate first_uses(struct footprint *footprint)
{
	return ratio_at(footprint, NR_STEPS);
}

static double likely_growth(struct footprint *footprint, int step)
{
	return ratio_at(footprint, step).value;
}

/*
 * A miss ratio does not tell when the first uses came. A burst of them at
 * either end of the run adds nearly nothing to the mean footprint, and one in
 * the middle twice as much as a steady flow. The ratio may also drop anywhere
 * within a step, so the bounds take it from the steps on either side.
 */
static double least_growth(struct footprint *footprint, int step)
{
	double growth =
		ratio_at(footprint, step + 1).low - first_uses(footprint).low;

	return growth < 0 ? 0 : growth;
}

static double most_growth(struct footprint *footprint, int step)
{
	double growth = ratio_at(footprint, step ? step - 1 : 0).high +
			first_uses(footprint).high;

	return growth > 1 ? 1 : growth;
}

/* What a footprint of @blocks comes to after more @accesses, up to @most. */
static double grow(struct footprint *footprint, double blocks, double accesses,
		   double most, double (*growth)(struct footprint *, int))
{
	if (isnan(blocks))
		return NAN;
	for (int step = (int)(log2(fmax(blocks, 1)) * STEPS_PER_OCTAVE);
	     step < NR_STEPS && !(blocks >= most); step++) {
		double room = blocks_at(step + 1) - blocks;
		double rate = growth(footprint, step);

		if (isnan(rate))
			return NAN;
		if (rate * accesses <= room)
			return fmin(blocks + rate * accesses, most);
		accesses -= room / rate;
		blocks += room;
	}
	return fmin(blocks, most);
}

/* The most blocks that the threads of @length or more can have, on average. */
static double data_of_a_thread(struct footprint *footprint, double length)
{
	if (footprint->context->census.thread_ids.count < 2)
		return INFINITY;
	return first_uses(footprint).value *
	       gaps_longest_thread(footprint->gaps) /
	       gaps_thread_share(footprint->gaps, length);
}

/* The next length after the @count that @curve has. */
static struct estimate extend(struct footprint *footprint,
			      const struct estimate *curve, unsigned int count)
{
	struct estimate from = curve[count - 1];
	double accesses = ldexp(1, (int)count - 1);
	struct estimate size = estimate_times(
		misses_data_size(footprint->misses), 1 / block_size(footprint));
	double own =
		fmax(data_of_a_thread(footprint, 2 * accesses), from.value);
	double most = fmin(size.value, own);
	struct estimate to = {
		grow(footprint, from.value, accesses, most, likely_growth),
		grow(footprint, from.low, accesses, size.low, least_growth),
		grow(footprint, from.high, accesses, size.high, most_growth),
		isnan(size.value) ? METHOD_TOO_FEW : "from the miss ratio",
	};

	/* A footprint never grows faster than it did. */
	if (count > 1 && to.value > 3 * from.value - 2 * curve[count - 2].value)
		to.value = fmax(3 * from.value - 2 * curve[count - 2].value,
				from.value);
	if (to.low > to.value)
		to.low = to.value;
	if (to.high < to.value)
		to.high = to.value;
	return to;
}

static struct estimate measured(const struct footprint *footprint,
				unsigned int order)
{
	struct estimate blocks = gaps_footprint(footprint->gaps, order);

	switch (misses_basis(footprint->misses)) {
	case BASIS_EXACT:
		blocks.method = "exact";
		return blocks;
	case BASIS_SEEN:
		return (struct estimate){ blocks.value, NAN, NAN,
					  "of the accesses seen" };
	case BASIS_BOUNDS:
		if (footprint->context->census.unit != MST_UNIT_ACCESSES)
			return blocks;
		return (struct estimate){ NAN, blocks.low, blocks.high,
					  METHOD_TOO_FEW };
	default:
		return blocks;
	}
}

/* In blocks, for each power of two. Returns how many there are. */
static unsigned int find_curve(struct footprint *footprint,
			       struct estimate curve[NR_LENGTHS])
{
	enum misses_basis basis = misses_basis(footprint->misses);
	double longest = gaps_longest_thread(footprint->gaps);
	unsigned int order = 0;

	if (basis <= BASIS_POINTS)
		return 0;
	for (; order < NR_LENGTHS &&
	       gaps_coverage(footprint->gaps, order) >
		       (basis >= BASIS_SEEN ? 0 : COVERAGE_MIN);
	     order++)
		curve[order] = measured(footprint, order);
	if (basis >= BASIS_SEEN ||
	    footprint->context->census.unit != MST_UNIT_ACCESSES)
		return order;
	if (!order)
		curve[order++] = (struct estimate){ 1, 1, 1, "exact" };
	for (; order < NR_LENGTHS && ldexp(1, (int)order) <= longest; order++)
		curve[order] = extend(footprint, curve, order);
	return order;
}

static void add_text(struct table *table, const struct footprint *footprint,
		     const struct estimate *curve, unsigned int count)
{
	double largest = 0;

	table->note = misses_caveat(footprint->misses);
	if (footprint->context->census.filtered)
		table->title =
			"Footprint: the data that so many of the chosen accesses touch in a row, on average";
	for (unsigned int i = 0; i < count; i++)
		largest = fmax(largest, curve[i].value);
	for (unsigned int i = count > 2 * TEXT_ORDER_MIN ? TEXT_ORDER_MIN : 0;
	     i < count; i++) {
		struct estimate bytes =
			estimate_times(curve[i], block_size(footprint));
		bool is_exact = bytes.low == bytes.high;

		table_add_count(table, UINT64_C(1) << i);
		table_add_real(table, bytes.value);
		table_add_real(table, is_exact ? NAN : bytes.low);
		table_add_real(table, is_exact ? NAN : bytes.high);
		table_add_real(table, curve[i].value / largest);
	}
}

static void finish(void *state, struct result *result)
{
	struct table *table = result_add_table(result, &layout);
	struct footprint *footprint = state;
	struct estimate curve[NR_LENGTHS];
	unsigned int count;

	gaps_finish(footprint->gaps);
	misses_finish(footprint->misses);
	count = find_curve(footprint, curve);
	for (unsigned int i = 0; i < count; i++) {
		struct estimate bytes =
			estimate_times(curve[i], block_size(footprint));

		table_add_count(table, UINT64_C(1) << i);
		table_add_fractional(table, &bytes);
	}
	add_text(result_add_table(result, &text_layout), footprint, curve,
		 count);
	shortfall_add(result, footprint->context);
	gaps_free(footprint->gaps);
	misses_free(footprint->misses);
	free(footprint);
}

const struct view footprint_view = {
	.name = "footprint",
	.purpose = "the data touched in windows of each length",
	.needs = NEEDS_DISTANCES | NEEDS_BLOCKS,
	.begin = begin,
	.sample = add_sample,
	.strands = (const struct strand[]){ { "gaps", NULL, add_gaps }, { 0 } },
	.hashed = add_hashed,
	.finish = finish,
};
