// SPDX-License-Identifier: GPL-2.0
/* The patterns that were found, as text. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "patterns/output/names.h"
#include "util/alloc.h"
#include "util/words.h"

#define BAR "##############################"
#define DROPPED_SHOWN 3 /* for each reason */
/* The last bins of reuse within 32 KiB and within 1 MiB of lines. */
#define BIN_32K 9
#define BIN_1M 14

#define count_of(number) words_count((double)(number)).text
#define percent(share) words_percent(share).text

static const char *const fold_notes[] = {
	[FOLD_THREADS] = "Each thread repeats a part of the list.",
	[FOLD_WINDOWS] =
		"Every window repeats these steps; what lay between windows is not known.",
};

static const char *const link_notes[] = {
	[LINK_ADDRESSES] =
		"Inferred, as the trace has no code: each index always leads to the same address.",
	[LINK_UNKNOWN] =
		"Cannot tell whether the gather before it feeds it: that needs a trace from burst.",
	[LINK_UNFIT] =
		"A gather feeds it, in a way that no kernel can replay, so the two stay apart.",
	[LINK_IN_PLACE] =
		"It updates in place what a gather loaded. GS has two arrays, so the two stay apart.",
	[LINK_CHASE] =
		"It is part of a pointer chase, whose loads wait for each other. A replay's do not.",
};

static void print_note(FILE *out, const char *note)
{
	if (note)
		fprintf(out, "   %s\n", note);
}

static void print_share(FILE *out, struct estimate share, const char *whole)
{
	fprintf(out, "%s", percent(share.value));
	if (share.high - share.low >= 0.001)
		fprintf(out, " (%s to %s)", percent(share.low),
			percent(share.high));
	fprintf(out, " of %s", whole);
}

/* The first bin of each row on the positive side: 0, 1, 2, 16, 512, 16k, 1M. */
static const int row_starts[] = { 0, 1, 2, 5, 10, 15, 21, STEP_SIDE_BINS + 1 };

static void print_step_row(FILE *out, const struct steps *steps, int row)
{
	int near = row_starts[abs(row)], far = row_starts[abs(row) + 1] - 1;
	int first = STEP_SIDE_BINS + (row < 0 ? -far : near);
	int last = STEP_SIDE_BINS + (row < 0 ? -near : far);
	int64_t from = step_bin_from(first), to = step_bin_to(last);
	double share = steps_share(steps, first, last);
	int width = (int)lround(share * strlen(BAR));
	char range[64];

	if (!(share > 0))
		return;
	if (from == to)
		snprintf(range, sizeof(range), "%" PRId64, from);
	else if (from == INT64_MIN)
		snprintf(range, sizeof(range), "%" PRId64 " or less", to);
	else if (to == INT64_MAX)
		snprintf(range, sizeof(range), "%" PRId64 " or more", from);
	else
		snprintf(range, sizeof(range), "%" PRId64 " to %" PRId64, from,
			 to);
	fprintf(out, "   %20s  %6s%s%.*s\n", range, percent(share),
		width ? "  " : "", width, BAR);
}

static void print_steps(FILE *out, const struct steps *steps)
{
	int nr_rows = ARRAY_SIZE(row_starts) - 1;
	uint64_t median = steps_median(steps);

	/* Far steps are not told apart, and the median is known only to its bin. */
	fprintf(out,
		"   Steps, in elements: %s%s distinct, %s beyond %" PRIu32
		", median size %s",
		count_of(steps->distinct), steps->far ? " or more" : "",
		percent((double)steps->far / (double)steps_total(steps)),
		steps->bound, count_of(median));
	if (median > 1)
		fprintf(out, " to %s", count_of(2 * median - 1));
	fputc('\n', out);
	for (int row = 1 - nr_rows; row < nr_rows; row++)
		print_step_row(out, steps, row);
}

static void print_locality(FILE *out, const char *name,
			   const struct locality *of)
{
	fprintf(out, "     %-9s %10s %9s %10s %10s %8s %8s %8s%s\n", name,
		words_bytes(of->lines * LINE_BYTES).text,
		percent(locality_line_use(of)),
		percent(of->lines / of->accesses),
		percent(locality_share(of, 0, 0)),
		percent(locality_share(of, 1, BIN_32K)),
		percent(locality_share(of, BIN_32K + 1, BIN_1M)),
		percent(locality_share(of, BIN_1M + 1, REUSE_BINS - 1)),
		of->is_estimate ? "  estimated" : "");
}

static void print_fidelity(FILE *out, const struct pattern_part *part)
{
	fprintf(out, "   %-11s %10s %9s %10s %10s %8s %8s %8s\n", "Fidelity",
		"lines", "line use", "first use", "same line", "<32 KiB",
		"<1 MiB", "further");
	if (part->original.accesses > 0)
		print_locality(out, "original", &part->original);
	else
		fputs("     original  not known, as its accesses were cut early; raise --memory\n",
		      out);
	if (part->replay.accesses > 0)
		print_locality(out, "replay", &part->replay);
	if (!(part->replay.accesses > 0) ||
	    1U << part->candidate->shift != SPATTER_ELEMENT)
		print_locality(out, "Spatter", &part->spatter);
	if (part->nr_threads > 1 && part->original.accesses > 0)
		print_note(
			out,
			"The original counts a line once for each thread that touches it; a replay is one thread here.");
}

static void print_part(FILE *out, const struct pattern *pattern, size_t number,
		       const struct pattern_style *style)
{
	const struct pattern_part *part = &pattern->parts[number];
	const struct candidate *candidate = part->candidate;
	char *name = candidate_name(candidate, style);

	if (pattern->nr_parts > 1)
		fprintf(out, "  Its %s%s%s\n", role_name(pattern, number),
			name ? ": " : "", name ?: "");
	free(name);
	fprintf(out, "   %s seen; elements of %u bytes%s, over %s",
		count_of(candidate->seen), 1U << candidate->shift,
		candidate->site->size ? "" : " (assumed)",
		words_bytes(ldexp((double)part->span, (int)candidate->shift))
			.text);
	if (pattern->count > 1)
		fprintf(out, "; delta %s", count_of(part->delta));
	if (part->nr_holes)
		fprintf(out, "; holes closed: %zu", part->nr_holes);
	fputc('\n', out);
	print_steps(out, &candidate->steps);
	print_fidelity(out, part);
}

static void print_pattern(FILE *out, const struct patterns *found,
			  size_t number, const struct pattern_style *style)
{
	const struct pattern *pattern = &found->all[number];
	char *name = candidate_name(pattern->parts->candidate, style);

	fprintf(out, "\n%zu. %s%s%s\n   ", number + 1,
		kernel_name(pattern->kernel), name ? ": " : "", name ?: "");
	free(name);
	print_share(out, pattern_share(pattern), found->share_of);
	fprintf(out, "; a list of %s", count_of(pattern->length));
	if (pattern->count > 1)
		fprintf(out, ", %s times", count_of(pattern->count));
	fputc('\n', out);
	if (pattern->is_cut)
		fprintf(out,
			"   Cut: it holds the first %s of the accesses seen. Raise --max-length and --memory.\n",
			percent((double)pattern->length *
				(double)pattern->count /
				(double)pattern->parts->candidate->seen));
	print_note(out, fold_notes[pattern->fold]);
	print_note(out, link_notes[pattern->link]);
	for (size_t i = 0; i < pattern->nr_parts; i++)
		print_part(out, pattern, i, style);
}

static void print_reason(FILE *out, enum drop drop,
			 const struct pattern_options *options)
{
	if (drop == DROP_NO_STEPS)
		fputs("never seen twice without a gap", out);
	else if (drop == DROP_UNIT_STEPS)
		fprintf(out,
			"no step beyond %" PRIu64 " either way (--unit-step)",
			options->unit_step);
	else if (drop == DROP_NO_SYMBOL)
		fprintf(out, "no %s (--symbol)",
			options->symbol == SYMBOL_NEED_LINE ? "source line" :
							      "symbol");
	else if (drop == DROP_FEW_INSTANCES)
		fprintf(out, "under %s instances (--min-instances)",
			count_of(options->min_instances));
	else if (drop == DROP_FEW_DISTANCES)
		fprintf(out,
			"under %" PRIu32
			" distinct distances, and under %g%% beyond %" PRIu32
			" (--min-distances)",
			options->min_distances, 100 * options->far_share,
			options->far_step);
	else
		fprintf(out, "not in the top %zu of its kind (--top)",
			options->top);
}

static void print_dropped_one(FILE *out, const struct candidate *candidate,
			      const struct pattern_style *style)
{
	char *name = candidate_name(candidate, style);

	fprintf(out, "   %6s  %-5s %13s seen%s%s\n",
		percent(candidate->share.value),
		candidate->site->kind == MST_LOAD ? "load" : "store",
		count_of(candidate->seen), name ? "  " : "", name ?: "");
	free(name);
}

static void print_dropped(FILE *out, const struct patterns *found,
			  enum drop drop, const struct pattern_style *style)
{
	size_t count = 0, limit = style->lists_all ? SIZE_MAX : DROPPED_SHOWN;

	for (size_t i = 0; i < found->nr_candidates; i++) {
		if (found->candidates[i]->drop != drop)
			continue;
		if (!count) {
			fputs("\nDropped: ", out);
			print_reason(out, drop, style->options);
			fputc('\n', out);
		}
		if (count++ < limit)
			print_dropped_one(out, found->candidates[i], style);
	}
	if (count > limit)
		fprintf(out, "   and %s more, which --all lists\n",
			count_of(count - limit));
}

static bool has_steps(const struct patterns *found)
{
	for (size_t i = 0; i < found->nr_candidates; i++)
		if (found->candidates[i]->drop != DROP_NO_STEPS)
			return true;
	return false;
}

static bool lacks_instructions(const struct mst_site *site)
{
	return !site->ip && site->module == MST_NO_ID;
}

static void print_head(FILE *out, const struct patterns *found,
		       const struct pattern_style *style)
{
	fprintf(out, "%zu pattern%s among %s candidates, from %s accesses\n",
		found->count, found->count == 1 ? "" : "s",
		count_of(found->nr_candidates), count_of(found->seen));
	if (style->notice)
		fprintf(out, "This trace was %s.\n", style->notice);
	if (found->seen && !has_steps(found))
		fputs("No instruction is seen twice in a row, so there are no steps; record with --source burst.\n",
		      out);
	else if (found->is_sampled)
		fputs("The trace is sampled: patterns hold only what was seen. For every access, record --mode full.\n",
		      out);
	if (found->seen && lacks_instructions(found->candidates[0]->site))
		fputs("The trace does not tell instructions apart, so their accesses are mixed; record with burst.\n",
		      out);
	else if (found->seen && !found->has_names &&
		 style->options->symbol != SYMBOL_NEED_NONE)
		fputs("The trace has no names, so none is dropped for lack of one; --binary adds them.\n",
		      out);
}

void patterns_as_text(FILE *out, const struct patterns *found,
		      const struct pattern_style *style)
{
	print_head(out, found, style);
	for (size_t i = 0; i < found->count; i++)
		print_pattern(out, found, i, style);
	for (int drop = NR_DROPS - 1; drop > DROP_NONE; drop--)
		print_dropped(out, found, drop, style);
}
