// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/advice/diagnosis.h"
#include "analysis/advice/wording.h"
#include "analysis/places.h"
#include "util/words.h"

/* A stride that is a multiple of this reaches an eighth of the sets or fewer. */
#define CROWDING_STRIDE 512

/* What the sentences are made from, and where they go. */
struct draft {
	const struct evidence *all;
	const struct finding *finding;
	const struct stream *stream;
	const struct yardstick *yardstick;
	const char *field;
	bool is_brief;
	double miss_percent;
	double extent;
	struct passage_text *evidence;
	struct passage_text *suggestion;
};

void say(struct passage_text *passage, const char *format, ...)
{
	size_t length = strlen(passage->text);
	va_list arguments;

	if (length && length < PASSAGE_MAX - 1)
		passage->text[length++] = ' ';
	va_start(arguments, format);
	vsnprintf(passage->text + length, PASSAGE_MAX - length, format,
		  arguments);
	va_end(arguments);
}

#define BYTES(number) (words_bytes((double)(number)).text)

static double percent(const struct draft *draft, enum symptom part,
		      enum symptom whole)
{
	return 100 * symptom_share(draft->finding->sums, part, whole);
}

static double used_bytes(const struct draft *draft)
{
	return line_use(&draft->all->streams, draft->finding->sums) *
	       (double)draft->yardstick->line_bytes;
}

static void say_huge_pages(const struct draft *draft)
{
	uint64_t reach =
		draft->yardstick->tlb_entries * draft->yardstick->page_bytes;

	if (draft->is_brief || draft->extent <= 2 * (double)reach ||
	    draft->all->context->machine.has_huge_pages_unasked)
		return;
	say(draft->suggestion,
	    "A TLB reaches about %s, so huge pages (MADV_HUGEPAGE) may help too.",
	    BYTES(reach));
}

static void say_jumps(const struct draft *draft)
{
	say(draft->evidence,
	    "They jump about in %s, against %s of L2, and %.0f%% miss L1.",
	    BYTES(draft->extent), BYTES(draft->yardstick->l2_bytes),
	    draft->miss_percent);
}

static void word_large_stride(const struct draft *draft)
{
	long long stride = llabs(draft->stream->stride);

	say(draft->evidence,
	    "Each access is %lld bytes from the last, across %s, and %.0f%% miss L1.",
	    stride, BYTES(draft->extent), draft->miss_percent);
	if (!isnan(used_bytes(draft)))
		say(draft->evidence,
		    "A line is evicted with %.0f of its %" PRIu64
		    " bytes used.",
		    used_bytes(draft), draft->yardstick->line_bytes);
	if (!walks_columns(draft->all, draft->stream)) {
		say(draft->suggestion,
		    "Keep these elements in an array of their own. If other passes take their neighbours, interchange or tile the loops.");
		return;
	}
	say(draft->suggestion,
	    "Interchange the loops so that the inner one walks adjacent elements, or tile them.");
	if (!draft->is_brief && stride % CROWDING_STRIDE == 0)
		say(draft->suggestion,
		    "If the order must stay, pad each row by a line: this stride crowds into few cache sets.");
}

static void word_low_line_use(const struct draft *draft)
{
	say(draft->evidence,
	    "Only %.0f of the %" PRIu64
	    " bytes of each line are used, in a sweep over %s.",
	    used_bytes(draft), draft->yardstick->line_bytes,
	    BYTES(draft->extent));
	if (percent(draft, STRIDED, MISSES) > 50)
		say(draft->evidence, "The stride is %lld bytes.",
		    llabs(draft->stream->stride));
	say(draft->suggestion,
	    "Split the structure: keep %s%s in an array apart from the rest, for about %.0f times fewer lines.",
	    draft->field ?: "the fields that this loop uses",
	    draft->field ? " and what is used with it" : "",
	    (double)draft->yardstick->line_bytes / used_bytes(draft));
}

static void word_set_conflict(const struct draft *draft)
{
	say(draft->evidence,
	    "%.0f%% of these accesses miss L1, and for %.0f%% of those it had room, but not in the line's set.",
	    draft->miss_percent, percent(draft, CONFLICTS, MISSES));
	if (percent(draft, STRIDED, MISSES) > 50)
		say(draft->evidence, "They are %lld bytes apart.",
		    llabs(draft->stream->stride));
	say(draft->suggestion,
	    "Pad each row or array by %" PRIu64
	    " bytes, so that those used together are not a multiple of a large power of two apart.",
	    draft->yardstick->line_bytes);
}

static void word_pointer_chase(const struct draft *draft)
{
	say(draft->evidence,
	    "Each address comes from the load before, so the misses cannot overlap.");
	say_jumps(draft);
	say(draft->suggestion,
	    "Keep the nodes in an array, or allocate them in the order of the walk. Failing that, walk several chains at once.");
	say_huge_pages(draft);
}

static void word_unsorted_indices(const struct draft *draft)
{
	struct feeding feeding =
		feeds_judge(draft->all->feeds, draft->stream->site);
	struct rank rank = rank_of_site(draft->all->context, feeding.feeder);
	static const struct column column = { "place", NULL, STYLE_TEXT };
	static const struct layout layout = { .columns = &column,
					      .nr_columns = 1 };
	struct result scratch = { 0 };
	struct table *table = result_add_table(&scratch, &layout);

	rank_add_place(table, &rank);
	say(draft->evidence,
	    "The addresses come from an array that is read in order at %s.",
	    table->cells->text);
	result_free(&scratch);
	say_jumps(draft);
	say(draft->suggestion,
	    "Sort or bucket the indices, or renumber the data in the order of use. If the order must stay, prefetch some indices ahead.");
	say_huge_pages(draft);
}

static void suggest_fewer_pages(const struct draft *draft)
{
	say(draft->suggestion, "Pack the data in use into fewer pages%s.",
	    draft->all->context->machine.has_huge_pages_unasked ?
		    "; this machine gives huge pages unasked, which may hide the cost" :
		    ", or put it in huge pages (MADV_HUGEPAGE)");
}

static void word_tlb_reach(const struct draft *draft)
{
	const struct stream *stream = draft->stream;
	double lines = (double)stream->returns / (double)stream->same_lines;

	say(draft->evidence,
	    "The accesses jump between at least %" PRIu64
	    " pages, for about %.0f of the %" PRIu64
	    " lines in each. A TLB holds about %" PRIu64 " pages.",
	    stream->pages, lines,
	    draft->yardstick->page_bytes / draft->yardstick->line_bytes,
	    draft->yardstick->tlb_entries);
	suggest_fewer_pages(draft);
}

static void suggest_blocks(const struct draft *draft)
{
	say(draft->suggestion,
	    "Work on a part of about %s at a time, or make the elements smaller.",
	    BYTES(draft->yardstick->l2_bytes / 2.0));
}

static void word_scattered(const struct draft *draft)
{
	say(draft->evidence,
	    "The accesses follow no order that a prefetcher can use.");
	say_jumps(draft);
	suggest_blocks(draft);
	say_huge_pages(draft);
}

static void word_narrow_misfit(const struct draft *draft)
{
	say(draft->evidence,
	    "About %.0f passes go over %s, just beyond the %s of L2, so each evicts what the next needs.",
	    stream_passes(&draft->all->streams, draft->stream),
	    BYTES(draft->extent), BYTES(draft->yardstick->l2_bytes));
	suggest_blocks(draft);
}

static void word_served_far(const struct draft *draft)
{
	say(draft->evidence,
	    "%.0f%% of the samples here were served from beyond L2. They range over %s.",
	    percent(draft, DISTANT, ACCESSES), BYTES(draft->extent));
	suggest_blocks(draft);
	say(draft->suggestion,
	    "To see the pattern behind it, record with --source burst.");
}

static void word_sampled_tlb(const struct draft *draft)
{
	say(draft->evidence,
	    "%.0f%% of the samples here missed both L1 and the TLB. They range over %s.",
	    percent(draft, TLB_MISSES, ACCESSES), BYTES(draft->extent));
	suggest_fewer_pages(draft);
}

static void word_false_sharing(const struct draft *draft)
{
	const struct contest *contest = &draft->finding->contest;
	const struct claims *claims = &draft->all->claims;
	unsigned int grain = claims_grain(claims);

	say(draft->evidence,
	    "Threads %" PRIu32 " and %" PRIu32
	    " use different bytes of one line, at offsets %d and %d, and it is written.",
	    claims->threads[contest->heavier->thread].tid,
	    claims->threads[contest->lighter->thread].tid,
	    __builtin_ctzll(contest->heavier->bytes) << grain,
	    __builtin_ctzll(contest->lighter->bytes) << grain);
	say(draft->evidence, "%.0f%% of all %s go to %" PRIu64 " such line%s.",
	    100 * contest->accesses / draft->all->context->census.kept.weight,
	    draft->all->context->census.unit == MST_UNIT_ACCESSES ? "accesses" :
								    "samples",
	    contest->nr_lines, contest->nr_lines == 1 ? "" : "s");
	if (!contest->is_concurrent)
		say(draft->evidence,
		    "They were seen only in turn; it costs when they run at once.");
	say(draft->suggestion,
	    "Give each thread's data a line of its own (alignas(%" PRIu64
	    ")), or work in a local variable and store it once.",
	    draft->yardstick->line_bytes);
}

static const struct {
	const char *kind;
	void (*word)(const struct draft *draft);
} faults[NR_FAULTS] = {
	[FAULT_LARGE_STRIDE] = { "large-stride", word_large_stride },
	[FAULT_LOW_LINE_USE] = { "low-line-use", word_low_line_use },
	[FAULT_SET_CONFLICT] = { "set-conflict", word_set_conflict },
	[FAULT_POINTER_CHASE] = { "pointer-chase", word_pointer_chase },
	[FAULT_UNSORTED_INDICES] = { "unsorted-indices",
				     word_unsorted_indices },
	[FAULT_TLB_REACH] = { "tlb-reach", word_tlb_reach },
	[FAULT_SCATTERED] = { "exceeds-cache", word_scattered },
	[FAULT_NARROW_MISFIT] = { "exceeds-cache", word_narrow_misfit },
	[FAULT_SERVED_FAR] = { "exceeds-cache", word_served_far },
	[FAULT_SAMPLED_TLB] = { "tlb-reach", word_sampled_tlb },
	[FAULT_FALSE_SHARING] = { "false-sharing", word_false_sharing },
};

struct wording word_finding(const struct evidence *evidence,
			    const struct finding *finding, bool is_brief)
{
	const struct stream *stream = finding->stream;
	struct wording wording = {
		.kind = faults[finding->fault].kind,
		.field = fields_name(stream ? &evidence->streams.fields :
					      &evidence->claims.fields,
				     finding->field),
	};
	struct draft draft = {
		.all = evidence,
		.finding = finding,
		.stream = stream,
		.yardstick = &evidence->streams.yardstick,
		.field = wording.field,
		.is_brief = is_brief,
		.miss_percent =
			100 * symptom_share(finding->sums, MISSES, ACCESSES),
		.extent =
			stream ? stream_extent(&evidence->streams, stream) : 0,
		.evidence = &wording.evidence,
		.suggestion = &wording.suggestion,
	};

	faults[finding->fault].word(&draft);
	if (finding->has_other_objects)
		say(&wording.evidence, "Other objects here fare the same.");
	if (finding->has_other_functions)
		say(&wording.evidence, "Other functions use it the same way.");
	return wording;
}
