// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/predict/shortfall.h"
#include "util/clock.h"

#define WINDOWS_MIN 30
/* Advice aims higher, so that following it is sure to help. */
#define WINDOWS_ADVISED 60

static const struct column columns[] = {
	{ "windows", "effective windows", STYLE_NUMBER },
	{ "windows_needed", "needed", STYLE_NUMBER },
	{ "ratio", NULL, STYLE_SHARE },
	{ NULL, "record with --ratio", STYLE_TEXT },
	{ "times_longer", NULL, STYLE_NUMBER },
	{ "seconds", NULL, STYLE_NUMBER },
	{ NULL, "or for", STYLE_TEXT },
};

static const struct layout layout = {
	.key = "shortfall",
	.title = "Too few windows: what is predicted from them has only bounds",
	.shape = SHAPE_RECORD,
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(columns),
};

static const struct layout no_layout = {
	.key = "shortfall",
	.shape = SHAPE_NULL,
	.audience = FOR_JSON,
};

/* As many equal windows would leave as much to chance. */
static double effective_windows(const struct census *census)
{
	return census->kept.weight * census->kept.weight / census->kept.squares;
}

bool has_too_few_windows(const struct census *census)
{
	return census->kept.squares > 0 &&
	       effective_windows(census) < WINDOWS_MIN;
}

void shortfall_add(struct result *result, const struct context *context)
{
	const struct census *census = &context->census;
	uint64_t start_ns = mst_get_info(context->trace)->start_ns;
	double factor = ceil(WINDOWS_ADVISED / effective_windows(census));
	double period = fmax(floor(1 / (census_ratio(census) * factor)), 1);
	double seconds = NAN;
	struct table *table;

	if (result_find(result, layout.key))
		return;
	if (census->unit != MST_UNIT_ACCESSES || !has_too_few_windows(census)) {
		result_add_table(result, &no_layout);
		return;
	}
	if (census->last_ns > start_ns)
		seconds = factor * (double)(census->last_ns - start_ns) /
			  NS_PER_S;
	table = result_add_table(result, &layout);
	table_add_real(table, floor(fmin(effective_windows(census),
					 (double)census->nr_windows)));
	table_add_count(table, WINDOWS_MIN);
	table_add_real(table, 1 / period);
	table_add_format(table, "1/%.0f", period);
	table_add_real(table, factor);
	table_add_real(table, seconds);
	if (isnan(seconds))
		table_add_format(table, "%.0f times as long", factor);
	else
		table_add_format(table, "%.0f times as long (%.*f s)", factor,
				 seconds < 10 ? 2 : 0, seconds);
}
