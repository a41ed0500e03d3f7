// SPDX-License-Identifier: GPL-2.0
/* How often each edge is taken, and the hottest acyclic paths. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/code/cells.h"
#include "analysis/code/laps.h"
#include "analysis/code/routes.h"
#include "analysis/ranking.h"
#include "util/alloc.h"

struct paths {
	const struct context *context;
	struct router *router;
};

/* clang-format off */
#define BOUNDED_COLUMNS(key, heading, range_heading) \
	{ key, heading, STYLE_SHARE }, \
	{ key "_low", NULL, STYLE_SHARE }, \
	{ key "_high", NULL, STYLE_SHARE }, \
	{ NULL, range_heading, STYLE_TEXT }
/* clang-format on */

static const struct column route_columns[] = {
	BOUNDED_COLUMNS("share", "share", "range"),
	EXECUTION_COLUMNS,
	{ "seen", NULL, STYLE_NUMBER },
	{ "length", "length", STYLE_NUMBER },
	PLACE_COLUMNS("", NULL, NULL, "function"),
	{ "lines", "lines", STYLE_TEXT },
	{ "offsets", NULL, STYLE_TEXT },
};

static const struct layout route_layout = {
	.key = "paths.hottest",
	.title = "Hottest paths, by their share of instructions",
	.audience = FOR_ALL,
	COLUMNS(route_columns),
};

static const struct column edge_columns[] = {
	PLACE_COLUMNS("from_", NULL, "from", NULL),
	{ NULL, "function", STYLE_TEXT },
	{ "kind", "edge", STYLE_TEXT },
	PLACE_COLUMNS("to_", NULL, "to", NULL),
	EXECUTION_COLUMNS,
	{ "seen", NULL, STYLE_NUMBER },
	BOUNDED_COLUMNS("share", NULL, NULL),
	BOUNDED_COLUMNS("probability", "chance", "range"),
};

static const struct layout edge_layout = {
	.key = "paths.edges",
	.title =
		"Hottest edges, with the chance that their instruction goes that way",
	.audience = FOR_TEXT | FOR_JSON,
	COLUMNS(edge_columns),
};

static const struct absence absence = ABSENCE("paths", "Hottest paths");

static void *begin(const struct context *context)
{
	struct paths *view = xcalloc(1, sizeof(*view));

	*view = (struct paths){ context, router_new(context) };
	return view;
}

static void add_sample(void *state, const struct sample *sample)
{
	router_add(((struct paths *)state)->router, sample);
}

static void add_bounded(struct table *table, const struct census *census,
			struct estimate share)
{
	table_add_real(table, share.value);
	table_add_bounds(table, census, &share);
}

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

/* Names the file and an inlined function only where they change. */
static void print_line(FILE *out, struct mst_frame *last,
		       const struct mst_frame *frame)
{
	bool same_file = same_text(frame->file, last->file);
	bool same_function = same_text(frame->function, last->function);

	if (!frame->file || !frame->line ||
	    (same_file && frame->line == last->line))
		return;
	if (last->file)
		fputs(" > ", out);
	if (!same_function && frame->function)
		fprintf(out, "%s ", frame->function);
	if (!same_file)
		fprintf(out, "%s:", basename(frame->file));
	fprintf(out, "%" PRIu32, frame->line);
	*last = *frame;
}

static void print_lines(FILE *out, const struct mst_reader *trace,
			const struct route *route)
{
	const struct mst_code_block *block =
		mst_get_code_block(trace, route->blocks[0]);
	struct mst_frame last = { .function = block->first.function };
	bool is_target = true;

	for (uint32_t i = 0; i < route->nr_blocks; i++) {
		block = mst_get_code_block(trace, route->blocks[i]);
		if (is_target)
			print_line(out, &last, &block->first);
		is_target = block_transfers(block);
		if (is_target)
			print_line(out, &last, &block->last);
	}
}

/* Each straight run, from its first instruction to its last. */
static void print_offsets(FILE *out, const struct mst_reader *trace,
			  const struct route *route)
{
	bool is_target = true;

	for (uint32_t i = 0; i < route->nr_blocks; i++) {
		const struct mst_code_block *block =
			mst_get_code_block(trace, route->blocks[i]);

		if (is_target)
			fprintf(out, "%s0x%" PRIx64, i ? " > " : "",
				block->offset);
		is_target = block_transfers(block);
		if (is_target)
			fprintf(out, "-%" PRIx64, block_end(block).offset);
	}
}

static void add_course(struct table *table, const struct mst_reader *trace,
		       const struct route *route, bool as_lines)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	if (as_lines)
		print_lines(out, trace, route);
	if (!ftell(out))
		print_offsets(out, trace, route);
	if (fclose(out))
		out_of_memory();
	table_add_text(table, text);
	free(text);
}

static void add_route(struct table *table, const struct context *context,
		      const struct routes *found, const struct route *route)
{
	const struct census *census = &context->census;
	struct estimate share =
		share_estimate(&route->instructions, &found->instructions,
			       census_doubt(census));
	double length = route->instructions.weight / route->weight;
	struct mst_site start = block_start(
		mst_get_code_block(context->trace, route->blocks[0]));

	add_bounded(table, census, share);
	table_add_executions(table, census, share,
			     found->instructions.weight / length, route->seen);
	table_add_count(table, route->seen);
	table_add_real(table, length);
	table_add_place(table, context->trace, &start);
	add_course(table, context->trace, route, true);
	add_course(table, context->trace, route, false);
}

static const char *edge_kind(const struct mst_code_block *from,
			     const struct mst_code_block *to)
{
	uint64_t next = from->offset;

	for (uint32_t i = 0; i < from->nr_instructions; i++)
		next += from->instructions[i].length;
	switch (from->ending) {
	case MST_ENDING_BRANCH:
		return to->offset == next ? "not taken" : "taken";
	case MST_ENDING_JUMP:
		return "jump";
	case MST_ENDING_CALL:
		return "call";
	case MST_ENDING_RETURN:
		return "return";
	default:
		return NULL;
	}
}

static void add_edge(struct table *table, const struct context *context,
		     const struct routes *found, const struct edge *edge)
{
	const struct mst_reader *trace = context->trace;
	const struct census *census = &context->census;
	const struct mst_code_block *from =
		mst_get_code_block(trace, edge->from);
	const struct mst_code_block *to = mst_get_code_block(trace, edge->to);
	struct mst_site source = block_end(from), target = block_start(to);
	struct doubt doubt = census_doubt(census);
	struct estimate share =
		share_estimate(&edge->of_all, &found->transfers, doubt);

	table_add_place(table, trace, &source);
	/* With no line, the place is long and says as much. */
	table_add_text(table, source.line ? source.function : NULL);
	table_add_text(table, edge_kind(from, to));
	table_add_place(table, trace, &target);
	table_add_executions(table, census, share, found->transfers.weight,
			     edge->of_all.seen);
	table_add_count(table, edge->of_all.seen);
	add_bounded(table, census, share);
	add_bounded(table, census,
		    share_estimate(&edge->of_fork,
				   &found->forks[edge->fork].tally, doubt));
}

static int hotter_route(const void *a, const void *b)
{
	const struct route *left = a, *right = b;

	return heavier_first(left->instructions.weight,
			     right->instructions.weight, left->blocks[0],
			     right->blocks[0]);
}

static int hotter_edge(const void *a, const void *b)
{
	const struct edge *left = a, *right = b;

	return heavier_first(left->of_all.weight, right->of_all.weight,
			     left->from, right->from);
}

static void add_routes(struct result *result, const struct context *context,
		       struct routes *found)
{
	struct table *table = result_add_table(result, &route_layout);
	size_t rows = rows_wanted(context->options);

	if (context->census.unit == MST_UNIT_NANOSECONDS)
		table->title = "Hottest paths, by their share of time";
	if (found->nr_routes)
		qsort(found->routes, found->nr_routes, sizeof(struct route),
		      hotter_route);
	for (size_t i = 0; i < found->nr_routes && i < rows; i++)
		if (found->routes[i].seen)
			add_route(table, context, found, &found->routes[i]);
	if (table->nr_cells)
		table->note =
			"A path ends at a call, a return or a jump back. Its length is in instructions.";
	else if (found->nr_edges)
		table->note =
			"No window holds a whole path: record with a longer --window.";
}

static void add_edges(struct result *result, const struct context *context,
		      struct routes *found)
{
	struct table *table = result_add_table(result, &edge_layout);

	if (found->nr_edges)
		qsort(found->edges, found->nr_edges, sizeof(struct edge),
		      hotter_edge);
	for (size_t i = 0; i < found->nr_edges && i < context->options->top;
	     i++)
		if (found->edges[i].of_all.seen)
			add_edge(table, context, found, &found->edges[i]);
}

static void finish(void *state, struct result *result)
{
	struct paths *view = state;
	struct routes *found = router_routes(view->router);

	if (found->has_paths) {
		add_routes(result, view->context, found);
		add_edges(result, view->context, found);
	} else {
		result_add_absence(result, &absence);
	}
	router_free(view->router);
	free(view);
}

const struct view paths_view = {
	.name = "paths",
	.purpose = "branch frequencies and the hottest paths",
	.needs = NEEDS_SITES | NEEDS_DROPPED,
	.begin = begin,
	.sample = add_sample,
	.finish = finish,
};
