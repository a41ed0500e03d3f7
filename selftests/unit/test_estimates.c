// SPDX-License-Identifier: GPL-2.0
/* Made-up runs whose truth is known are sampled, and the bounds must hold it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/analysis.h"
#include "scratch_trace.h"

#define WINDOW 256
#define RUN_LENGTH (UINT64_C(1) << 26)
#define PHASE_LENGTH 4096
#define ARRAY_BYTES (16 << 20)
#define TABLE_BYTES (4 << 20)
#define TABLE_BASE (UINT64_C(1) << 40)
#define NR_SEEDS 40

enum {
	SITE_SWEEP,
	SITE_PROBE
};

/* Short phases, of which about 3 in 10 probe a table; the rest sweep an array. */
static bool probes(uint64_t access)
{
	return mix64(access / PHASE_LENGTH) % 10 < 3;
}

static double true_probe_share(void)
{
	double count = 0;

	for (uint64_t i = 0; i < RUN_LENGTH; i += PHASE_LENGTH)
		count += probes(i) * PHASE_LENGTH;
	return count / RUN_LENGTH;
}

static void add_window(struct mst_writer *writer, uint64_t first, double weight)
{
	uint32_t site[WINDOW];
	uint64_t addr[WINDOW];

	for (uint64_t i = 0; i < WINDOW; i++) {
		site[i] = probes(first + i) ? SITE_PROBE : SITE_SWEEP;
		addr[i] = site[i] == SITE_PROBE ?
				  TABLE_BASE + mix64(first + i) % TABLE_BYTES :
				  (first + i) * 8 % ARRAY_BYTES;
	}
	assert_ok(mst_writer_add_window(
		writer, &(struct mst_window){ .weight = weight,
					      .unit = MST_UNIT_ACCESSES,
					      .origin = MST_ORIGIN_COUNTED,
					      .count = WINDOW,
					      .site = site,
					      .addr = addr }));
}

/* One window at a random place in each period. */
static struct scratch sample_run(uint64_t nr_windows, uint64_t seed)
{
	struct scratch scratch = scratch_begin(&(struct mst_info){ 0 });
	struct mst_event totals = {
		.type = MST_EVENT_TOTALS,
		.totals = { RUN_LENGTH, MST_ORIGIN_COUNTED },
	};
	uint64_t period = RUN_LENGTH / nr_windows;
	struct mst_site site = { .module = MST_NO_ID, .function = "sweep" };

	assert_ok(mst_writer_add_site(scratch.writer, &site));
	site.function = "probe";
	assert_ok(mst_writer_add_site(scratch.writer, &site));
	for (uint64_t start = 0; start < RUN_LENGTH; start += period)
		add_window(scratch.writer,
			   start + next_random(&seed) % (period - WINDOW),
			   (double)period);
	assert_ok(mst_writer_add_event(scratch.writer, &totals));
	return scratch;
}

static struct result analyse(struct scratch scratch, const char *function)
{
	struct analysis_options options = {
		.filter = { .functions = &function,
			    .nr_functions = !!function },
		.block_shift = 6,
		.top = SIZE_MAX,
	};

	return scratch_analyse(scratch, &options,
			       view_by_name("summary") |
				       view_by_name("functions"));
}

static double summary(const struct result *result, const char *key)
{
	return cell_number(table_get(result_find(result, ""), 0, key));
}

static double of_probe(const struct result *result, const char *key)
{
	const struct table *table = result_find(result, "functions");
	bool first = !strcmp(table_get(table, 0, "name")->text, "probe");

	return cell_number(table_get(table, first ? 0 : 1, key));
}

/* Bounds that took each access for a sample would be 16 times too narrow. */
START_TEST(share_bounds_hold_the_truth_and_are_not_loose)
{
	const uint64_t nr_windows = _i ? 1024 : 64;
	double truth = true_probe_share();
	double error = sqrt(truth * (1 - truth) / (double)nr_windows);
	int held = 0;

	for (int seed = 0; seed < NR_SEEDS; seed++) {
		struct result result =
			analyse(sample_run(nr_windows, seed), NULL);
		double low = of_probe(&result, "share_low");
		double high = of_probe(&result, "share_high");

		held += low <= truth && truth <= high;
		ck_assert_double_lt(high - low, 5.5 * error);
		ck_assert_double_eq(summary(&result, "accesses.low"),
				    RUN_LENGTH);
		ck_assert_double_eq(summary(&result, "accesses.high"),
				    RUN_LENGTH);
		result_free(&result);
	}
	ck_assert_int_ge(held, NR_SEEDS * 9 / 10);
}
END_TEST

START_TEST(a_filtered_total_is_an_estimate)
{
	double truth = true_probe_share() * RUN_LENGTH;
	int held = 0;

	for (int seed = 0; seed < NR_SEEDS; seed++) {
		struct result result = analyse(sample_run(256, seed), "probe");
		double low = summary(&result, "accesses.low");
		double high = summary(&result, "accesses.high");

		held += low <= truth && truth <= high;
		ck_assert_double_lt(high - low, truth / 2);
		result_free(&result);
	}
	ck_assert_int_ge(held, NR_SEEDS * 9 / 10);
}
END_TEST

START_TEST(data_size_bounds_hold_the_truth)
{
	const uint64_t nr_windows = UINT64_C(16) << 2 * _i;
	const double truth = ARRAY_BYTES + TABLE_BYTES;

	for (int seed = 0; seed < 5; seed++) {
		struct result result =
			analyse(sample_run(nr_windows, seed), NULL);
		double value = summary(&result, "data_size.value");

		ck_assert_double_le(summary(&result, "data_size.low"), truth);
		ck_assert_double_ge(summary(&result, "data_size.high"), truth);
		ck_assert(!isnan(value) == (nr_windows >= 30));
		if (nr_windows >= 1024)
			ck_assert_double_eq_tol(value, truth, truth / 10);
		result_free(&result);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("bounds");

	tcase_add_loop_test(
		tests, share_bounds_hold_the_truth_and_are_not_loose, 0, 2);
	tcase_add_test(tests, a_filtered_total_is_an_estimate);
	tcase_add_loop_test(tests, data_size_bounds_hold_the_truth, 0, 5);
	return run_tests("estimates", tests);
}
