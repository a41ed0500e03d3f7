// SPDX-License-Identifier: GPL-2.0
/* The figures of the regions view equal those of plain loops over a full trace. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "scratch_trace.h"
#include "util/alloc.h"

#define WINDOW 300
#define NR_WINDOWS 200
#define LENGTH (WINDOW * NR_WINDOWS)
#define WINDOW_NS 1000
#define TABLE UINT64_C(0x7f0000000000)
#define TABLE_BYTES (128 << 10)
#define HOT_SPOT (TABLE + (32 << 10))
#define EARLY (TABLE + (1 << 20))
#define STACK UINT64_C(0x7ffc00000000)
#define COLD UINT64_C(0x400000)

struct range {
	uint64_t start;
	uint64_t end;
};

static const char *const functions[] = { "probe", "sweep", "call" };
static uint64_t addr[LENGTH];
static uint32_t site[LENGTH];
static int distance[LENGTH]; /* -1 at a first use */
static struct result result;

static void assert_close(double got, double expected)
{
	if (!(isnan(got) && isnan(expected)))
		ck_assert_double_eq_tol(got, expected, 1e-9);
}

/* A table with a hot spot, an array that is swept early on, and a stack. */
static void make_access(int i, uint64_t *seed)
{
	uint64_t lot = next_random(seed) % 1000, anywhere = next_random(seed);

	site[i] = lot < 600 ? 0 : lot < 800 && i < LENGTH / 2 ? 1 : 2;
	if (lot < 1)
		addr[i] = COLD;
	else if (lot < 300)
		addr[i] = HOT_SPOT + anywhere % 1024;
	else if (site[i] == 0)
		addr[i] = TABLE + anywhere % TABLE_BYTES;
	else if (site[i] == 1)
		addr[i] = EARLY + i;
	else
		addr[i] = STACK + anywhere % 256;
}

static void find_distances(void)
{
	static uint64_t stack[LENGTH];

	for (int i = 0, depth = 0; i < LENGTH; i++) {
		int at = 0;

		while (at < depth && stack[at] != addr[i] / 64)
			at++;
		distance[i] = at < depth ? at : -1;
		depth += at == depth;
		memmove(stack + 1, stack, at * sizeof(*stack));
		*stack = addr[i] / 64;
	}
}

static struct result analyse(uint32_t length)
{
	struct analysis_options options = { .block_shift = 6, .top = SIZE_MAX };
	struct scratch scratch = scratch_begin(&(struct mst_info){ 0 });

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		assert_ok(mst_writer_add_site(
			scratch.writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .function = functions[i] }));
	for (uint64_t i = 0; i < NR_WINDOWS; i++) {
		struct mst_window window = { .start_ns = i * WINDOW_NS,
					     .end_ns = i * WINDOW_NS + 1,
					     .continues = i && length == WINDOW,
					     .weight = WINDOW,
					     .unit = MST_UNIT_ACCESSES,
					     .origin = MST_ORIGIN_COUNTED,
					     .count = length,
					     .site = site + i * WINDOW,
					     .addr = addr + i * WINDOW };

		assert_ok(mst_writer_add_window(scratch.writer, &window));
	}
	return scratch_analyse(scratch, &options, view_by_name("regions"));
}

static size_t nr_rows(const char *table)
{
	return table_nr_rows(result_find(&result, table));
}

static double number(const char *table, size_t row, const char *column)
{
	return result_number(&result, table, row, column);
}

static struct range region_range(size_t id)
{
	uint64_t start = (uint64_t)number("regions", id, "start");

	return (struct range){ start, start + (uint64_t)number("regions", id,
							       "bytes") };
}

static bool is_in(int i, struct range range)
{
	return addr[i] >= range.start && addr[i] < range.end;
}

START_TEST(the_tree_finds_what_was_planted)
{
	static const struct {
		struct range range;
		double parent;
	} planted[] = {
		{ { TABLE, EARLY + LENGTH / 2 + 16 }, NAN },
		{ { TABLE, TABLE + TABLE_BYTES }, 0 },
		{ { HOT_SPOT, HOT_SPOT + 4096 }, 1 },
		{ { EARLY, EARLY + LENGTH / 2 + 16 }, 0 },
		{ { STACK, STACK + 256 }, NAN },
	};

	ck_assert_uint_eq(nr_rows("regions"), ARRAY_SIZE(planted));
	for (size_t i = 0; i < ARRAY_SIZE(planted); i++) {
		ck_assert_uint_eq(region_range(i).start,
				  planted[i].range.start);
		ck_assert_uint_eq(region_range(i).end, planted[i].range.end);
		assert_close(number("regions", i, "parent"), planted[i].parent);
	}
}
END_TEST

START_TEST(regions_equal_brute_force)
{
	for (size_t id = 0; id < nr_rows("regions"); id++) {
		double seen = 0, blocks = 0, sum = 0, by_site[3] = { 0 };
		struct range range = region_range(id);
		int most = 0;

		for (int i = 0; i < LENGTH; i++) {
			if (!is_in(i, range))
				continue;
			seen++;
			blocks += distance[i] < 0;
			sum += fmax(distance[i], 0);
			if (++by_site[site[i]] > by_site[most])
				most = (int)site[i];
		}
		assert_close(number("regions", id, "seen"), seen);
		assert_close(number("regions", id, "blocks"), blocks);
		assert_close(number("regions", id, "distance"),
			     sum / (seen - blocks));
		assert_close(number("regions", id, "share_low"), seen / LENGTH);
		assert_close(number("regions", id, "share_high"),
			     seen / LENGTH);
		assert_close(number("regions", id, "function_part"),
			     by_site[most] / seen);
		ck_assert_str_eq(
			result_text(&result, "regions", id, "function"),
			functions[most]);
	}
}
END_TEST

static double check_cell(size_t cell, uint64_t width)
{
	size_t row = (size_t)number("heatmap.cells", cell, "row");
	uint64_t column = (uint64_t)number("heatmap.cells", cell, "column");
	struct range range = { (uint64_t)number("heatmap.rows", row, "start"),
			       (uint64_t)number("heatmap.rows", row, "last") +
				       1 };
	double seen = 0, reuses = 0, sum = 0;

	for (uint64_t window = 0; window < NR_WINDOWS; window++)
		for (int j = 0;
		     window * WINDOW_NS / width == column && j < WINDOW; j++) {
			int i = (int)window * WINDOW + j;

			seen += is_in(i, range);
			reuses += is_in(i, range) && distance[i] >= 0;
			sum += is_in(i, range) ? fmax(distance[i], 0) : 0;
		}
	assert_close(number("heatmap.cells", cell, "weight"), seen);
	assert_close(number("heatmap.cells", cell, "distance"), sum / reuses);
	return seen;
}

START_TEST(the_heatmap_equals_brute_force)
{
	uint64_t width = llround(number("heatmap", 0, "column_seconds") * 1e9);
	uint64_t last_column = (uint64_t)(NR_WINDOWS - 1) * WINDOW_NS / width;
	double seen = 0;

	assert_close(number("heatmap", 0, "columns"), (double)last_column + 1);
	for (size_t cell = 0; cell < nr_rows("heatmap.cells"); cell++)
		seen += check_cell(cell, width);
	for (int i = 0; i < LENGTH; i++)
		seen += addr[i] == COLD;
	assert_close(seen, LENGTH);
}
END_TEST

/* The share of @other from the first use of @own to the last, or NAN. */
static double density(int window, struct range own, struct range other)
{
	int first = window, last = window + WINDOW - 1;
	double count = 0;

	while (first <= last && !is_in(first, own))
		first++;
	while (first <= last && !is_in(last, own))
		last--;
	for (int i = first; i <= last; i++)
		count += is_in(i, other);
	return first <= last ? count / (last - first + 1) : NAN;
}

static void check_pair(const char *table, size_t row, struct range own,
		       struct range other)
{
	double densities = 0, windows = 0, uses = 0, follows = 0, between = 0;

	for (int i = 0; i < LENGTH; i++) {
		int next = i + 1;

		if (i % WINDOW == 0 && !isnan(density(i, own, other))) {
			densities += density(i, own, other);
			windows++;
		}
		if (!is_in(i, own))
			continue;
		uses++;
		while (next % WINDOW && !is_in(next, own) &&
		       !is_in(next, other))
			next++;
		if (next % WINDOW && is_in(next, other)) {
			follows++;
			between += next - i - 1;
		}
	}
	assert_close(number(table, row, "sd"), densities / windows);
	assert_close(number(table, row, "sa"), follows / uses);
	assert_close(number(table, row, "si"), between / follows);
}

START_TEST(affinity_equals_brute_force)
{
	const char *table = "affinity.regions";

	ck_assert_uint_eq(nr_rows(table), 6);
	for (size_t row = 0; row < nr_rows(table); row++)
		check_pair(table, row,
			   region_range((size_t)number(table, row, "region")),
			   region_range((size_t)number(table, row, "other")));
	table = "affinity.blocks";
	ck_assert_uint_gt(nr_rows(table), 40);
	for (size_t row = 0; row < nr_rows(table); row++) {
		uint64_t own = (uint64_t)number(table, row, "address");
		uint64_t other =
			own + 64 * (int64_t)number(table, row, "offset");

		check_pair(table, row, (struct range){ own, own + 64 },
			   (struct range){ other, other + 64 });
	}
}
END_TEST

START_TEST(points_have_bounds_but_no_distance_or_affinity)
{
	struct result points = analyse(1);
	double share = number("regions", 0, "share");

	ck_assert(result_number(&points, "regions", 0, "share_low") < share);
	ck_assert(result_number(&points, "regions", 0, "share_high") > share);
	ck_assert(isnan(result_number(&points, "regions", 0, "distance")));
	ck_assert_ptr_null(result_find(&points, "affinity.regions"));
	ck_assert_ptr_nonnull(
		strstr(result_find(&points, "affinity")->note, "burst"));
	result_free(&points);
}
END_TEST

static void set_up(void)
{
	uint64_t seed = 1;

	for (int i = 0; i < LENGTH; i++)
		make_access(i, &seed);
	find_distances();
	result = analyse(WINDOW);
}

static void tear_down(void)
{
	result_free(&result);
}

int main(void)
{
	TCase *tests = tcase_create("regions");

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, the_tree_finds_what_was_planted);
	tcase_add_test(tests, regions_equal_brute_force);
	tcase_add_test(tests, the_heatmap_equals_brute_force);
	tcase_add_test(tests, affinity_equals_brute_force);
	tcase_add_test(tests, points_have_bounds_but_no_distance_or_affinity);
	return run_tests("regions", tests);
}
