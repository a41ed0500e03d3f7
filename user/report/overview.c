// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/overview.h"
#include "util/words.h"

#define LABEL_WIDTH 10
#define UNCLASSIFIED_NOTABLE 0.1

static double number(const struct table *summary, const char *key)
{
	return cell_number(table_get(summary, 0, key));
}

static const char *text(const struct table *summary, const char *key)
{
	const struct mst_cell *cell = table_get(summary, 0, key);

	return cell->type == MST_CELL_TEXT ? cell->text : NULL;
}

static const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

static void print_label(FILE *out, const char *label)
{
	fprintf(out, "%-*s", LABEL_WIDTH, label);
}

static void print_name(FILE *out, const char *name, size_t width)
{
	char *printable = name_as_printable(name);

	name_shorten(printable, width - LABEL_WIDTH);
	fputs(printable, out);
	free(printable);
}

static void print_named(FILE *out, const char *label, const char *name,
			size_t width)
{
	if (!name || !*name)
		return;
	print_label(out, label);
	print_name(out, name, width);
	fputc('\n', out);
}

static void print_recording(FILE *out, const struct table *summary,
			    size_t width)
{
	const char *source = text(summary, "source");

	print_label(out, "Recorded");
	if (!isnan(number(summary, "seconds")))
		fprintf(out, "%s, ",
			words_seconds(number(summary, "seconds")).text);
	fputs("by ", out);
	print_name(out, source ? source : "an unknown source", width);
	if (text(summary, "mode")) {
		fputs(" in ", out);
		print_name(out, text(summary, "mode"), width);
		fputs(" mode", out);
	}
	fputc('\n', out);
	if (number(summary, "complete") == 0) {
		print_label(out, "");
		fputs("the file is cut short: the end of the run is missing\n",
		      out);
	}
}

/* An estimate that is not exact, with no newline. */
static void print_bounds(FILE *out, struct estimate estimate,
			 struct words (*say)(double))
{
	if (!isnan(estimate.value) && estimate.value > estimate.low)
		fprintf(out, "about %s, ", say(estimate.value).text);
	if (isnan(estimate.high))
		fprintf(out, "at least %s", say(estimate.low).text);
	else
		fprintf(out, "between %s and %s", say(estimate.low).text,
			say(estimate.high).text);
	fprintf(out, " (%s)", estimate.method);
}

static void print_accesses(FILE *out, const struct table *summary)
{
	struct estimate accesses = {
		number(summary, "accesses.value"),
		number(summary, "accesses.low"),
		number(summary, "accesses.high"),
		table_get(summary, 0, "accesses.method")->text,
	};

	print_label(out, "Accesses");
	if (strcmp(accesses.method, "exact") == 0)
		fprintf(out, "%s (exact)", words_count(accesses.value).text);
	else if (isnan(accesses.value) && accesses.low > 0)
		fprintf(out, "unknown: at least %s (%s)",
			words_rough(accesses.low).text, accesses.method);
	else
		print_bounds(out, accesses, words_rough);
	if (number(summary, "filtered") != 0 && accesses.low < accesses.high)
		fprintf(out, "\n%*s", LABEL_WIDTH - 1, "");
	fputs(number(summary, "filtered") != 0 ? " pass the filters\n" : "\n",
	      out);
}

static void print_seen(FILE *out, const struct table *summary)
{
	double loads = number(summary, "seen.loads");
	double stores = number(summary, "seen.stores");
	double windows = number(summary, "seen.windows");
	double threads = number(summary, "seen.threads");
	double requested = number(summary, "ratio.requested");
	double actual = number(summary, "ratio.actual");

	print_label(out, "Seen");
	fprintf(out,
		"%s load%s and %s store%s, in %s window%s of %s thread%s\n",
		words_count(loads).text, plural(loads),
		words_count(stores).text, plural(stores),
		words_count(windows).text, plural(windows),
		words_count(threads).text, plural(threads));
	if (number(summary, "seen.implied_loads") > 0) {
		print_label(out, "");
		fprintf(out,
			"which imply %s constant loads that were not traced\n",
			words_count(number(summary, "seen.implied_loads"))
				.text);
	}
	print_label(out, "Ratio");
	if (isnan(actual))
		fputs("unknown", out);
	else if (!actual)
		fputs("none of the accesses seen", out);
	else
		fprintf(out, "%s%s of the accesses seen",
			number(summary, "accesses.low") ==
					number(summary, "accesses.high") ?
				"" :
				"about ",
			words_ratio(actual).text);
	fprintf(out, "; %s requested\n",
		isnan(requested) ? "no ratio" : words_ratio(requested).text);
}

static void print_data(FILE *out, const struct table *summary)
{
	double blocks = number(summary, "seen.blocks");
	struct estimate size = {
		number(summary, "data_size.value"),
		number(summary, "data_size.low"),
		number(summary, "data_size.high"),
		table_get(summary, 0, "data_size.method")->text,
	};

	print_label(out, "Data");
	if (strcmp(size.method, "exact") == 0)
		fprintf(out, "%s, in %s block%s of %s (exact)",
			words_bytes(size.value).text, words_count(blocks).text,
			plural(blocks),
			words_bytes(number(summary, "block")).text);
	else
		print_bounds(out, size, words_bytes);
	fputc('\n', out);
}

static void print_patterns(FILE *out, const struct table *summary)
{
	double unclassified = number(summary, "unclassified");

	if (isnan(number(summary, "classes.constant")))
		return;
	print_label(out, "Patterns");
	fprintf(out, "%s constant, %s strided, %s irregular\n",
		words_percent(number(summary, "classes.constant")).text,
		words_percent(number(summary, "classes.strided")).text,
		words_percent(number(summary, "classes.irregular")).text);
	if (unclassified < UNCLASSIFIED_NOTABLE)
		return;
	print_label(out, "");
	fprintf(out, "without the %s that were seen too seldom to tell\n",
		words_percent(unclassified).text);
}

static void print_levels(FILE *out, const struct table *summary,
			 const struct table *levels)
{
	double unknown = number(summary, "seen.accesses");
	const char *separator = "";

	if (!levels->nr_cells)
		return;
	print_label(out, "Served by");
	for (size_t i = 0; i < levels->nr_cells; i++) {
		double count = cell_number(&levels->cells[i]);

		unknown -= count;
		if (count == 0)
			continue;
		fprintf(out, "%s%s %s", separator,
			levels->layout->columns[i].key,
			words_count(count).text);
		separator = ", ";
	}
	if (unknown > 0)
		fprintf(out, ", unknown %s", words_count(unknown).text);
	fputs(" (samples)\n", out);
}

static void print_latency(FILE *out, const struct table *summary)
{
	double cycles = number(summary, "latency_total");
	double count = number(summary, "seen.latencies");

	if (isnan(cycles))
		return;
	print_label(out, "Latency");
	fprintf(out, "%s cycles in %s sample%s, or %s on average\n",
		words_count(cycles).text, words_count(count).text,
		plural(count), words_count(cycles / count).text);
}

static void print_unseen(FILE *out, const struct table *unseen)
{
	for (size_t i = 0; i < table_nr_rows(unseen); i++) {
		double count = cell_number(table_get(unseen, i, "count"));
		double seconds = cell_number(table_get(unseen, i, "seconds"));

		print_label(out, i ? "" : "Not seen");
		fprintf(out, "%s: %s time%s",
			table_get(unseen, i, "description")->text,
			words_count(count).text, plural(count));
		if (!isnan(seconds))
			fprintf(out, ", for %s", words_seconds(seconds).text);
		fputc('\n', out);
	}
}

static void print_cut(FILE *out, const struct table *cut)
{
	for (size_t i = 0; i < table_nr_rows(cut); i++) {
		double count = cell_number(table_get(cut, i, "count"));

		print_label(out, i ? "" : "Cut");
		fprintf(out, "%s window%s ended early, by %s\n",
			words_count(count).text, plural(count),
			table_get(cut, i, "description")->text);
	}
}

static void print_caveats(FILE *out, const struct table *summary)
{
	double unweighted = number(summary, "seen.unweighted_windows");
	double records = number(summary, "lost.records");
	double windows = number(summary, "lost.windows");

	if (records > 0 || windows > 0) {
		print_label(out, "Lost");
		fprintf(out, "%s record%s and %s window%s\n",
			words_count(records).text, plural(records),
			words_count(windows).text, plural(windows));
	}
	if (unweighted > 0) {
		print_label(out, "Left out");
		fprintf(out, "of the shares: %s window%s in another unit\n",
			words_count(unweighted).text, plural(unweighted));
	}
}

static void print_summary(FILE *out, const struct result *result, size_t width)
{
	const struct table *summary = result_find(result, "");

	print_named(out, "Program", text(summary, "command"), width);
	print_named(out, "Guard", text(summary, "guard"), width);
	print_recording(out, summary, width);
	print_accesses(out, summary);
	print_seen(out, summary);
	print_data(out, summary);
	print_patterns(out, summary);
	print_levels(out, summary, result_find(result, "levels"));
	print_latency(out, summary);
	print_unseen(out, result_find(result, "unseen"));
	print_cut(out, result_find(result, "cut_windows"));
	print_caveats(out, summary);
}

bool print_overview(FILE *out, const struct result *result, size_t width)
{
	bool has_summary = result_find(result, "");

	print_named(out, "Notice", result->notice, SIZE_MAX);
	if (has_summary)
		print_summary(out, result, width);
	if (result->share_of) {
		print_label(out, "Shares");
		fprintf(out, "are of %s here, not of accesses\n",
			result->share_of);
	}
	if (result->idle_share > 0) {
		print_label(out, result->share_of ? "" : "Shares");
		fprintf(out, "%s of the time was in windows with no access\n",
			words_percent(result->idle_share).text);
	}
	return has_summary || result->notice || result->share_of ||
	       result->idle_share > 0;
}
