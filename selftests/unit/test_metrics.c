// SPDX-License-Identifier: GPL-2.0
/* On a full trace, every metric equals what its definition gives when counted. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/metrics/timeline.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define NR_ACCESSES 24000
#define NR_THREADS 3 /* the last has an address space of its own */
#define NR_OBJECTS 2
#define BASE UINT64_C(0x100000000)
#define OBJECT_BYTES (UINT64_C(1) << 32)
#define SPAN 256
#define CACHE_BLOCKS 512
#define COLD UINT32_MAX

static const struct code {
	const char *function;
	uint32_t line;
	uint32_t size;
	enum mst_class class;
} codes[] = {
	{ "sweep", 1, 8, MST_CLASS_STRIDED },
	{ "sweep", 1, 4, MST_CLASS_CONSTANT },
	{ "sweep", 2, 2, MST_CLASS_IRREGULAR },
	{ "probe", 3, 32, MST_CLASS_IRREGULAR },
	{ "probe", 4, 1, MST_CLASS_STRIDED },
};

static const char *const object_names[NR_OBJECTS] = { "low", "high" };
static const unsigned int block_shifts[] = { 6, 3, 12, 21 };

static struct access {
	const struct code *code;
	uint64_t addr;
	uint64_t start_ns; /* of its window */
	unsigned int thread;
	unsigned int position; /* in its thread */

	/* Worked out from the definitions: */
	unsigned int block; /* the first access of its space to that block */
	uint32_t distance;
	unsigned int age; /* accesses of its thread since it had the block */
	unsigned int fetcher;
	double used; /* the share of the block that it is the first to use */
} accesses[NR_ACCESSES];

static unsigned int shift;
static size_t nr_windows;

static unsigned int object_of(const struct access *access)
{
	return (access->addr - BASE) / OBJECT_BYTES;
}

static unsigned int space_of(unsigned int thread)
{
	return thread == NR_THREADS - 1;
}

static uint64_t address(size_t site, uint64_t *steps, uint64_t *state)
{
	uint64_t bytes = UINT64_C(1) << shift, random = next_random(state);

	if (codes[site].class == MST_CLASS_CONSTANT)
		return BASE + 3 * bytes;
	if (codes[site].class == MST_CLASS_STRIDED)
		return BASE + steps[site]++ % 1500 * (bytes / 8 * (site + 1));
	return BASE + random % NR_OBJECTS * OBJECT_BYTES +
	       (random >> 8) % (bytes * (site == 2 ? 40 : 900));
}

static void define(struct scratch *scratch)
{
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		assert_ok(mst_writer_add_site(
			scratch->writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .ip = 0x1000 + i,
					    .size = codes[i].size,
					    .function = codes[i].function,
					    .file = "a.c",
					    .line = codes[i].line }));
	for (int i = 0; i < 2 * NR_OBJECTS; i++)
		assert_ok(mst_writer_add_event(
			scratch->writer,
			&(struct mst_event){
				.type = MST_EVENT_ALLOCATION,
				.space = i / NR_OBJECTS,
				.allocation = {
					.storage = MST_STORAGE_STATIC,
					.start = BASE +
						 i % NR_OBJECTS * OBJECT_BYTES,
					.bytes = OBJECT_BYTES,
					.site = MST_NO_ID,
					.caller = MST_NO_ID,
					.name = object_names[i % NR_OBJECTS],
				} }));
}

/* Threads keep their own time, so windows come out of order. */
static struct scratch make_trace(void)
{
	struct scratch scratch =
		scratch_begin(&(struct mst_info){ .source = "test" });
	uint64_t state = shift, steps[NR_THREADS][ARRAY_SIZE(codes)] = { 0 };
	uint64_t clocks[NR_THREADS] = { 0 }, addr[NR_ACCESSES];
	uint32_t positions[NR_THREADS] = { 0 }, site[NR_ACCESSES];

	define(&scratch);
	nr_windows = 0;
	for (size_t done = 0; done < NR_ACCESSES; nr_windows++) {
		unsigned int thread = next_random(&state) % NR_THREADS;
		/* The first is long enough to settle the classes. */
		uint32_t count =
			done ? 1 + (400 >> next_random(&state) % 12) : 900;
		struct mst_window window = {
			.space = space_of(thread),
			.tid = 100 + thread,
			.start_ns = clocks[thread] +=
			1 + next_random(&state) % 99999,
			.end_ns = clocks[thread],
			.continues = positions[thread] > 0,
			.count = MIN(count, NR_ACCESSES - done),
			.weight = (double)MIN(count, NR_ACCESSES - done),
			.unit = MST_UNIT_ACCESSES,
			.origin = MST_ORIGIN_COUNTED,
			.site = site,
			.addr = addr,
		};

		for (uint32_t i = 0; i < window.count; i++) {
			site[i] = next_random(&state) % ARRAY_SIZE(codes);
			addr[i] = address(site[i], steps[thread], &state);
			accesses[done++] = (struct access){
				.code = &codes[site[i]],
				.addr = addr[i],
				.start_ns = window.start_ns,
				.thread = thread,
				.position = positions[thread]++,
			};
		}
		assert_ok(mst_writer_add_window(scratch.writer, &window));
	}
	return scratch;
}

/* The 64ths of its block, or the bytes of a smaller one, that it touches. */
static uint64_t pieces_of(const struct access *access)
{
	uint64_t pieces = 0;

	for (uint64_t at = access->addr; at < access->addr + access->code->size;
	     at++)
		if (at >> shift == access->addr >> shift)
			pieces |= UINT64_C(1) << (at % (1 << shift) >>
						  (shift - MIN(shift, 6)));
	return pieces;
}

/* With a stack of each block's latest access, searched from its top. */
static void follow_thread(unsigned int thread)
{
	static unsigned int stack[NR_ACCESSES];
	static uint64_t pieces[NR_ACCESSES]; /* by fetcher */
	size_t depth = 0;

	for (unsigned int i = 0; i < NR_ACCESSES; i++) {
		struct access *now = &accesses[i];
		size_t at = 0;

		if (now->thread != thread)
			continue;
		while (at < depth && accesses[stack[at]].block != now->block)
			at++;
		now->distance = at < depth ? at : COLD;
		now->age = at < depth ? now->position -
						accesses[stack[at]].position :
					COLD;
		now->fetcher = now->distance < CACHE_BLOCKS ?
				       accesses[stack[at]].fetcher :
				       i;
		if (now->fetcher == i)
			pieces[i] = 0;
		now->used = ldexp(__builtin_popcountll(pieces_of(now) &
						       ~pieces[now->fetcher]),
				  -(int)MIN(shift, 6));
		pieces[now->fetcher] |= pieces_of(now);
		depth += at == depth;
		memmove(stack + 1, stack, at * sizeof(*stack));
		stack[0] = i;
	}
}

static void follow_definitions(void)
{
	struct map firsts = { 0 };

	for (unsigned int i = 0; i < NR_ACCESSES; i++) {
		uint64_t key = 2 * (accesses[i].addr >> shift) +
			       space_of(accesses[i].thread);

		if (!map_get(&firsts, key))
			map_put(&firsts, key, i + 1);
		accesses[i].block = map_get(&firsts, key) - 1;
	}
	map_clear(&firsts);
	for (unsigned int thread = 0; thread < NR_THREADS; thread++)
		follow_thread(thread);
}

static struct result analyse(const char *views, const char *depth)
{
	struct analysis_options options = {
		.block_shift = shift,
		.top = SIZE_MAX,
		.named = view_by_name(views),
		.settings = { { &depth_setting, depth },
			      { metrics_view.settings[0],
				"function,line,object,thread,interval" } },
	};
	struct result result =
		scratch_analyse(make_trace(), &options, options.named);

	follow_definitions();
	return result;
}

struct row {
	const struct result *result;
	const char *table;
	size_t index;
};

static double number(struct row row, const char *column)
{
	return result_number(row.result, row.table, row.index, column);
}

static void expect(struct row row, const char *column, double expected)
{
	double found = number(row, column);

	if (!(fabs(found - expected) <= 1e-9 * (1 + expected)) &&
	    !(isnan(found) && isnan(expected)))
		ck_abort_msg("%s, row %zu, %s: %g, not %g", row.table,
			     row.index, column, found, expected);
}

/* An interval shares a block equally among classes, a part by their accesses. */
static void check_blocks(struct row row, const bool *in, double seen,
			 bool is_interval)
{
	double(*counts)[NR_CLASSES] = xcalloc(NR_ACCESSES, sizeof(*counts));
	double blocks = 0, by_class[NR_CLASSES] = { 0 };

	for (size_t i = 0; i < NR_ACCESSES; i++) {
		double *count =
			&counts[accesses[i].block][accesses[i].code->class];

		if (in[i])
			*count = is_interval ? 1 : *count + 1;
	}
	for (size_t i = 0; i < NR_ACCESSES; i++) {
		double all = counts[i][1] + counts[i][2] + counts[i][3];

		blocks += all > 0;
		for (int class = 0; all > 0 && class < NR_CLASSES; class ++)
			by_class[class] += counts[i][class] / all;
	}
	free(counts);
	expect(row, "blocks.all", blocks);
	expect(row, "footprint.value", ldexp(blocks, (int)shift));
	expect(row, "footprint.high", ldexp(blocks, (int)shift));
	expect(row, "blocks.constant", by_class[MST_CLASS_CONSTANT]);
	expect(row, "blocks.strided", by_class[MST_CLASS_STRIDED]);
	expect(row, "blocks.irregular", by_class[MST_CLASS_IRREGULAR]);
	expect(row, "blocks.strided_share",
	       by_class[MST_CLASS_STRIDED] / blocks);
	expect(row, "blocks.irregular_share",
	       by_class[MST_CLASS_IRREGULAR] / blocks);
	expect(row, "growth.all", blocks / seen);
	expect(row, "growth.strided", by_class[MST_CLASS_STRIDED] / seen);
	expect(row, "growth.irregular", by_class[MST_CLASS_IRREGULAR] / seen);
	expect(row, "accesses_per_block", seen / blocks);
}

static void check_distances(struct row row, const bool *in, double seen)
{
	double sum = 0, reuses = 0, longest = NAN, bins[11] = { 0 };
	char column[40];

	for (size_t i = 0; i < NR_ACCESSES; i++) {
		size_t bin = 0;

		if (!in[i] || accesses[i].distance == COLD)
			continue;
		while (accesses[i].distance >= 2u << 2 * bin)
			bin++;
		bins[bin]++;
		reuses++;
		sum += accesses[i].distance;
		longest = fmax(longest, accesses[i].distance);
	}
	expect(row, "distance.mean", sum / reuses);
	expect(row, "distance.max", longest);
	expect(row, "distance.cold", 1 - reuses / seen);
	for (size_t bin = 0; bin < ARRAY_SIZE(bins); bin++) {
		snprintf(column, sizeof(column), "distance.histogram.%u",
			 (1u << 2 * bin) / 2);
		expect(row, column, bins[bin] / seen);
	}
}

static void check_row(struct row row, const bool *in, bool is_interval)
{
	double count[NR_CLASSES] = { 0 }, fresh[NR_CLASSES] = { 0 };
	double seen = 0, all_fresh = 0, fetches = 0, used = 0;

	for (size_t i = 0; i < NR_ACCESSES; i++) {
		const struct access *access = &accesses[i];
		bool is_fresh = in[i] && access->age > access->position % SPAN;

		seen += in[i];
		count[access->code->class] += in[i];
		all_fresh += is_fresh;
		fresh[access->code->class] += is_fresh;
		fetches += in[i] && access->fetcher == i;
		used += in[is_interval ? i : access->fetcher] * access->used;
	}
	ck_assert(seen > 0);
	expect(row, "seen", seen);
	expect(row, "accesses", seen);
	expect(row, "portion", seen / NR_ACCESSES);
	expect(row, "classes.constant", count[MST_CLASS_CONSTANT] / seen);
	expect(row, "classes.irregular", count[MST_CLASS_IRREGULAR] / seen);
	expect(row, "span_growth.all", all_fresh / seen);
	expect(row, "span_growth.strided_share",
	       fresh[MST_CLASS_STRIDED] / all_fresh);
	expect(row, "span_growth.irregular_share",
	       fresh[MST_CLASS_IRREGULAR] / all_fresh);
	expect(row, "fetch_rate", fetches / seen);
	expect(row, "line_use",
	       fetches > 0 && used > 0 ? fmin(used / fetches, 1) : NAN);
	check_blocks(row, in, seen, is_interval);
	check_distances(row, in, seen);
}

static bool is_called(const struct access *access, const char *name)
{
	char *end;
	unsigned long tid = strtoul(name, &end, 10);

	if (!*end)
		return tid == 100 + access->thread;
	if (strncmp(name, "a.c:", 4) == 0)
		return strtoul(name + 4, NULL, 10) == access->code->line;
	return !strcmp(name, "run") || !strcmp(name, access->code->function) ||
	       !strcmp(name, object_names[object_of(access)]);
}

static void check_parts(const struct result *result, const char *table,
			size_t count)
{
	static bool in[NR_ACCESSES];

	ck_assert_uint_eq(table_nr_rows(result_find(result, table)), count);
	for (size_t row = 0; row < count; row++) {
		const char *name = result_text(result, table, row, "name");

		for (size_t i = 0; i < NR_ACCESSES; i++)
			in[i] = is_called(&accesses[i], name);
		check_row((struct row){ result, table, row }, in, false);
	}
}

/* Its windows are those that start between its bounds. */
static void check_interval(struct row row, const char *column)
{
	const char *span =
		result_text(row.result, row.table, row.index, column);
	uint64_t from = llround(1e9 * strtod(span, NULL));
	uint64_t to = llround(1e9 * strtod(strchr(span, ':') + 1, NULL));
	static bool in[NR_ACCESSES];

	for (size_t i = 0; i < NR_ACCESSES; i++)
		in[i] = accesses[i].start_ns >= from &&
			accesses[i].start_ns < to;
	check_row(row, in, true);
}

START_TEST(parts_equal_their_definitions)
{
	struct result result;

	shift = block_shifts[_i];
	result = analyse("metrics", "3");
	check_parts(&result, "metrics.run", 1);
	check_parts(&result, "metrics.functions", 2);
	check_parts(&result, "metrics.lines", 4);
	check_parts(&result, "metrics.objects", NR_OBJECTS);
	check_parts(&result, "metrics.threads", NR_THREADS);
	for (size_t i = 0; i < 8; i++)
		check_interval((struct row){ &result, "metrics.intervals", i },
			       "name");
	result_free(&result);
}
END_TEST

START_TEST(the_tree_goes_down_to_each_window)
{
	struct row row = { .table = "time.intervals" };
	struct result result;
	size_t nr_leaves = 0, nr_rows;

	shift = 6;
	result = analyse("time", "all");
	row.result = &result;
	nr_rows = table_nr_rows(result_find(&result, row.table));
	for (; row.index < nr_rows; row.index++) {
		bool is_leaf = number(row, "leaf") > 0;

		nr_leaves += is_leaf;
		ck_assert(is_leaf == (number(row, "windows") == 1));
		if (row.index % 11 == 0)
			check_interval(row, "time");
	}
	ck_assert_uint_eq(nr_leaves, nr_windows);
	check_interval((struct row){ &result, "time.phases", 0 }, "time");
	result_free(&result);
}
END_TEST

static void check_length(struct row row, unsigned int length)
{
	double blocks = 0, pieces = 0, firsts = 0, strided = 0;
	double in_piece[NR_THREADS] = { 0 };

	for (const struct access *at = accesses; at < accesses + NR_ACCESSES;
	     at++) {
		bool is_first = at->age > at->position % length;

		firsts += is_first;
		strided += is_first && at->code->class == MST_CLASS_STRIDED;
		in_piece[at->thread] += is_first;
		if (at->position % length < length - 1)
			continue;
		pieces++;
		blocks += in_piece[at->thread];
		in_piece[at->thread] = 0;
	}
	expect(row, "accesses", length);
	expect(row, "pieces", pieces);
	expect(row, "blocks", blocks / pieces);
	expect(row, "growth", blocks / pieces / length);
	expect(row, "strided_share", strided / firsts);
}

START_TEST(footprints_by_length_equal_their_definition)
{
	struct result result;

	shift = block_shifts[_i];
	result = analyse("time", "0");
	for (size_t i = 0; i < 10; i++)
		check_length((struct row){ &result, "time.lengths", i },
			     8 << i);
	result_free(&result);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("full");

	tcase_add_loop_test(tests, parts_equal_their_definitions, 0,
			    ARRAY_SIZE(block_shifts));
	tcase_add_test(tests, the_tree_goes_down_to_each_window);
	tcase_add_loop_test(tests, footprints_by_length_equal_their_definition,
			    0, 2);
	return run_tests("metrics", tests);
}
