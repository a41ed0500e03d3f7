// SPDX-License-Identifier: GPL-2.0
/* Shared lines, against a comparison of every two sides, byte by byte. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/claims.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define BASE 0x100000
#define LINE 64
#define NR_LINES 200
#define NR_THREADS 3
#define NR_SITES 4
#define NR_SIDES (NR_THREADS * NR_SITES)
#define WINDOW 40

struct side {
	double count;
	bool bytes[LINE];
};

static uint32_t size_of(uint32_t site)
{
	return site < 2 ? 8 : 3;
}

static struct scratch begin_trace(uint32_t capabilities)
{
	struct scratch scratch = scratch_begin(&(struct mst_info){
		.source = "test", .capabilities = capabilities });

	for (uint32_t i = 0; i < NR_SITES; i++)
		assert_ok(mst_writer_add_site(
			scratch.writer, &(struct mst_site){ .module = MST_NO_ID,
							    .ip = 1 + i,
							    .size = size_of(i),
							    .kind = i % 2 }));
	return scratch;
}

static void add_window(struct scratch scratch, struct mst_window window)
{
	window.weight = window.count;
	window.unit = MST_UNIT_ACCESSES;
	window.origin = MST_ORIGIN_COUNTED;
	window.end_ns = window.start_ns + 10;
	assert_ok(mst_writer_add_window(scratch.writer, &window));
}

static void repeat(struct scratch scratch, struct mst_window window,
		   uint32_t site, uint64_t address)
{
	uint32_t *sites = xcalloc(window.count, sizeof(*sites));
	uint64_t *addr = xcalloc(window.count, sizeof(*addr));

	for (uint32_t i = 0; i < window.count; i++) {
		sites[i] = site;
		addr[i] = address;
	}
	window.site = sites;
	window.addr = addr;
	add_window(scratch, window);
	free(sites);
	free(addr);
}

static struct result analyse(struct scratch scratch, unsigned int block_shift)
{
	struct analysis_options options = { .block_shift = block_shift,
					    .top = SIZE_MAX };

	return scratch_analyse(scratch, &options, view_by_name("sharing"));
}

static size_t nr_lines(const struct result *result)
{
	return table_nr_rows(result_find(result, "sharing"));
}

static void add_random_window(struct scratch scratch,
			      struct side sides[][NR_SIDES], uint64_t *random)
{
	uint32_t tid = next_random(random) % NR_THREADS, site[WINDOW];
	uint64_t addr[WINDOW];

	for (uint32_t i = 0; i < WINDOW; i++) {
		uint64_t lines = 1 + next_random(random) % (NR_LINES - 1);
		uint64_t first = next_random(random) % (lines * LINE);

		site[i] = next_random(random) % NR_SITES;
		addr[i] = BASE + first;
		for (uint64_t at = first; at < first + size_of(site[i]); at++) {
			struct side *side =
				&sides[at / LINE][tid * NR_SITES + site[i]];

			side->count += at == first || at % LINE == 0;
			side->bytes[at % LINE] = true;
		}
	}
	add_window(scratch, (struct mst_window){ .tid = tid,
						 .count = WINDOW,
						 .site = site,
						 .addr = addr });
}

static double contested(const struct side sides[NR_SIDES], bool truly)
{
	double most = 0;

	for (int a = 0; a < NR_SIDES; a++)
		for (int b = 0; b < NR_SIDES; b++) {
			bool overlap = false;

			for (int i = 0; i < LINE; i++)
				overlap |=
					sides[a].bytes[i] && sides[b].bytes[i];
			if (a / NR_SITES != b / NR_SITES && a % 2 &&
			    overlap == truly)
				most = fmax(most, fmin(sides[a].count,
						       sides[b].count));
		}
	return most;
}

START_TEST(lines_equal_brute_force)
{
	static struct side sides[NR_LINES][NR_SIDES];
	struct scratch scratch = begin_trace(MST_CAN_STORES);
	uint64_t random = 1 + _i;
	struct result result;
	size_t shared = 0;

	memset(sides, 0, sizeof(sides));
	for (int i = 0; i < 60; i++)
		add_random_window(scratch, sides, &random);
	result = analyse(scratch, 6);
	for (size_t i = 0; i < NR_LINES; i++)
		shared +=
			contested(sides[i], true) + contested(sides[i], false) >
			0;
	ck_assert_uint_eq(nr_lines(&result), shared);
	for (size_t row = 0; row < shared; row++) {
#define CELL(key) result_number(&result, "sharing", row, key)
		const struct side *line =
			sides[((size_t)CELL("address") - BASE) / LINE];
		double truly = contested(line, true),
		       falsely = contested(line, false);
		unsigned int threads = 0, writers = 0;

		for (int i = 0; i < NR_SIDES; i++) {
			threads |= (line[i].count > 0) << i / NR_SITES;
			writers |= (line[i].count > 0 && i % 2) << i / NR_SITES;
		}
		ck_assert_double_eq(CELL("contested_true"), truly);
		ck_assert_double_eq(CELL("contested_false"), falsely);
		ck_assert_double_eq(CELL("threads"),
				    __builtin_popcount(threads));
		ck_assert_double_eq(CELL("writers"),
				    __builtin_popcount(writers));
		ck_assert_str_eq(result_text(&result, "sharing", row, "kind"),
				 falsely > truly ? "false" : "true");
#undef CELL
	}
	result_free(&result);
}
END_TEST

START_TEST(the_block_size_decides_what_is_one_line)
{
	struct scratch scratch = begin_trace(MST_CAN_STORES);
	struct result result;

	repeat(scratch, (struct mst_window){ .tid = 1, .count = 9 }, 1, BASE);
	repeat(scratch,
	       (struct mst_window){ .tid = 2, .count = 5, .start_ns = 99 }, 0,
	       BASE + LINE);
	result = analyse(scratch, 6 + _i);
	ck_assert_uint_eq(nr_lines(&result), _i);
	if (_i) {
		ck_assert_double_eq(
			result_number(&result, "sharing", 0, "concurrent"), 0);
		ck_assert_str_eq(
			result_text(&result, "sharing_sides", 1, "bytes"),
			"64-71");
	}
	result_free(&result);
}
END_TEST

START_TEST(other_processes_and_early_set_up_share_nothing)
{
	struct mst_window first = { .tid = 1, .count = MST_WINDOW_MAX };
	struct scratch scratch = begin_trace(MST_CAN_STORES);
	struct result result;

	repeat(scratch, first, 1, BASE);
	for (uint32_t i = 0; i < CLAIMS_BACKLOG / MST_WINDOW_MAX; i++)
		repeat(scratch, first, 1, BASE + LINE);
	repeat(scratch, (struct mst_window){ .tid = 2, .count = 5 }, 1, BASE);
	repeat(scratch, (struct mst_window){ .space = 1, .tid = 3, .count = 5 },
	       1, BASE + LINE);
	repeat(scratch, (struct mst_window){ .space = 1, .tid = 4, .count = 5 },
	       0, 0);
	result = analyse(scratch, 6);
	ck_assert_uint_eq(nr_lines(&result), 0);
	result_free(&result);
}
END_TEST

START_TEST(without_stores_sharing_is_unknown)
{
	struct result result = analyse(begin_trace(0), 6);

	ck_assert_int_eq(result_find(&result, "sharing")->layout->shape,
			 SHAPE_NULL);
	result_free(&result);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("sharing");

	tcase_add_loop_test(tests, lines_equal_brute_force, 0, 3);
	tcase_add_loop_test(tests, the_block_size_decides_what_is_one_line, 0,
			    2);
	tcase_add_test(tests, other_processes_and_early_set_up_share_nothing);
	tcase_add_test(tests, without_stores_sharing_is_unknown);
	return run_tests("sharing", tests);
}
