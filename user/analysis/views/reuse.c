// SPDX-License-Identifier: GPL-2.0
/* The histogram of reuse distances, for a private cache for each thread. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "util/alloc.h"

/* One bin for each short distance, then one for each power of two. */
#define SHORT_BITS 6
#define NR_SHORT (1 << SHORT_BITS)
#define BIN_COLD (NR_SHORT + 32 - SHORT_BITS)
#define NR_BINS (BIN_COLD + 1)

struct bin {
	uint64_t count;
	double weight;
};

struct reuse {
	const struct context *context;
	struct bin bins[NR_BINS];
};

static const struct column cold_columns[] = {
	{ "cold", NULL, STYLE_NUMBER },
	{ "cold_weight", NULL, STYLE_NUMBER },
};

static const struct layout cold_layout = {
	.key = "reuse",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(cold_columns),
};

static const struct column bin_columns[] = {
	{ "from", NULL, STYLE_NUMBER },
	{ "to", NULL, STYLE_NUMBER },
	{ "count", NULL, STYLE_NUMBER },
	{ "weight", NULL, STYLE_NUMBER },
};

static const struct layout json_layout = {
	.key = "reuse.histogram",
	.audience = FOR_JSON,
	COLUMNS(bin_columns),
};

/* With one more row, which has no distances, for the cold accesses. */
static const struct layout csv_layout = {
	.key = "reuse",
	.audience = FOR_CSV,
	COLUMNS(bin_columns),
};

static const struct column text_columns[] = {
	{ NULL, "distance", STYLE_TEXT },
	{ NULL, "hits in a cache of", STYLE_BYTES },
	{ NULL, "seen", STYLE_NUMBER },
	{ NULL, "share", STYLE_SHARE },
	{ NULL, "", STYLE_BAR },
};

static const struct layout text_layout = {
	.key = "reuse",
	.title =
		"Reuse distance: other blocks touched before a block is used again",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static inline unsigned int bin_of(uint32_t distance)
{
	if (distance < NR_SHORT)
		return distance;
	return NR_SHORT - SHORT_BITS + 31 - __builtin_clz(distance) +
	       (distance == DISTANCE_COLD);
}

static uint64_t first_of(unsigned int bin)
{
	return bin < NR_SHORT ? bin :
				UINT64_C(1) << (bin - NR_SHORT + SHORT_BITS);
}

static void *begin(const struct context *context)
{
	struct reuse *reuse = xcalloc(1, sizeof(*reuse));

	reuse->context = context;
	return reuse;
}

static void add_count(struct bin *bin, uint32_t count, double weight)
{
	bin->count += count;
	bin->weight += count * weight;
}

static void add_window(struct reuse *reuse, const struct sample *sample)
{
	uint32_t counts[NR_BINS] = { 0 };

	for (uint32_t i = 0; i < sample->count; i++)
		counts[bin_of(sample->distance[i])]++;
	for (int i = 0; i < NR_BINS; i++)
		add_count(&reuse->bins[i], counts[i], sample->weight);
}

static void add_sample(void *state, const struct sample *sample)
{
	struct reuse *reuse = state;

	if (sample->count == 1)
		add_count(&reuse->bins[bin_of(*sample->distance)], 1,
			  sample->weight);
	else
		add_window(reuse, sample);
}

/* One past the last bin of distances that is not empty. */
static unsigned int bins_used(const struct reuse *reuse)
{
	unsigned int end = BIN_COLD;

	while (end && !reuse->bins[end - 1].count)
		end--;
	return end;
}

static void add_amounts(struct table *table, const struct reuse *reuse,
			const struct bin *bin)
{
	bool is_time = reuse->context->census.unit == MST_UNIT_NANOSECONDS;

	table_add_count(table, bin->count);
	table_add_real(table, is_time ? NAN : bin->weight);
}

static void add_bins(struct table *table, const struct reuse *reuse)
{
	for (unsigned int i = 0; i < NR_SHORT || i < bins_used(reuse); i++) {
		table_add_count(table, first_of(i));
		table_add_count(table, first_of(i + 1) - 1);
		add_amounts(table, reuse, &reuse->bins[i]);
	}
}

static void add_share(struct table *table, const struct reuse *reuse,
		      const struct bin *bin)
{
	double whole = 0, share;

	for (int i = 0; i < NR_BINS; i++)
		whole += reuse->bins[i].weight;
	share = bin->weight / whole;
	table_add_count(table, bin->count);
	table_add_real(table, share);
	table_add_real(table, share);
}

/* Bins joined into rows that each span a factor of two, or of eight. */
static void add_rows_for_people(struct table *table, const struct reuse *reuse)
{
	const struct analysis_options *options = reuse->context->options;
	uint64_t factor = options->brief ? 8 : 2;
	uint64_t limit = options->brief ? factor : 1;

	for (unsigned int i = 0; i < bins_used(reuse); limit *= factor) {
		uint64_t from = first_of(i);
		struct bin sum = { 0 };

		for (; i < BIN_COLD && first_of(i) < limit; i++) {
			sum.count += reuse->bins[i].count;
			sum.weight += reuse->bins[i].weight;
		}
		if (from == limit - 1)
			table_add_format(table, "%" PRIu64, from);
		else
			table_add_format(table, "%" PRIu64 "-%" PRIu64, from,
					 limit - 1);
		table_add_real(table,
			       ldexp((double)limit, (int)options->block_shift));
		add_share(table, reuse, &sum);
	}
	if (!reuse->bins[BIN_COLD].count)
		return;
	table_add_text(table, "first use");
	table_add_null(table);
	add_share(table, reuse, &reuse->bins[BIN_COLD]);
}

static void fill_for_people(struct table *table, const struct reuse *reuse)
{
	const struct census *census = &reuse->context->census;
	bool saw_all = census_saw_all(census);

	if (!census->kept.seen)
		return;
	if (census_has_only_points(census)) {
		table->note =
			"Single samples cannot show reuse; record with --source burst or pt for that.";
		return;
	}
	add_rows_for_people(table, reuse);
	if (!saw_all || census->nr_stretches > census->nr_threads)
		table->note =
			"A reuse that spans a gap between windows shows as a first use.";
}

static void finish(void *state, struct result *result)
{
	struct reuse *reuse = state;
	const struct bin *cold = &reuse->bins[BIN_COLD];
	struct table *table;

	add_amounts(result_add_table(result, &cold_layout), reuse, cold);
	add_bins(result_add_table(result, &json_layout), reuse);

	table = result_add_table(result, &csv_layout);
	add_bins(table, reuse);
	table_add_null(table);
	table_add_null(table);
	add_amounts(table, reuse, cold);

	table = result_add_table(result, &text_layout);
	fill_for_people(table, reuse);

	free(reuse);
}

static void sum(void *state, struct digest *digest)
{
	const struct bin *bins = ((struct reuse *)state)->bins;

	for (uint32_t i = 0; i < NR_BINS; i++)
		if (bins[i].count)
			digest_add(digest, SHEET_REUSE,
				   &(struct reuse_row){ i, bins[i].count,
							bins[i].weight });
	free(state);
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	struct reuse *reuse = begin(context);
	size_t count;
	const struct reuse_row *row = digest_rows(digest, SHEET_REUSE, &count);

	for (; count; count--, row++)
		if (row->bin < NR_BINS)
			reuse->bins[row->bin] =
				(struct bin){ row->count, row->weight };
	finish(reuse, result);
}

const struct view reuse_view = {
	.name = "reuse",
	.purpose = "the histogram of reuse distances",
	.needs = NEEDS_DISTANCES,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
	.sum = sum,
	.show = show,
};
