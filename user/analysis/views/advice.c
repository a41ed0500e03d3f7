// SPDX-License-Identifier: GPL-2.0
/* What to change: the faults behind most misses, with evidence and a cure. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/advice/diagnosis.h"
#include "analysis/advice/wording.h"
#include "analysis/places.h"
#include "analysis/predict/ranges.h"
#include "util/alloc.h"
#include "util/words.h"

#define FINDINGS_IN_BRIEF 3
/* So that it fits the narrowest report, with the table's margin. */
#define TEXT_WIDTH 78
#define INDENT 3
/* Each time that this many accesses were studied, half as many windows are. */
#define STUDY_QUOTA (1 << 21)
#define HALVINGS_MAX 4
#define WINDOWS_FEW 8

/* Chooses the windows to study. Every copy of it makes the same choice. */
struct study {
	uint64_t nr_windows;
	uint64_t nr_studied; /* accesses */
};

struct advice {
	struct evidence evidence;
	struct study of_streams;
	struct study of_feeds;
	bool has_paths;
};

static const struct column columns[] = {
	{ "kind", NULL, STYLE_TEXT },
	{ "function", NULL, STYLE_TEXT },
	{ "object", NULL, STYLE_TEXT },
	{ "field", NULL, STYLE_TEXT },
	{ "place", NULL, STYLE_TEXT },
	{ "evidence", NULL, STYLE_TEXT },
	{ "suggestion", NULL, STYLE_TEXT },
	ESTIMATE_COLUMNS("miss_share", NULL, STYLE_SHARE),
	{ "miss_ratio", NULL, STYLE_SHARE },
	{ "line_use", NULL, STYLE_SHARE },
	{ "stride", NULL, STYLE_NUMBER },
	{ "bytes", NULL, STYLE_BYTES },
};

static const struct layout layout = {
	.key = "advice",
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(columns),
};

static const struct column basis_columns[] = {
	{ "l1_bytes", NULL, STYLE_BYTES },
	{ "l2_bytes", NULL, STYLE_BYTES },
	{ "caches", NULL, STYLE_TEXT },
	{ "caveat", NULL, STYLE_TEXT },
};

static const struct layout basis_layout = {
	.key = "advice_basis",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(basis_columns),
};

static const struct column text_columns[] = { { NULL, "", STYLE_PICTURE } };

static const struct layout text_layout = {
	.key = "advice_text",
	.title = "Advice",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static void *begin(const struct context *context)
{
	struct advice *advice = xcalloc(1, sizeof(*advice));
	struct evidence *evidence = &advice->evidence;

	evidence->context = context;
	evidence->claims.fields.context = context;
	return advice;
}

static void add_claims(void *state, const struct sample *sample)
{
	struct evidence *evidence = &((struct advice *)state)->evidence;

	if (blocks_are_lines(evidence->context) && sample->count)
		claims_add(&evidence->claims, sample);
}

/*
 * A fault that matters shows in a part of a long trace as well as in all of it.
 * Returns whether @sample is in that part, and weighs it for the others.
 */
static bool chooses(const struct advice *advice, struct study *study,
		    struct sample *sample)
{
	unsigned int period =
		1u << MIN(study->nr_studied / STUDY_QUOTA, HALVINGS_MAX);

	if (!blocks_are_lines(advice->evidence.context) ||
	    mix64(++study->nr_windows) % period)
		return false;
	sample->weight *= period;
	if (period > 1)
		sample->unsampled = 1 - (1 - sample->unsampled) / period;
	study->nr_studied += sample->count;
	return true;
}

static void begin_streams(void *state, const struct context *context)
{
	((struct advice *)state)->evidence.streams.fields.context = context;
}

static void add_streams(void *state, const struct sample *sample)
{
	struct advice *advice = state;
	struct sample chosen = *sample;

	if (chooses(advice, &advice->of_streams, &chosen) && chosen.count)
		streams_add(&advice->evidence.streams, &chosen);
}

static void begin_feeds(void *state, const struct context *context)
{
	((struct advice *)state)->evidence.feeds = feeds_new(context);
}

static void add_feeds(void *state, const struct sample *sample)
{
	struct advice *advice = state;
	struct sample chosen = *sample;

	if (!chooses(advice, &advice->of_feeds, &chosen))
		return;
	advice->has_paths |= chosen.window->path_length > 0;
	feeds_add(advice->evidence.feeds, &chosen);
}

static const struct strand strands[] = {
	{ "streams", begin_streams, add_streams },
	{ "feeds", begin_feeds, add_feeds },
	{ 0 },
};

/* What the trace cannot show, or NULL. */
static const char *caveat_of(const struct advice *advice)
{
	const struct streams *streams = &advice->evidence.streams;
	const struct context *context = advice->evidence.context;

	if (!blocks_are_lines(context))
		return "Advice is about cache lines: it needs a --block from 32 to 256.";
	if (!context->census.kept.seen)
		return "There is no access to judge by.";
	if (context->sites.are_points)
		return streams->has_levels ?
			       "Single samples show where misses are, not why; --source burst shows why." :
			       "Single samples with no level show only sharing; --source burst shows more.";
	if (streams_lack_sizes(streams))
		return "With no sizes, line use cannot be judged; --source burst records them.";
	if (!advice->has_paths)
		return "With no paths, a chain counts as exceeds-cache; --source burst records them.";
	if (!shows_stores(context))
		return "With no stores, false sharing cannot be seen; --source burst records them.";
	if (context->census.nr_windows < WINDOWS_FEW &&
	    !census_saw_all(&context->census))
		return "So few windows can miss a fault; record with no --ratio.";
	return NULL;
}

static void add_row(struct table *table, const struct evidence *evidence,
		    const struct finding *finding, bool is_brief)
{
	const struct context *context = evidence->context;
	struct wording wording = word_finding(evidence, finding, is_brief);
	struct rank rank = rank_of_site(context, finding->site);
	const struct stream *stream = finding->stream;

	table_add_text(table, wording.kind);
	rank_add_function(table, &rank);
	table_add_text(
		table,
		finding->object == OBJECT_UNKNOWN ?
			NULL :
			objects_get(context->objects, finding->object)->name);
	table_add_text(table, wording.field);
	rank_add_place(table, &rank);
	table_add_text(table, wording.evidence.text);
	table_add_text(table, wording.suggestion.text);
	table_add_fractional(table, &finding->share);
	table_add_real(table,
		       stream ? symptom_share(finding->sums, MISSES, ACCESSES) :
				NAN);
	table_add_real(table, line_use(&evidence->streams, finding->sums));
	if (stream && symptom_share(stream->sums, STRIDED, MISSES) > 0.5)
		table_add_signed(table, stream->stride);
	else
		table_add_null(table);
	table_add_real(table,
		       stream ? stream_extent(&evidence->streams, stream) :
				NAN);
}

/* Lines after the first get the full indent. The table shortens a long word. */
static void add_wrapped(struct table *table, int indent, const char *text)
{
	for (; *text; indent = INDENT) {
		size_t room = TEXT_WIDTH - indent, length = strlen(text);

		if (length > room) {
			const char *blank = memrchr(text, ' ', room + 1);

			length = blank ? (size_t)(blank - text) :
					 strcspn(text, " ");
		}
		table_add_format(table, "%*s%.*s", indent, "", (int)length,
				 text);
		text += length + (text[length] == ' ');
	}
}

static const char *text_at(const struct table *list, size_t row,
			   const char *key)
{
	const struct mst_cell *cell = table_get(list, row, key);

	return cell->type == MST_CELL_TEXT ? cell->text : NULL;
}

static void add_paragraph(struct table *table, const struct table *list,
			  size_t row, const struct finding *finding,
			  const struct context *context)
{
	const struct estimate *share = &finding->share;
	const char *link =
		objects_get(context->objects, finding->object)->function ?
			", on memory from " :
			", on ";
	struct passage_text head = { "" }, body = { "" }, cure = { "" };
	const char *object = text_at(list, row, "object");

	say(&head, "%zu. %s in %.200s (%.200s)%s%.200s", row + 1,
	    text_at(list, row, "kind"), text_at(list, row, "function"),
	    text_at(list, row, "place"), object ? link : "", object ?: "");
	say(&body, "About %.0f%%", 100 * share->value);
	if (share->high - share->low >= 0.01)
		say(&body, "(%.0f-%.0f%%)", floor(100 * share->low),
		    ceil(100 * share->high));
	say(&body, "of L1 misses. %s", text_at(list, row, "evidence"));
	say(&cure, "Try: %s", text_at(list, row, "suggestion"));
	add_wrapped(table, 0, head.text);
	add_wrapped(table, INDENT, body.text);
	add_wrapped(table, INDENT, cure.text);
}

static void add_text(struct result *result, const struct advice *advice,
		     const struct findings *findings)
{
	const struct evidence *evidence = &advice->evidence;
	const struct yardstick *yardstick = &evidence->streams.yardstick;
	const struct analysis_options *options = evidence->context->options;
	size_t most = MIN(options->top,
			  options->brief ? FINDINGS_IN_BRIEF : SIZE_MAX);
	struct table *table = result_add_table(result, &text_layout), *list;
	struct passage_text foot = { "" };
	struct result scratch = { 0 };

	/* The overview has said it if there were no accesses. */
	if (options->brief && !evidence->context->census.kept.seen)
		return;
	table->note = caveat_of(advice);
	if (!findings->count) {
		table->title = table->note ? "Advice: none from this trace" :
					     "Advice: none";
		table->note =
			table->note ?:
				"no known fault accounts for many cache misses";
		return;
	}
	list = result_add_table(&scratch, &layout);
	for (size_t i = 0; i < findings->count && i < most; i++) {
		add_row(list, evidence, &findings->all[i], options->brief);
		add_paragraph(table, list, i, &findings->all[i],
			      evidence->context);
		if (!options->brief)
			table_add_null(table);
	}
	result_free(&scratch);
	if (!options->brief && !evidence->context->sites.are_points)
		say(&foot,
		    "Misses are estimates, for %s of L1 and %s of L2 (%s).",
		    words_bytes((double)yardstick->l1_bytes).text,
		    words_bytes((double)yardstick->l2_bytes).text,
		    yardstick->origin);
	if (findings->count > most)
		say(&foot, "%zu more: %s", findings->count - most,
		    options->brief ? "--view advice" : "raise --top");
	add_wrapped(table, 0, foot.text);
}

static void add_basis(struct result *result, const struct advice *advice)
{
	const struct yardstick *yardstick = &advice->evidence.streams.yardstick;
	struct table *table = result_add_table(result, &basis_layout);

	table_add_known(table, yardstick->l1_bytes);
	table_add_known(table, yardstick->l2_bytes);
	table_add_text(table, yardstick->origin);
	table_add_text(table, caveat_of(advice));
}

static void finish(void *state, struct result *result)
{
	struct advice *advice = state;
	struct evidence *evidence = &advice->evidence;
	struct findings findings = findings_of(evidence);
	struct table *table = result_add_table(result, &layout);
	size_t top = evidence->context->options->top;

	for (size_t i = 0; i < findings.count && i < top; i++)
		add_row(table, evidence, &findings.all[i], false);
	add_basis(result, advice);
	add_text(result, advice, &findings);
	free(findings.all);
	streams_free(&evidence->streams);
	claims_free(&evidence->claims);
	feeds_free(evidence->feeds);
	free(advice);
}

static const struct setting *const settings[] = { &caches_setting, NULL };

const struct view advice_view = {
	.name = "advice",
	.purpose = "what to change, the most promising first",
	.needs = NEEDS_SITES | NEEDS_DISTANCES | NEEDS_OBJECTS | NEEDS_DROPPED,
	.settings = settings,
	.begin = begin,
	.sample = add_claims,
	.strands = strands,
	.finish = finish,
};
