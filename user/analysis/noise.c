// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "analysis/noise.h"
#include "analysis/places.h"
#include "analysis/predict/ranges.h"
#include "util/alloc.h"

/*
 * All draws share one model, so they cannot show how it shifts from recording
 * to recording. That matters where the curve is steep: the change in misses
 * over this factor in size, to each side, is taken for so many errors.
 */
#define SHIFT_FACTOR 1.1
#define SHIFT_ERRORS 4
/* It shifts more, by up to this factor, as the draws spread beyond this share. */
#define UNREST_MAX 3.5
#define CALM_SPREAD 0.006

/* The keys that `function_misses` has too mean the same. */
static const struct column columns[] = {
	{ "name", NULL, STYLE_TEXT },
	{ "bytes", NULL, STYLE_BYTES },
	ESTIMATE_COLUMNS("miss_ratio", NULL, STYLE_SHARE),
	{ "miss_ratio.noise", NULL, STYLE_SHARE },
	ESTIMATE_COLUMNS("misses", NULL, STYLE_NUMBER),
	{ "misses.noise", NULL, STYLE_NUMBER },
};

enum level {
	RUN,
	FUNCTIONS,
	OBJECTS,
	NR_LEVELS
};

static const struct layout layouts[NR_LEVELS] = {
	{ .key = NOISE_OF_RUN, COLUMNS(columns) },
	{ .key = NOISE_OF_FUNCTIONS, COLUMNS(columns) },
	{ .key = NOISE_OF_OBJECTS, COLUMNS(columns) },
};

struct listing {
	const struct context *context;
	const struct misses *misses;
	enum level level;
	struct miss_grouping grouping;
	struct function_ids functions;
};

static uint32_t group_of(const void *argument, uint32_t site, uint32_t object)
{
	const struct listing *listing = argument;

	if (listing->level == FUNCTIONS)
		return listing->functions.of_site[site];
	return listing->level == OBJECTS ? object : 0;
}

static void add_name(struct table *table, const struct listing *listing,
		     uint32_t group)
{
	const struct context *context = listing->context;
	struct rank rank;

	if (listing->level == FUNCTIONS) {
		rank = rank_of_site(context, listing->functions.a_site[group]);
		rank_add_function(table, &rank);
	} else if (listing->level == OBJECTS) {
		table_add_text(table,
			       objects_get(context->objects, group)->name);
	} else {
		table_add_text(table, "");
	}
}

static struct miss_figures *ask(const struct listing *listing, double bytes)
{
	struct cache cache = { bytes, 0 };
	struct miss_figures *figures =
		misses_by_group(listing->misses, &listing->grouping, cache);
	struct estimate accesses = census_accesses(&listing->context->census);

	/* The whole run's ratio also heeds the data size. */
	if (listing->level == RUN) {
		figures->ratio = misses_ratio(listing->misses, cache);
		figures->count = (struct estimate){
			figures->ratio.value * accesses.value,
			figures->ratio.low * accesses.low,
			figures->ratio.high * accesses.high,
			figures->ratio.method,
		};
	}
	return figures;
}

/* Below the smallest cache there is no figure, so one side must do. */
static double with_shift(double error, double smaller, double value,
			 double larger)
{
	double shift =
		(fmax(smaller, value) - fmin(larger, value)) / SHIFT_ERRORS;
	double unrest = fmin(fmax(error / value / CALM_SPREAD, 1), UNREST_MAX);

	return hypot(error, unrest * shift);
}

static void add_cache(struct table *table, const struct listing *listing,
		      double bytes)
{
	double factor =
		misses_basis(listing->misses) < BASIS_SEEN ? SHIFT_FACTOR : 1;
	struct miss_figures *smaller = ask(listing, bytes / factor);
	struct miss_figures *larger = ask(listing, bytes * factor);
	struct miss_figures *all = ask(listing, bytes);

	for (uint32_t i = 0; i < listing->grouping.nr_groups; i++) {
		const struct miss_figures *own = &all[i];

		add_name(table, listing, i);
		table_add_real(table, bytes);
		table_add_fractional(table, &own->ratio);
		table_add_real(table, with_shift(own->ratio_error,
						 smaller[i].ratio.value,
						 own->ratio.value,
						 larger[i].ratio.value));
		table_add_fractional(table, &own->count);
		table_add_real(table, with_shift(own->count_error,
						 smaller[i].count.value,
						 own->count.value,
						 larger[i].count.value));
	}
	free(smaller);
	free(larger);
	free(all);
}

void noise_add(struct result *result, const struct context *context,
	       const struct misses *misses)
{
	const double *caches = context->options->noise_caches;
	struct listing listing = { .context = context, .misses = misses };
	uint32_t counts[NR_LEVELS] = { [RUN] = 1 };

	if (!caches)
		return;
	listing.functions = function_ids_of(context);
	counts[FUNCTIONS] = listing.functions.count;
	counts[OBJECTS] = objects_count(context->objects);
	for (listing.level = RUN; listing.level < NR_LEVELS; listing.level++) {
		struct table *table =
			result_add_table(result, &layouts[listing.level]);

		listing.grouping =
			(struct miss_grouping){ counts[listing.level], group_of,
						&listing };
		for (const double *bytes = caches; *bytes > 0; bytes++)
			add_cache(table, &listing, *bytes);
	}
	function_ids_free(&listing.functions);
}
