// SPDX-License-Identifier: GPL-2.0
/* Which function writes each object and which reads it, how much and when. */
#include <math.h>
#include <stdlib.h>

#include "analysis/flows.h"
#include "analysis/places.h"
#include "analysis/share.h"
#include "util/alloc.h"

/* The text shows this many writers of an object, and as many readers. */
#define SHOWN_OF_A_KIND 3
/* But none with less than this of the largest's bytes. */
#define SHOWN_PART 0.001

/* The flows of one object. */
struct bundle {
	struct flow *flows;
	size_t count;
	double volume;
};

struct tables {
	const struct flows *flows;
	const struct context *context;
	struct table *text;
	struct table *list;
	struct table *timeline;
};

static const struct column text_columns[] = {
	{ NULL, "object", STYLE_TEXT },	  { NULL, "function", STYLE_TEXT },
	{ NULL, "written", STYLE_BYTES }, { NULL, "read", STYLE_BYTES },
	{ NULL, "when", STYLE_PICTURE },
};

static const struct layout text_layout = {
	.key = "flow_text",
	.title = "Data flow: who writes each object, and who reads it",
	.audience = FOR_TEXT,
	COLUMNS(text_columns),
};

static const struct column list_columns[] = {
	{ "object", NULL, STYLE_TEXT },
	{ "function", NULL, STYLE_TEXT },
	{ "first", NULL, STYLE_NUMBER },
	{ "last", NULL, STYLE_NUMBER },
	ESTIMATE_COLUMNS("written", NULL, STYLE_BYTES),
	{ "seen.stores", NULL, STYLE_NUMBER },
	{ "seen.written", NULL, STYLE_BYTES },
	ESTIMATE_COLUMNS("read", NULL, STYLE_BYTES),
	{ "seen.loads", NULL, STYLE_NUMBER },
	{ "seen.read", NULL, STYLE_BYTES },
};

static const struct layout list_layout = {
	.key = "flow",
	.audience = FOR_CSV | FOR_JSON,
	COLUMNS(list_columns),
};

static const struct column timeline_columns[] = {
	{ "flow", NULL, STYLE_NUMBER },
	{ "interval", NULL, STYLE_NUMBER },
	{ "written", NULL, STYLE_BYTES },
	{ "read", NULL, STYLE_BYTES },
};

static const struct layout timeline_layout = {
	.key = "flow_timeline",
	.audience = FOR_JSON,
	COLUMNS(timeline_columns),
};

static const struct column axis_columns[] = {
	{ "unit", NULL, STYLE_TEXT },
	{ "interval", NULL, STYLE_NUMBER },
	{ "intervals", NULL, STYLE_NUMBER },
};

static const struct layout axis_layout = {
	.key = "flow_axis",
	.shape = SHAPE_RECORD,
	.audience = FOR_JSON,
	COLUMNS(axis_columns),
};

static void *begin(const struct context *context)
{
	struct flows *flows = xcalloc(1, sizeof(*flows));

	flows->context = context;
	return flows;
}

static void add_sample(void *state, const struct sample *sample)
{
	flows_add(state, sample);
}

static unsigned int nr_intervals(const struct flows *flows)
{
	return (flows->last >> flows->shift) + 1;
}

/* With no sizes, an access counts as one byte. */
static double volume_of(const struct traffic *traffic)
{
	return traffic->bytes > 0 ? traffic->bytes : (double)traffic->seen;
}

static bool has_bytes(const struct context *context, const struct flow *flow,
		      enum mst_kind kind)
{
	const struct filter *filter = &context->options->filter;

	return !flow->by_kind[kind].lacks_sizes &&
	       (kind == MST_STORE ?
			shows_stores(context) && !filter->no_stores :
			!filter->no_loads);
}

static bool can_scale(const struct context *context)
{
	return context->census.unit == MST_UNIT_ACCESSES;
}

static struct estimate estimate_bytes(const struct context *context,
				      const struct flow *flow,
				      enum mst_kind kind)
{
	const struct traffic *traffic = &flow->by_kind[kind];
	const struct census *census = &context->census;
	struct estimate bytes = { traffic->bytes, traffic->bytes,
				  traffic->bytes, "exact" };
	struct estimate total = census_accesses(census);
	double shift, reach;

	if (!has_bytes(context, flow, kind) || !can_scale(context))
		return (struct estimate){ NAN, NAN, NAN, NULL };
	if (census_saw_all(census) && !census_has_blind_spots(census))
		return bytes;
	/* As for a Poisson count, there is more room above than below. */
	shift = bytes.value > 0 ?
			Z95 * Z95 * traffic->variance / bytes.value / 2 :
			NAN;
	reach = sqrt(Z95 * Z95 * traffic->variance + shift * shift);
	bytes.low = fmax((bytes.value + shift - reach) *
				 fmin(total.low / census->kept.weight, 1),
			 (double)traffic->seen_bytes);
	bytes.high =
		(bytes.value + shift + reach) *
		(isnan(total.high) ? NAN :
				     fmax(total.high / census->kept.weight, 1));
	bytes.method = "weighted windows";
	return bytes;
}

static void add_traffic(struct table *table, const struct context *context,
			const struct flow *flow, enum mst_kind kind)
{
	struct estimate bytes = estimate_bytes(context, flow, kind);

	table_add_estimate(table, &bytes);
	table_add_count(table, flow->by_kind[kind].seen);
	if (has_bytes(context, flow, kind))
		table_add_count(table, flow->by_kind[kind].seen_bytes);
	else
		table_add_null(table);
}

static void add_timeline(const struct tables *tables, const struct flow *flow)
{
	uint32_t active = flow->by_kind[MST_LOAD].active |
			  flow->by_kind[MST_STORE].active;

	for (unsigned int i = 0; i < FLOW_INTERVALS; i++) {
		if (!(active >> i & 1))
			continue;
		table_add_count(tables->timeline, table_nr_rows(tables->list));
		table_add_count(tables->timeline, i);
		for (int kind = MST_STORE; kind >= MST_LOAD; kind--)
			table_add_real(
				tables->timeline,
				can_scale(tables->context) &&
						has_bytes(tables->context, flow,
							  kind) ?
					round(flow->by_kind[kind].timeline[i]) :
					NAN);
	}
}

static void add_to_list(const struct tables *tables, const struct flow *flow)
{
	const struct context *context = tables->context;
	struct rank rank = rank_of_site(context, flow->site);
	struct table *table = tables->list;

	add_timeline(tables, flow);
	table_add_text(table,
		       objects_get(context->objects, flow->object)->name);
	rank_add_function(table, &rank);
	table_add_count(table, flow->first);
	table_add_count(table, flow->last);
	add_traffic(table, context, flow, MST_STORE);
	add_traffic(table, context, flow, MST_LOAD);
}

static void add_to_text(const struct tables *tables, const struct flow *flow,
			bool is_first)
{
	const struct context *context = tables->context;
	struct rank rank = rank_of_site(context, flow->site);
	char when[FLOW_INTERVALS + 1] = "";
	struct table *table = tables->text;

	table_add_text(
		table,
		is_first ? objects_get(context->objects, flow->object)->name :
			   NULL);
	rank_add_function(table, &rank);
	for (int kind = MST_STORE; kind >= MST_LOAD; kind--) {
		const struct traffic *traffic = &flow->by_kind[kind];

		if (!traffic->seen || traffic->lacks_sizes)
			table_add_null(table);
		else
			table_add_real(table,
				       can_scale(context) ?
					       traffic->bytes :
					       (double)traffic->seen_bytes);
	}
	for (unsigned int i = 0; i < nr_intervals(tables->flows); i++)
		when[i] =
			".rwb"[(flow->by_kind[MST_LOAD].active >> i & 1) |
			       (flow->by_kind[MST_STORE].active >> i & 1) << 1];
	table_add_text(table, when);
}

static bool is_among_largest(const struct bundle *bundle,
			     const struct flow *flow, enum mst_kind kind)
{
	double volume = volume_of(&flow->by_kind[kind]);
	size_t ahead = 0;

	for (const struct flow *other = bundle->flows;
	     other < bundle->flows + bundle->count && ahead < SHOWN_OF_A_KIND;
	     other++) {
		double others = volume_of(&other->by_kind[kind]);

		if (volume < SHOWN_PART * others)
			return false;
		ahead += others > volume || (others == volume && other < flow);
	}
	return volume > 0 && ahead < SHOWN_OF_A_KIND;
}

static void add_bundle(const struct tables *tables, const struct bundle *bundle)
{
	size_t shown = 0;

	for (size_t i = 0; i < bundle->count; i++) {
		const struct flow *flow = &bundle->flows[i];

		add_to_list(tables, flow);
		if (is_among_largest(bundle, flow, MST_STORE) ||
		    is_among_largest(bundle, flow, MST_LOAD))
			add_to_text(tables, flow, !shown++);
	}
}

static int by_object_and_time(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	if (a->object != b->object)
		return a->object < b->object ? -1 : 1;
	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return a->site < b->site ? -1 : 1;
}

static int larger_first(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;

	if (a->volume != b->volume)
		return a->volume > b->volume ? -1 : 1;
	return a->flows < b->flows ? -1 : 1;
}

static void add_bundles(const struct tables *tables, struct flows *flows)
{
	struct bundle *bundles = xcalloc(flows->count, sizeof(*bundles));
	size_t count = 0;

	qsort(flows->all, flows->count, sizeof(*flows->all),
	      by_object_and_time);
	for (size_t i = 0; i < flows->count; i++) {
		struct flow *flow = &flows->all[i];

		if (!i || flow->object != flow[-1].object)
			bundles[count++].flows = flow;
		bundles[count - 1].count++;
		bundles[count - 1].volume +=
			volume_of(&flow->by_kind[MST_LOAD]) +
			volume_of(&flow->by_kind[MST_STORE]);
	}
	qsort(bundles, count, sizeof(*bundles), larger_first);
	for (size_t i = 0; i < count && i < tables->context->options->top; i++)
		add_bundle(tables, &bundles[i]);
	free(bundles);
}

static const char *note_on(const struct context *context)
{
	if (!shows_stores(context))
		return "this source shows no stores, so no writers: 'msctl record --source burst' does";
	if (!can_scale(context))
		return "bytes of the samples alone, not of the run; when, start to end: w writes, r reads, b both";
	if (!census_saw_all(&context->census))
		return "bytes are estimates from samples; when, from start to end: w writes, r reads, b both";
	return "when, from start to end: w writes, r reads, b both; --csv lists every function";
}

static void finish(void *state, struct result *result)
{
	struct flows *flows = state;
	struct tables tables = { .flows = flows, .context = flows->context };
	struct table *axis;

	tables.text = result_add_table(result, &text_layout);
	tables.list = result_add_table(result, &list_layout);
	tables.timeline = result_add_table(result, &timeline_layout);
	axis = result_add_table(result, &axis_layout);
	table_add_text(axis, flows->has_clock ? "ns" : "accesses");
	table_add_count(axis, UINT64_C(1) << flows->shift);
	table_add_count(axis, flows->count ? nr_intervals(flows) : 0);
	if (flows->count) {
		add_bundles(&tables, flows);
		tables.text->note = note_on(tables.context);
	}
	flows_free(flows);
	free(flows);
}

const struct view flow_view = {
	.name = "flow",
	.purpose = "which function writes each object, and which reads it",
	.needs = NEEDS_CONTACTS,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
