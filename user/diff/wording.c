// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "diff/wording.h"
#include "util/alloc.h"

/* From this growth on, a factor reads better than a percentage. */
#define FACTOR_MIN 2
/* A smaller change would be rounded to a zero with a sign. */
#define SHARE_MIN 0.0005

const char *const measure_names[NR_MEASURES] = {
	"accesses", "share", "data_size", "misses", "miss_ratio",
};
const char *const kind_names[NR_SUBJECT_KINDS] = { "run", "function",
						   "object" };
const char *const verdict_names[] = { "unknown", "noise", "more", "less" };
const char *const ruling_names[] = { "passed", "unsure", "unknown", "met" };

struct words words_cache(struct cache cache)
{
	return cache.level ? words_format("L%u", cache.level) :
			     words_bytes(cache.bytes);
}

struct words words_quantity(const struct comparison *comparison,
			    struct quantity quantity)
{
	static const char *const names[NR_MEASURES] = {
		"accesses", "share", "data size", "misses", "miss ratio",
	};

	if (quantity.measure < MEASURE_MISSES)
		return words_format("%s", names[quantity.measure]);
	return words_format(
		"%s, %s", names[quantity.measure],
		words_cache(comparison->caches.all[quantity.cache]).text);
}

static struct words short_count(double count)
{
	static const char *const units[] = { "", "k", "M", "G", "T", "P" };
	size_t unit = 0;

	for (; count >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	return words_format("%.3g%s", unit ? count : round(count), units[unit]);
}

struct words words_figure(const struct estimate *figure, enum measure measure)
{
	const char *sign = figure->low == figure->high ? "" : "~";

	if (isnan(figure->value))
		return words_format("?");
	if (measure == MEASURE_DATA_SIZE)
		return words_format("%s%s", sign,
				    words_bytes(figure->value).text);
	if (measure == MEASURE_SHARE || measure == MEASURE_MISS_RATIO)
		return words_format("%s%.3g%%", sign, 100 * figure->value);
	return words_format("%s%s", sign, short_count(figure->value).text);
}

static struct words relative_change(const struct change *change)
{
	double share = change->difference / change->in[A].value;

	if (change->difference == 0)
		return words_format("0%%");
	if (fabs(share) < SHARE_MIN)
		return words_percent(fabs(share));
	if (isinf(share))
		return words_format("new");
	if (share >= FACTOR_MIN)
		return words_format("x%.*f", share < 9, 1 + share);
	return words_format("%+.*f%%", fabs(share) < 0.1 || share < -0.99,
			    100 * share);
}

struct words words_change(const struct change *change)
{
	if (change->verdict == VERDICT_UNKNOWN)
		return words_format("?");
	return words_format(is_real(change) ? "%s" : "(%s)",
			    relative_change(change).text);
}

struct words words_noise(const struct change *change)
{
	double share = change->noise / change->in[A].value;

	if (!isfinite(share))
		return words_format("%s", "");
	if (share >= FACTOR_MIN)
		return words_format("x%.0f", 1 + share);
	return words_format("%.*f%%", share < 0.1, 100 * share);
}

char *describe_rule(const struct rule *rule)
{
	static const char *const outcomes[] = {
		[RULING_PASSED] = "is not met",
		[RULING_UNSURE] = "may or may not be met",
		[RULING_UNKNOWN] = "cannot be judged",
		[RULING_MET] = "is met",
	};
	const struct change *change = &rule->change;
	enum measure measure = rule->quantity.measure;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	fprintf(out, "'%s' %s", rule->text, outcomes[rule->ruling]);
	if (rule->ruling != RULING_UNKNOWN)
		fprintf(out, ": %s to %s, %s",
			words_figure(&change->in[A], measure).text,
			words_figure(&change->in[B], measure).text,
			relative_change(change).text);
	if (*words_noise(change).text)
		fprintf(out, " with noise of %s", words_noise(change).text);
	if (rule->reason)
		fprintf(out, ": %s", rule->reason);
	if (fclose(out))
		out_of_memory();
	return text;
}
