// SPDX-License-Identifier: GPL-2.0
/* The totals of a run, and what the source could not see of it. */
#include <math.h>
#include <stdlib.h>

#include "analysis/blocks.h"
#include "analysis/classes.h"
#include "analysis/digest/digest.h"
#include "analysis/places.h"
#include "analysis/predict/shortfall.h"
#include "util/alloc.h"
#include "util/clock.h"

#define SCHEMA 1

struct summary {
	const struct context *context;
	struct levels levels;
};

static const struct {
	const char *key;
	const char *words;
} causes[NR_CAUSES] = {
	[MST_CAUSE_NONE] = { "unknown", "an unknown cause" },
	[MST_CAUSE_EXIT] = { "exit", "a thread's exit" },
	[MST_CAUSE_STOP] = { "stop", "the run after the recording ended" },
	[MST_CAUSE_SYSCALL] = { "syscall", "system calls" },
	[MST_CAUSE_SIGNAL] = { "signal", "signals" },
	[MST_CAUSE_GUARD] = { "guard", "code outside the guards" },
	[MST_CAUSE_JIT] = { "jit", "JIT or writable code" },
	[MST_CAUSE_INSTRUCTION] = { "instruction", "unsupported instructions" },
	[MST_CAUSE_RSEQ] = { "rseq", "restartable sequences" },
	[MST_CAUSE_GS] = { "gs", "threads that use the GS segment" },
	[MST_CAUSE_SECCOMP] = { "seccomp", "a seccomp filter" },
	[MST_CAUSE_SHADOW_STACK] = { "shadow_stack", "a shadow stack" },
	[MST_CAUSE_32BIT] = { "32bit", "32-bit programs" },
	[MST_CAUSE_SETUID] = { "setuid", "setuid programs" },
	[MST_CAUSE_DEBUGGER] = { "debugger", "programs that use ptrace" },
	[MST_CAUSE_NO_ROOM] = { "no_room", "no room to set up" },
	[MST_CAUSE_ATTACH] = { "attach", "threads not yet reached" },
	[MST_CAUSE_REMAP] = { "remap", "changes of mapped code" },
	[MST_CAUSE_SWITCH] = { "switch", "context switches" },
	[MST_CAUSE_LOST] = { "lost", "losses in the hardware" },
	[CAUSE_OTHER] = { "other", "other causes" },
};

static const struct column columns[] = {
	{ "schema", NULL, STYLE_NUMBER },
	{ "source", NULL, STYLE_TEXT },
	{ "mode", NULL, STYLE_TEXT },
	{ "host", NULL, STYLE_TEXT },
	{ "command", NULL, STYLE_TEXT },
	{ "guard", NULL, STYLE_TEXT },
	{ "complete", NULL, STYLE_FLAG },
	{ "seconds", NULL, STYLE_NUMBER },
	{ "block", NULL, STYLE_BYTES },
	{ "filtered", NULL, STYLE_FLAG },
	{ "weight_unit", NULL, STYLE_TEXT },
	{ "time_without_accesses", NULL, STYLE_SHARE },

	{ "seen.accesses", NULL, STYLE_NUMBER },
	{ "seen.loads", NULL, STYLE_NUMBER },
	{ "seen.stores", NULL, STYLE_NUMBER },
	{ "seen.windows", NULL, STYLE_NUMBER },
	{ "seen.threads", NULL, STYLE_NUMBER },
	{ "seen.blocks", NULL, STYLE_NUMBER },
	{ "seen.unweighted_windows", NULL, STYLE_NUMBER },
	{ "seen.implied_loads", NULL, STYLE_NUMBER },
	{ "seen.latencies", NULL, STYLE_NUMBER },
	{ "latency_total", NULL, STYLE_NUMBER },
	{ "classes.constant", NULL, STYLE_SHARE },
	{ "classes.strided", NULL, STYLE_SHARE },
	{ "classes.irregular", NULL, STYLE_SHARE },
	{ "unclassified", NULL, STYLE_SHARE },

	{ "ratio.requested", NULL, STYLE_SHARE },
	{ "ratio.actual", NULL, STYLE_SHARE },
	{ "lost.records", NULL, STYLE_NUMBER },
	{ "lost.windows", NULL, STYLE_NUMBER },
	ESTIMATE_COLUMNS("accesses", NULL, STYLE_NUMBER),
	ESTIMATE_COLUMNS("data_size", NULL, STYLE_BYTES),
};

/* In text, report/overview.c puts this view's tables into sentences. */
static const struct layout layout = {
	.key = "",
	.shape = SHAPE_RECORD,
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(columns),
};

static const struct column unseen_columns[] = {
	{ "cause", NULL, STYLE_TEXT },
	{ "description", NULL, STYLE_TEXT },
	{ "count", NULL, STYLE_NUMBER },
	{ "seconds", NULL, STYLE_NUMBER },
};

static const struct layout unseen_layout = {
	.key = "unseen",
	.shape = SHAPE_MAP,
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(unseen_columns),
};

static const struct column cut_columns[] = {
	{ "cause", NULL, STYLE_TEXT },
	{ "description", NULL, STYLE_TEXT },
	{ "count", NULL, STYLE_NUMBER },
};

static const struct layout cut_layout = {
	.key = "cut_windows",
	.shape = SHAPE_MAP,
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(cut_columns),
};

static void *begin(const struct context *context)
{
	struct summary *summary = xcalloc(1, sizeof(*summary));

	summary->context = context;
	return summary;
}

static void add_sample(void *state, const struct sample *sample)
{
	struct summary *summary = state;

	levels_add(&summary->levels, sample);
}

static double seconds(uint64_t ns)
{
	return ns ? (double)ns / NS_PER_S : NAN;
}

static const char *unit_name(enum mst_unit unit)
{
	switch (unit) {
	case MST_UNIT_ACCESSES:
		return "accesses";
	case MST_UNIT_NANOSECONDS:
		return "nanoseconds";
	case MST_UNIT_EVENTS:
		return "events";
	default:
		return NULL;
	}
}

static void add_recording(struct table *table, const struct context *context)
{
	const struct mst_info *info = mst_get_info(context->trace);
	const struct census *census = &context->census;

	table_add_count(table, SCHEMA);
	table_add_text(table, info->source);
	table_add_text(table, info->mode);
	table_add_text(table, info->host);
	table_add_text(table, info->command);
	table_add_text(table, info->guard);
	table_add_count(table, census->complete);
	table_add_real(table,
		       census->last_ns > info->start_ns ?
			       seconds(census->last_ns - info->start_ns) :
			       NAN);
	table_add_count(table, UINT64_C(1) << context->options->block_shift);
	table_add_count(table,
			census->filtered || context->options->filter.nr_tids);
	table_add_text(table, unit_name(census->unit));
	table_add_real(table, census_idle_share(census));
}

/* Frees @summary. */
static struct totals_row totals_of(struct summary *summary)
{
	const struct context *context = summary->context;
	const struct census *census = &context->census;
	const struct sites *sites = &context->sites;
	struct totals_row totals = {
		.blocks = blocks_seen(context->blocks),
		.accesses = census_accesses(census),
		.data_size = blocks_data_size(context->blocks, census),
		.levels = summary->levels,
	};

	totals.unfiltered = census->all.seen ? (double)census->all.seen /
						       census_ratio(census) :
					       totals.accesses.value;
	for (uint32_t id = 0; id < sites->count; id++) {
		if (mst_get_site(context->trace, id)->kind == MST_LOAD)
			totals.loads += sites->stats[id].seen;
		totals.implied_weight += sites->stats[id].implied_weight;
		totals.class_weight[sites_classify(sites, id)] +=
			sites->stats[id].weight;
	}
	free(summary);
	return totals;
}

static void add_seen(struct table *table, const struct context *context,
		     const struct totals_row *totals)
{
	const struct census *census = &context->census;
	uint64_t seen = census->kept.seen - census->nr_implied;

	table_add_count(table, seen);
	table_add_count(table, totals->loads);
	table_add_count(table, seen - totals->loads);
	table_add_count(table, census->nr_windows);
	table_add_count(table, census->nr_threads);
	table_add_count(table, totals->blocks);
	table_add_count(table, census->nr_other_unit);
	table_add_count(table, census->nr_implied);
	table_add_count(table, totals->levels.nr_timed);
	table_add_known(table, totals->levels.cycles);
	table_add_classes(table, &context->sites, totals->class_weight,
			  totals->implied_weight);
	table_add_real(table, totals->class_weight[MST_CLASS_UNKNOWN] /
				      census->kept.weight);
}

static void add_whole_run(struct table *table, const struct context *context,
			  const struct totals_row *totals, double ratio)
{
	const struct census *census = &context->census;
	double requested = mst_get_info(context->trace)->ratio;

	table_add_real(table, requested > 0 ? requested : NAN);
	table_add_real(table, ratio);
	table_add_count(table, census->lost.records);
	table_add_count(table, census->lost.windows);
	table_add_estimate(table, &totals->accesses);
	table_add_estimate(table, &totals->data_size);
}

static void add_cause(struct table *table, int cause, uint64_t count)
{
	table_add_text(table, causes[cause].key);
	table_add_text(table, causes[cause].words);
	table_add_count(table, count);
}

static void add_causes(struct result *result, const struct census *census)
{
	struct table *unseen = result_add_table(result, &unseen_layout);
	struct table *cut = result_add_table(result, &cut_layout);

	for (int i = 0; i < NR_CAUSES; i++) {
		if (census->unseen[i].count || census->unseen[i].ns) {
			add_cause(unseen, i, census->unseen[i].count);
			table_add_real(unseen, seconds(census->unseen[i].ns));
		}
		if (census->cut[i])
			add_cause(cut, i, census->cut[i]);
	}
}

static void add_tables(struct result *result, const struct context *context,
		       const struct totals_row *totals, double ratio)
{
	struct table *table = result_add_table(result, &layout);

	add_recording(table, context);
	add_seen(table, context, totals);
	add_whole_run(table, context, totals, ratio);
	levels_finish(&totals->levels, result);
	add_causes(result, &context->census);
	shortfall_add(result, context);
}

static void finish(void *state, struct result *result)
{
	const struct context *context = ((struct summary *)state)->context;
	struct totals_row totals = totals_of(state);

	add_tables(result, context, &totals, census_ratio(&context->census));
}

/* A process that did nothing must not make the whole job's totals unknown. */
static void sum(void *state, struct digest *digest)
{
	const struct census *census =
		&((struct summary *)state)->context->census;
	struct totals_row totals = totals_of(state);

	if (census->all.seen || totals.accesses.value > 0 ||
	    census_has_blind_spots(census))
		digest_add(digest, SHEET_TOTALS, &totals);
}

static void show(const struct digest *digest, const struct context *context,
		 struct result *result)
{
	static const struct totals_row nothing = {
		.unfiltered = NAN,
		.accesses = { NAN, 0, NAN, "not counted" },
		.data_size = { NAN, 0, NAN, "seen in samples" },
	};
	const struct totals_row *totals =
		digest_find(digest, SHEET_TOTALS, NULL) ?: &nothing;

	add_tables(result, context, totals,
		   (double)context->census.all.seen / totals->unfiltered);
}

const struct view summary_view = {
	.name = "summary",
	.purpose = "totals, the ratio, and what could not be seen",
	.needs = NEEDS_SITES | NEEDS_BLOCKS,
	.settings =
		(const struct setting *const[]){ &size_method_setting, NULL },
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
	.sum = sum,
	.show = show,
};
