// SPDX-License-Identifier: GPL-2.0
/* The miss ratio for each cache size, and who misses in the machine's own. */
#include <math.h>
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/noise.h"
#include "analysis/predict/culprits.h"
#include "analysis/predict/ranges.h"
#include "analysis/predict/shortfall.h"
#include "util/alloc.h"

#define SMALLEST_SHIFT 12
#define LARGEST_SHIFT_MIN 26
#define ROWS_MAX 80
/* Every rank's curve is summed this far, since another's data may be larger. */
#define SUMMED_BYTES_MAX 0x1p47

struct mrc {
	const struct context *context;
	struct misses *misses;
};

struct row {
	double bytes;
	const struct mark *mark; /* or NULL for a power of two */
	struct estimate ratio;
};

struct curve {
	struct row rows[ROWS_MAX];
	size_t count;
	enum misses_basis basis;
	const char *caveat;
};

static const struct column columns[] = {
	{ "name", NULL, STYLE_TEXT },	{ "bytes", NULL, STYLE_BYTES },
	{ "value", NULL, STYLE_SHARE }, { "low", NULL, STYLE_SHARE },
	{ "high", NULL, STYLE_SHARE },	{ "method", NULL, STYLE_TEXT },
};

static const struct layout curve_layout = {
	.key = "miss_ratio",
	.audience = FOR_CSV | FOR_JSON,
	.columns = columns + 1,
	.nr_columns = ARRAY_SIZE(columns) - 1,
};

static const struct layout marks_layout = {
	.key = "caches",
	.audience = FOR_JSON,
	COLUMNS(columns),
};

static const struct column text_columns[] = {
	{ NULL, "cache", STYLE_BYTES },	 { NULL, "here", STYLE_TEXT },
	{ NULL, "misses", STYLE_SHARE }, { NULL, "range", STYLE_TEXT },
	{ NULL, "", STYLE_BAR },
};

static const struct layout text_layout = {
	.key = "miss_ratio",
	.title =
		"Miss ratio of a fully associative LRU cache for each thread, first uses included",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static void *begin(const struct context *context)
{
	struct mrc *mrc = xcalloc(1, sizeof(*mrc));

	mrc->context = context;
	mrc->misses = misses_new(context, MISSES_IN_CONTEXT);
	return mrc;
}

static void add_sample(void *state, const struct sample *sample)
{
	misses_add(((struct mrc *)state)->misses, sample);
}

static void add_event(void *state, const struct mst_event *event,
		      uint32_t space)
{
	misses_add_event(((struct mrc *)state)->misses, event, space);
}

static void add_hashed(void *state, const struct mst_hashed *hashed,
		       const struct sample *sample)
{
	misses_add_hashed(((struct mrc *)state)->misses, hashed, sample);
}

static int by_size(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->bytes != right->bytes)
		return left->bytes < right->bytes ? -1 : 1;
	return !!left->mark - !!right->mark;
}

/* A larger cache never misses more, though two methods meet on the curve. */
static void make_falling(struct curve *curve)
{
	for (size_t i = 1; i < curve->count; i++) {
		const struct estimate *before = &curve->rows[i - 1].ratio;
		struct estimate *ratio = &curve->rows[i].ratio;

		if (ratio->value > before->value)
			ratio->value = before->value;
		if (ratio->high > before->high)
			ratio->high = before->high;
		if (ratio->low > ratio->value)
			ratio->low = ratio->value;
	}
}

static void add_row(struct curve *curve, const struct mrc *mrc,
		    struct cache cache, const struct mark *mark)
{
	curve->rows[curve->count++] =
		(struct row){ cache.bytes, mark,
			      misses_ratio(mrc->misses, cache) };
}

/* Up to a cache that holds everything. */
static void add_powers(struct curve *curve, const struct mrc *mrc)
{
	struct estimate size = misses_data_size(mrc->misses);
	double largest =
		fmax(fmax(size.value, size.low), 1 << LARGEST_SHIFT_MIN);
	int shift = (int)mrc->context->options->block_shift;

	shift = shift > SMALLEST_SHIFT ? shift : SMALLEST_SHIFT;
	do
		add_row(curve, mrc, (struct cache){ ldexp(1, shift), 0 }, NULL);
	while (ldexp(1, shift) < largest && ++shift < 64);
}

static void add_lists(struct result *result, const struct curve *curve)
{
	struct table *powers = result_add_table(result, &curve_layout);
	struct table *marks = result_add_table(result, &marks_layout);

	for (const struct row *row = curve->rows;
	     row < curve->rows + curve->count; row++) {
		struct estimate ratio = row->ratio;

		if (row->mark)
			table_add_text(marks, row->mark->name);
		/* Huge pages that are partly used hold less than their reach. */
		if (row->mark && row->mark->is_reach_only)
			ratio = (struct estimate){ NAN, ratio.low, NAN,
						   "lower bound" };
		table_add_real(row->mark ? marks : powers, row->bytes);
		table_add_fractional(row->mark ? marks : powers, &ratio);
	}
}

/* People need neither a size twice nor the flat end of the curve. */
static bool is_worth_showing(const struct curve *curve, size_t i)
{
	const struct row *row = &curve->rows[i];
	const struct estimate *last = &curve->rows[curve->count - 1].ratio;

	if (row->mark)
		return !isnan(row->ratio.value) || !isnan(row->ratio.high);
	if (i + 1 < curve->count && row[1].bytes == row->bytes)
		return false;
	return !i || !(row[-1].ratio.value == last->value) ||
	       row[-1].ratio.high > last->high;
}

static void add_text(struct result *result, const struct context *context,
		     const struct curve *curve)
{
	struct table *table = result_add_table(result, &text_layout);
	enum misses_basis basis = curve->basis;
	double highest = 0;

	table->note = curve->caveat;
	if (context->census.filtered)
		table->title =
			"Miss ratio of the chosen accesses, in an LRU cache that holds their thread's others too";
	if (basis == BASIS_POINTS)
		table->title =
			context->census.unit == MST_UNIT_ACCESSES ?
				"Miss ratio of the machine's caches, from the levels that served the samples" :
				"Misses among the sampled events, which are not all accesses, by the levels that served them";
	for (size_t i = 0; basis != BASIS_NONE && i < curve->count; i++) {
		const struct row *row = &curve->rows[i];

		if ((basis == BASIS_POINTS && !row->mark) ||
		    !is_worth_showing(curve, i))
			continue;
		highest = fmax(highest, row->ratio.value);
		table_add_real(table, row->bytes);
		table_add_text(table, row->mark ? row->mark->name : NULL);
		table_add_real(table, row->ratio.value);
		table_add_share_range(table, &row->ratio);
		table_add_real(table, row->ratio.value / highest);
	}
}

static void put_in_order(struct curve *curve)
{
	if (curve->basis == BASIS_POINTS)
		return;
	qsort(curve->rows, curve->count, sizeof(*curve->rows), by_size);
	make_falling(curve);
}

/* Also sets the @marks that it points to. */
static struct curve curve_of(const struct mrc *mrc, struct marks *marks)
{
	struct curve curve = { 0 };

	misses_finish(mrc->misses);
	curve.basis = misses_basis(mrc->misses);
	curve.caveat = misses_caveat(mrc->misses);
	*marks = curve.basis == BASIS_POINTS ? marks_of_levels(mrc->context) :
					       marks_of(mrc->context);
	add_powers(&curve, mrc);
	for (size_t i = 0; i < marks->count; i++)
		add_row(&curve, mrc, marks->all[i].cache, &marks->all[i]);
	put_in_order(&curve);
	return curve;
}

static void finish(void *state, struct result *result)
{
	struct mrc *mrc = state;
	struct marks marks;
	struct curve curve = curve_of(mrc, &marks);

	add_lists(result, &curve);
	add_text(result, mrc->context, &curve);
	culprits_add(result, mrc->context, mrc->misses, &marks);
	noise_add(result, mrc->context, mrc->misses);
	shortfall_add(result, mrc->context);
	misses_free(mrc->misses);
	free(mrc);
}

static void sum_curve(struct digest *digest, const struct curve *curve,
		      double weight)
{
	struct curve_row largest = { 0 };

	for (const struct row *row = curve->rows;
	     row < curve->rows + curve->count; row++) {
		const struct curve_row summed = {
			.mark = row->mark ? *row->mark :
					    (struct mark){ .cache.bytes =
								   row->bytes },
			.is_needed = true,
			.basis = curve->basis,
			.has_caveat = curve->caveat,
			.weight = weight,
			.missed = estimate_times(row->ratio, weight),
		};

		digest_add(digest, SHEET_CURVE, &summed);
		if (!row->mark)
			largest = summed;
	}
	largest.is_needed = false;
	while (largest.weight > 0 &&
	       largest.mark.cache.bytes < SUMMED_BYTES_MAX) {
		largest.mark.cache.bytes *= 2;
		digest_add(digest, SHEET_CURVE, &largest);
	}
}

static void sum(void *state, struct digest *digest)
{
	struct mrc *mrc = state;
	struct marks marks;
	struct curve curve = curve_of(mrc, &marks);

	if (mrc->context->census.kept.weight > 0) {
		sum_curve(digest, &curve, mrc->context->census.kept.weight);
		culprits_sum(digest, mrc->context, mrc->misses, &marks);
	}
	misses_free(mrc->misses);
	free(mrc);
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	struct curve curve = { .basis = BASIS_EXACT };
	struct mark marks[ROWS_MAX];
	size_t count, nr_marks = 0;
	const struct curve_row *row = digest_rows(digest, SHEET_CURVE, &count);

	for (; count && curve.count < ROWS_MAX; count--, row++) {
		if (!row->is_needed)
			continue;
		curve.rows[curve.count++] = (struct row){
			row->mark.cache.bytes,
			row->mark.name ? &row->mark : NULL,
			estimate_times(row->missed, 1 / row->weight),
		};
		if (row->mark.name)
			marks[nr_marks++] = row->mark;
		if (row->basis < curve.basis)
			curve.basis = row->basis;
		if (row->has_caveat)
			curve.caveat =
				"Not every access was seen. A report on one rank's trace says what its figures rest on.";
	}
	put_in_order(&curve);
	add_lists(result, &curve);
	add_text(result, context, &curve);
	culprits_show(result, context, digest, marks, nr_marks);
	shortfall_add(result, context);
}

const struct view mrc_view = {
	.name = "mrc",
	.purpose = "the miss ratio for each cache size, and who misses",
	.needs = MISSES_NEEDS | NEEDS_OBJECTS,
	.begin = begin,
	.sample = add_sample,
	.event = add_event,
	.hashed = add_hashed,
	.finish = finish,
	.sum = sum,
	.show = show,
};
