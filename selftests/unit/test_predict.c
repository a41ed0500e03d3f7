// SPDX-License-Identifier: GPL-2.0
/* Full traces against brute force, and samples of them against the full ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/blocks.h"
#include "analysis/predict/layer.h"
#include "scratch_trace.h"
#include "trace/hash.h"
#include "util/alloc.h"

#define BLOCK UINT64_C(64)
#define WINDOW 512
#define SHORT_RUN 6000
#define LONG_RUN (1 << 20)
#define NR_SEEDS 12
#define ARRAY_BASE (UINT64_C(1) << 30)
#define TABLE_BASE (UINT64_C(2) << 30)
#define ONCE_BASE (UINT64_C(3) << 30)
#define ONCE_BYTES (UINT64_C(8) << 20)
#define L1_BYTES (6 << 10)

enum {
	SITE_SWEEP,
	SITE_PROBE,
	NR_SITES
};

static const char *names[NR_SITES] = { "sweep", "probe" };

/* One access in four, by chance, probes a table; the others sweep an array. */
struct program {
	uint64_t length;
	uint64_t array_blocks;
	uint64_t table_blocks;
	uint64_t (*offset_at)(uint64_t i); /* in place of both, or NULL */
};

static const struct program small = { SHORT_RUN, 150, 100, NULL };
static const struct program large = { LONG_RUN, 8192, 2048, NULL };

static uint32_t site_at(uint64_t i)
{
	return mix64(i + 1) % 4 ? SITE_SWEEP : SITE_PROBE;
}

static uint64_t address_at(const struct program *program, uint64_t i)
{
	if (program->offset_at)
		return ARRAY_BASE + program->offset_at(i);
	if (site_at(i) == SITE_PROBE)
		return TABLE_BASE + mix64(~i) % (program->table_blocks * BLOCK);
	return ARRAY_BASE + i * 8 % (program->array_blocks * BLOCK);
}

static struct scratch begin_trace(void)
{
	struct scratch scratch = scratch_begin(
		&(struct mst_info){ .capabilities = MST_CAN_STORES });
	const struct mst_cell cells[] = {
		{ MST_CELL_TEXT, .text = "l1d_bytes" },
		{ MST_CELL_UNSIGNED, .u = L1_BYTES },
	};
	const struct mst_table machine = {
		.name = "machine",
		.nr_columns = 2,
		.nr_rows = 1,
		.columns = (const char *[]){ "name", "value" },
		.cells = cells,
	};

	assert_ok(mst_writer_add_table(scratch.writer, &machine));
	for (int i = 0; i < NR_SITES; i++)
		assert_ok(mst_writer_add_site(
			scratch.writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .function = names[i] }));
	return scratch;
}

static void add_totals(struct scratch *scratch, uint64_t accesses)
{
	assert_ok(mst_writer_add_event(
		scratch->writer,
		&(struct mst_event){
			.type = MST_EVENT_TOTALS,
			.totals = { accesses, MST_ORIGIN_COUNTED } }));
}

static void add_window(struct scratch *scratch, const struct program *program,
		       uint64_t first, struct mst_window window)
{
	uint32_t site[WINDOW];
	uint64_t addr[WINDOW];

	for (uint32_t i = 0; i < window.count; i++) {
		site[i] = program->offset_at ? (first + i) % NR_SITES :
					       site_at(first + i);
		addr[i] = address_at(program, first + i);
	}
	window.unit = MST_UNIT_ACCESSES;
	window.origin = MST_ORIGIN_COUNTED;
	window.site = site;
	window.addr = addr;
	assert_ok(mst_writer_add_window(scratch->writer, &window));
}

/* Windows of @length at a random place in each @period of [@from, @to). */
static void add_windows(struct scratch *scratch, const struct program *program,
			uint64_t from, uint64_t to, uint32_t length,
			uint64_t period, uint64_t *seed)
{
	for (uint64_t start = from; start < to; start += period)
		add_window(scratch, program,
			   start + next_random(seed) % (period - length + 1),
			   (struct mst_window){
				   .count = length,
				   .weight = (double)period,
				   .continues = start && period == length });
}

static struct scratch sampled(const struct program *program, uint32_t length,
			      uint64_t period, uint64_t seed)
{
	struct scratch scratch = begin_trace();

	add_windows(&scratch, program, 0, program->length, length, period,
		    &seed);
	add_totals(&scratch, program->length);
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
			       view_by_name("summary") | view_by_name("mrc") |
				       view_by_name("footprint"));
}

/* The misses of each site in the small program, from a cache that is a list. */
static void simulate(size_t capacity, double misses[NR_SITES],
		     double accesses[NR_SITES])
{
	uint64_t cache[SHORT_RUN];
	size_t used = 0;

	for (uint64_t i = 0; i < SHORT_RUN; i++) {
		uint64_t block = address_at(&small, i) / BLOCK;
		size_t at = 0;

		while (at < used && cache[at] != block)
			at++;
		accesses[site_at(i)]++;
		if (at == used) {
			misses[site_at(i)]++;
			used += used < capacity;
			at = used - 1;
		}
		memmove(cache + 1, cache, at * sizeof(*cache));
		cache[0] = block;
	}
}

static void assert_exact(const struct result *result, const char *table,
			 size_t row, double truth)
{
	ck_assert_double_eq_tol(result_number(result, table, row, "value"),
				truth, 1e-9);
	ck_assert_double_eq_tol(result_number(result, table, row, "low"), truth,
				1e-9);
	ck_assert_double_eq_tol(result_number(result, table, row, "high"),
				truth, 1e-9);
	ck_assert_str_eq(result_text(result, table, row, "method"), "exact");
}

/* Under a filter the function still shares the cache with the other. */
START_TEST(a_full_trace_misses_as_a_simulated_cache)
{
	struct result result =
		analyse(sampled(&small, 500, 500, 0), _i ? "probe" : NULL);

	for (size_t row = 0; row < 4; row++) {
		double misses[NR_SITES] = { 0 }, accesses[NR_SITES] = { 0 };

		simulate(64 << row, misses, accesses);
		assert_exact(&result, "miss_ratio", row,
			     _i ? misses[SITE_PROBE] / accesses[SITE_PROBE] :
				  (misses[0] + misses[1]) / SHORT_RUN);
	}
	result_free(&result);
}
END_TEST

START_TEST(functions_share_the_misses_of_the_machines_cache)
{
	struct result result = analyse(sampled(&small, 500, 500, 0), NULL);
	double misses[NR_SITES] = { 0 }, accesses[NR_SITES] = { 0 };

	simulate(L1_BYTES / BLOCK, misses, accesses);
	assert_exact(&result, "caches", 0, (misses[0] + misses[1]) / SHORT_RUN);
	for (size_t row = 0; row < NR_SITES; row++) {
		int site = !strcmp(
			result_text(&result, "function_misses", row, "name"),
			"probe");

		ck_assert_double_eq(result_number(&result, "function_misses",
						  row, "misses.value"),
				    misses[site]);
		ck_assert_double_eq_tol(
			result_number(&result, "function_misses", row,
				      "share_low"),
			misses[site] / (misses[0] + misses[1]), 1e-9);
	}
	result_free(&result);
}
END_TEST

static double count_footprint(const uint64_t *blocks, size_t count,
			      size_t length)
{
	struct map uses = { 0 }; /* one more than there are in the window */
	double sum = 0, distinct = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t before = map_get(&uses, blocks[i]);

		distinct += before <= 1;
		map_put(&uses, blocks[i], before ? before + 1 : 2);
		if (i + 1 < length)
			continue;
		sum += distinct;
		before = map_get(&uses, blocks[i + 1 - length]);
		map_put(&uses, blocks[i + 1 - length], before - 1);
		distinct -= before == 2;
	}
	map_clear(&uses);
	return sum / (double)(count - length + 1);
}

START_TEST(a_full_trace_has_the_footprint_of_a_sliding_window)
{
	struct result result =
		analyse(sampled(&small, 500, 500, 0), _i ? "probe" : NULL);
	uint64_t blocks[SHORT_RUN];
	size_t count = 0, row = 0;

	for (uint64_t i = 0; i < SHORT_RUN; i++)
		if (!_i || site_at(i) == SITE_PROBE)
			blocks[count++] = address_at(&small, i) / BLOCK;
	for (size_t length = 1; length <= count; length *= 2)
		assert_exact(&result, "footprint", row++,
			     BLOCK * count_footprint(blocks, count, length));
	ck_assert_uint_eq(table_nr_rows(result_find(&result, "footprint")),
			  row);
	result_free(&result);
}
END_TEST

/* All of the first part, and then half the rate in each part of twice the length. */
static struct scratch adaptive(uint64_t seed)
{
	struct scratch scratch = begin_trace();
	uint64_t period = WINDOW;

	for (uint64_t from = 0, to = LONG_RUN / 64; from < LONG_RUN;
	     from = to, to *= 2, period *= 2)
		add_windows(&scratch, &large, from, to, WINDOW, period, &seed);
	add_totals(&scratch, LONG_RUN);
	return scratch;
}

static void add_hashed(struct scratch *scratch, uint64_t first, double rate,
		       uint64_t seed)
{
	static uint32_t site[MST_WINDOW_MAX];
	static uint64_t addr[MST_WINDOW_MAX];
	struct mst_window window = { .site = site, .addr = addr };

	for (uint64_t i = first; i < first + MST_WINDOW_MAX; i++) {
		site[window.count] = site_at(i);
		addr[window.count] = address_at(&large, i);
		window.count += hash_selects(
			hash_block(seed, addr[window.count] / BLOCK), rate);
	}
	assert_ok(mst_writer_add_hashed(
		scratch->writer,
		&(struct mst_hashed){ MST_HASH_CRC32C_LOW, seed, BLOCK, rate,
				      &window }));
}

static struct scratch spatial(uint64_t seed)
{
	struct scratch scratch = sampled(&large, WINDOW, 16384, seed);

	for (uint64_t first = 0; first < LONG_RUN; first += MST_WINDOW_MAX)
		add_hashed(&scratch, first,
			   first < LONG_RUN / 8 ? 1.0 / 8 : 1.0 / 32, seed);
	return scratch;
}

static struct scratch uniform(uint64_t seed)
{
	return sampled(&large, WINDOW, 16384, seed);
}

struct score {
	double points;
	double held;
	double error;
};

static void score_curve(struct score *score, const struct result *truth,
			const struct result *result, const char *key,
			bool is_relative)
{
	for (size_t row = 0; row < table_nr_rows(result_find(truth, key));
	     row++) {
		double value = result_number(truth, key, row, "value");

		score->points++;
		score->held +=
			result_number(result, key, row, "low") <= value &&
			value <= result_number(result, key, row, "high");
		score->error +=
			fabs(result_number(result, key, row, "value") - value) /
			(is_relative ? value : 1);
	}
}

START_TEST(samples_predict_the_curves_within_their_bounds)
{
	static const struct {
		struct scratch (*record)(uint64_t seed);
		const char *function;
		int nr_seeds;
		double error;
	} cases[] = {
		{ uniform, NULL, NR_SEEDS, 0.015 },
		{ uniform, "probe", NR_SEEDS / 2, 0.05 },
		{ adaptive, NULL, NR_SEEDS / 2, 0.015 },
		{ spatial, NULL, 2, 0.006 },
	};
	struct result truth =
		analyse(sampled(&large, WINDOW, WINDOW, 0), cases[_i].function);
	double size = result_number(&truth, "", 0, "data_size.value");
	struct score ratios = { 0 }, footprints = { 0 };

	for (int seed = 1; seed <= cases[_i].nr_seeds; seed++) {
		struct result result =
			analyse(cases[_i].record(seed), cases[_i].function);

		score_curve(&ratios, &truth, &result, "miss_ratio", false);
		if (!cases[_i].function)
			score_curve(&footprints, &truth, &result, "footprint",
				    true);
		ck_assert_double_le(
			result_number(&result, "", 0, "data_size.low"), size);
		ck_assert_double_ge(
			result_number(&result, "", 0, "data_size.high"), size);
		result_free(&result);
	}
	ck_assert_double_ge(ratios.held, 0.95 * ratios.points);
	ck_assert_double_le(ratios.error, cases[_i].error * ratios.points);
	ck_assert_double_ge(footprints.held, 0.95 * footprints.points);
	ck_assert_double_le(footprints.error, 0.1 * footprints.points);
	result_free(&truth);
}
END_TEST

/* Cubes permute the numbers below a prime that leaves 2 when divided by 3. */
static uint64_t fixed_cycle(uint64_t i)
{
	const uint64_t prime = 5003;

	i %= prime;
	return i * i * i % prime * BLOCK;
}

static uint64_t sweep_behind_another(uint64_t i)
{
	return i / 2 * 16 % (16000 * BLOCK) + i % 2 * 300 * BLOCK;
}

static uint64_t moving_table(uint64_t i)
{
	const uint64_t phases = 4, blocks = 3000;

	return (i / (LONG_RUN / phases) * blocks + mix64(i) % blocks) * BLOCK;
}

/* Each of the rows is swept for some eight periods, and never again. */
static uint64_t row_after_row(uint64_t i)
{
	const uint64_t words = 2 * WINDOW;

	return (i / 65536 * words + i % words) * 8;
}

/* Three passes over a buffer, and then as many words of a large array. */
static uint64_t buffer_and_array(uint64_t i)
{
	const uint64_t words = 2 * WINDOW, pass = i / words;

	if (pass % 4)
		return i % words * 8;
	return ((1 + pass / 4 % 64) * words + i % words) * 8;
}

START_TEST(returns_that_are_not_random_are_told_apart)
{
	static const struct {
		uint64_t (*offset_at)(uint64_t i);
		double error; /* of the footprint */
	} shapes[] = {
		{ fixed_cycle, 0.05 },	    { sweep_behind_another, 0.05 },
		{ moving_table, 0.05 },	    { row_after_row, 0.15 },
		{ buffer_and_array, 0.15 },
	};
	struct program program = { LONG_RUN,
				   .offset_at = shapes[_i].offset_at };
	struct result truth =
		analyse(sampled(&program, WINDOW, WINDOW, 0), NULL);
	struct result result =
		analyse(sampled(&program, WINDOW, 8192, 1), NULL);
	struct score ratios = { 0 }, footprints = { 0 };

	score_curve(&ratios, &truth, &result, "miss_ratio", false);
	score_curve(&footprints, &truth, &result, "footprint", true);
	ck_assert_double_le(ratios.error, 0.015 * ratios.points);
	ck_assert_double_le(footprints.error,
			    shapes[_i].error * footprints.points);
	result_free(&truth);
	result_free(&result);
}
END_TEST

#define NR_RECORDS 100000

static uint64_t field_of_records(uint64_t i)
{
	return i % NR_RECORDS * 200;
}

START_TEST(records_of_an_uneven_size_are_not_taken_for_dense)
{
	struct program program = { LONG_RUN, .offset_at = field_of_records };
	struct result result =
		analyse(sampled(&program, WINDOW, 8192, 1), NULL);

	ck_assert_double_eq_tol(
		result_number(&result, "", 0, "data_size.value") / BLOCK,
		NR_RECORDS, NR_RECORDS * 0.1);
	result_free(&result);
}
END_TEST

static void add_resident(struct scratch *scratch, uint64_t start,
			 uint64_t bytes)
{
	assert_ok(mst_writer_add_event(
		scratch->writer,
		&(struct mst_event){
			.type = MST_EVENT_RESIDENT,
			.resident = { start, start + bytes, bytes } }));
}

START_TEST(resident_pages_show_a_phase_that_no_window_met)
{
	double truth =
		ONCE_BYTES +
		(double)(large.array_blocks + large.table_blocks) * BLOCK;
	struct scratch scratch = uniform(1);
	struct result result;

	add_resident(&scratch, ARRAY_BASE, large.array_blocks * BLOCK);
	add_resident(&scratch, TABLE_BASE, large.table_blocks * BLOCK);
	add_resident(&scratch, ONCE_BASE, ONCE_BYTES / 2);
	add_resident(&scratch, ONCE_BASE, ONCE_BYTES);
	result = analyse(scratch, NULL);
	ck_assert_double_eq_tol(
		result_number(&result, "", 0, "data_size.value"), truth,
		truth / 100);
	ck_assert_double_eq(result_number(&result, "", 0, "data_size.high"),
			    truth);
	result_free(&result);
}
END_TEST

START_TEST(the_advice_for_too_few_windows_is_enough)
{
	struct result few =
		analyse(sampled(&large, WINDOW, LONG_RUN / 8, 1), NULL);
	double ratio = result_number(&few, "shortfall", 0, "ratio");
	struct result more = analyse(
		sampled(&large, WINDOW, llround(WINDOW / ratio), 1), NULL);

	ck_assert_double_eq(result_number(&few, "shortfall", 0, "windows"), 8);
	ck_assert_double_nan(result_number(&few, "miss_ratio", 4, "value"));
	ck_assert_double_ge(result_number(&few, "miss_ratio", 4, "high"),
			    result_number(&more, "miss_ratio", 4, "value"));
	ck_assert_double_gt(result_number(&more, "miss_ratio", 4, "value"), 0);
	ck_assert_uint_eq(result_find(&more, "shortfall")->nr_cells, 0);
	result_free(&few);
	result_free(&more);
}
END_TEST

START_TEST(points_tell_their_levels_and_no_curve)
{
	static const uint32_t levels[] = { MST_LEVEL_L1, MST_LEVEL_LFB,
					   MST_LEVEL_L2, MST_LEVEL_L3,
					   MST_LEVEL_DRAM };
	struct scratch scratch = begin_trace();
	struct result result;

	for (uint64_t i = 0; i < 1000; i++)
		add_window(&scratch, &large, i * 100,
			   (struct mst_window){
				   .count = 1,
				   .weight = 100,
				   .level = &levels[i % ARRAY_SIZE(levels)] });
	result = analyse(scratch, NULL);
	ck_assert_double_eq_tol(result_number(&result, "caches", 0, "value"),
				0.8, 1e-9);
	ck_assert_double_eq_tol(result_number(&result, "caches", 1, "value"),
				0.4, 1e-9);
	ck_assert_double_eq_tol(result_number(&result, "caches", 2, "value"),
				0.2, 1e-9);
	ck_assert_double_nan(result_number(&result, "miss_ratio", 0, "value"));
	ck_assert_double_gt(result_number(&result, "miss_ratio", 0, "low"), 0);
	ck_assert_uint_eq(result_find(&result, "footprint")->nr_cells, 0);
	result_free(&result);
}
END_TEST

START_TEST(a_layer_keeps_the_highest_value)
{
	double cells[5000] = { 0 }, sum = 0;
	struct layer layer = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 1500; i++) {
		uint64_t start = next_random(&seed) % (ARRAY_SIZE(cells) - 9);
		uint64_t end = start + next_random(&seed) % 9;
		double value = (double)(next_random(&seed) % 4);

		layer_paint(&layer, start, end, value);
		for (uint64_t j = start; j < end; j++)
			cells[j] = fmax(cells[j], value);
	}
	layer_flatten(&layer);
	for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
		ck_assert_double_eq(layer_sum(&layer, 0, i), sum);
		sum += cells[i];
	}
	free(layer.patches);
}
END_TEST

START_TEST(the_published_methods_give_known_answers)
{
	struct map uses = { 0 };

	/* At 1/2, blocks with 1, 2 and 3 uses are seen 1/2, 3/4 and 7/8 of the time. */
	for (uint64_t block = 1; block <= 3; block++)
		map_put(&uses, block, block);
	ck_assert_double_eq_tol(scale_down(&uses, 0.5).value, 2.125, 1e-12);
	ck_assert_double_eq(scale_down(&uses, 1).low, 3);
	map_clear(&uses);

	/* 1,600 blocks with two uses each: 3/4 are seen at 1/2, and 7/16 at 1/4. */
	ck_assert_double_eq_tol(scale_up((struct yield){ 0.5, 1200 },
					 (struct yield){ 0.25, 700 }),
				1600, 1e-6);
	/* No repeats mean one use each, and no growth means that all was seen. */
	ck_assert_double_eq_tol(scale_up((struct yield){ 0.03, 30 },
					 (struct yield){ 0.01, 10 }),
				1000, 1e-3);
	ck_assert_double_eq_tol(scale_up((struct yield){ 0.03, 30 },
					 (struct yield){ 0.01, 30 }),
				30, 1e-6);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("predict");

	tcase_add_loop_test(tests, a_full_trace_misses_as_a_simulated_cache, 0,
			    2);
	tcase_add_test(tests, functions_share_the_misses_of_the_machines_cache);
	tcase_add_loop_test(tests,
			    a_full_trace_has_the_footprint_of_a_sliding_window,
			    0, 2);
	tcase_add_loop_test(
		tests, samples_predict_the_curves_within_their_bounds, 0, 4);
	tcase_add_loop_test(tests, returns_that_are_not_random_are_told_apart,
			    0, 5);
	tcase_add_test(tests,
		       records_of_an_uneven_size_are_not_taken_for_dense);
	tcase_add_test(tests, resident_pages_show_a_phase_that_no_window_met);
	tcase_add_test(tests, the_advice_for_too_few_windows_is_enough);
	tcase_add_test(tests, points_tell_their_levels_and_no_curve);
	tcase_add_test(tests, a_layer_keeps_the_highest_value);
	tcase_add_test(tests, the_published_methods_give_known_answers);
	return run_tests("predict", tests);
}
