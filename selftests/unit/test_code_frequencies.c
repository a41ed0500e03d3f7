// SPDX-License-Identifier: GPL-2.0
/* Edges and paths equal plain counts; sampled, their intervals hold and narrow. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/ranking.h"
#include "made_program.h"
#include "util/alloc.h"

#define NR_SAMPLINGS 20

static const uint32_t windows[] = { 4, 60, 900, 100000 };

static struct counts {
	double runs[MADE_INSTRUCTIONS];
	double edges[MADE_INSTRUCTIONS][MADE_INSTRUCTIONS];
	double forks[MADE_INSTRUCTIONS];
	double nr_transfers;
	size_t nr_edges;
	/* By the hash of a path's offsets. */
	struct map path_runs, path_lengths;
	double nr_instructions;
} counts;

struct walker {
	const struct made_step *last;
	char offsets[2048];
	size_t size;
	uint32_t length;
	bool is_whole;
};

static void write_down(struct walker *walker, const char *before, uint32_t at)
{
	walker->size += snprintf(walker->offsets + walker->size,
				 sizeof(walker->offsets) - walker->size, "%s%x",
				 before, at);
}

static void end_path(struct walker *walker)
{
	uint64_t key = hash_text(0, walker->offsets);

	if (walker->is_whole) {
		map_put(&counts.path_runs, key,
			map_get(&counts.path_runs, key) + 1);
		map_put(&counts.path_lengths, key, walker->length);
		counts.nr_instructions += walker->length;
	}
	walker->size = walker->length = 0;
	walker->is_whole = true;
}

static void count_transfer(struct walker *walker, enum mst_ending ending,
			   uint32_t from, uint32_t to)
{
	counts.nr_edges += counts.edges[from][to]++ == 0;
	counts.forks[from]++;
	counts.nr_transfers++;
	write_down(walker, "-", from);
	if (ending == MST_ENDING_CALL || ending == MST_ENDING_RETURN ||
	    to <= from)
		end_path(walker);
	write_down(walker, walker->size ? " > 0x" : "0x", to);
}

static void count(const struct made_program *program)
{
	struct walker walkers[MADE_THREADS] = { 0 };

	for (size_t i = 0; i < program->nr_steps; i++) {
		const struct made_step *step = &program->steps[i];
		struct walker *walker = &walkers[step->thread];
		uint32_t from = walker->last ? walker->last->instruction : 0;
		enum mst_ending ending = program->code[from].ending;

		if (walker->last && ending != MST_ENDING_NEXT)
			count_transfer(walker, ending, from, step->instruction);
		counts.runs[step->instruction]++;
		walker->length++;
		walker->last = step;
	}
}

static void forget(struct made_program *program)
{
	map_clear(&counts.path_runs);
	map_clear(&counts.path_lengths);
	memset(&counts, 0, sizeof(counts));
	free(program);
}

static struct result analyse(const struct made_program *program,
			     uint32_t period, uint64_t seed, size_t top)
{
	const struct analysis_options options = { .top = top };

	return scratch_analyse(made_trace(program, period, seed), &options,
			       view_by_name("paths") |
				       view_by_name("instructions"));
}

static double number(const struct table *table, size_t row, const char *key)
{
	return cell_number(table_get(table, row, key));
}

static void expect_edges(const struct table *table)
{
	ck_assert_uint_eq(table_nr_rows(table), counts.nr_edges);
	for (size_t row = 0; row < counts.nr_edges; row++) {
		uint32_t from = made_index(table, row, "from_ip");
		double runs =
			counts.edges[from][made_index(table, row, "to_ip")];

		ck_assert_double_eq(number(table, row, "executions.value"),
				    runs);
		ck_assert_str_eq(
			table_get(table, row, "executions.method")->text,
			"exact");
		ck_assert_double_eq_tol(number(table, row, "share"),
					runs / counts.nr_transfers, 1e-9);
		ck_assert_double_eq_tol(number(table, row, "probability_low"),
					runs / counts.forks[from], 1e-9);
	}
}

static void expect_paths(const struct table *table)
{
	ck_assert_uint_gt(counts.path_runs.count, 10);
	ck_assert_uint_eq(table_nr_rows(table), counts.path_runs.count);
	for (size_t row = 0; row < counts.path_runs.count; row++) {
		uint64_t key =
			hash_text(0, table_get(table, row, "offsets")->text);
		double runs = (double)map_get(&counts.path_runs, key);
		double length = (double)map_get(&counts.path_lengths, key);

		ck_assert_double_eq(number(table, row, "executions.value"),
				    runs);
		ck_assert_double_eq(number(table, row, "length"), length);
		ck_assert_double_eq_tol(number(table, row, "share"),
					runs * length / counts.nr_instructions,
					1e-9);
		ck_assert(!row || number(table, row, "share") <=
					  number(table, row - 1, "share"));
	}
}

START_TEST(full_traces_give_plain_counts)
{
	struct made_program *program = make_program(_i + 1, windows[_i]);
	struct result result = analyse(program, 1, 0, SIZE_MAX - 1);

	count(program);
	expect_edges(result_find(&result, "paths.edges"));
	expect_paths(result_find(&result, "paths.hottest"));
	result_free(&result);
	forget(program);
}
END_TEST

struct record {
	double intervals;
	double hits;
	double width; /* as parts of the truth */
};

static void judge(struct record *record, double low, double high, double truth)
{
	record->intervals++;
	record->hits += low <= truth && truth <= high;
	record->width += (high - low) / truth;
}

static void sample_often(const struct made_program *program, uint32_t period,
			 struct record *runs, struct record *chances)
{
	for (uint64_t seed = 0; seed < NR_SAMPLINGS; seed++) {
		struct result result = analyse(program, period, seed << 32, 20);
		const struct table *table =
			result_find(&result, "instructions");

		for (size_t row = 0; row < table_nr_rows(table); row++)
			judge(runs, number(table, row, "executions.low"),
			      number(table, row, "executions.high"),
			      counts.runs[made_index(table, row, "ip")]);
		table = result_find(&result, "paths.edges");
		for (size_t row = 0; row < table_nr_rows(table); row++) {
			uint32_t from = made_index(table, row, "from_ip");
			uint32_t to = made_index(table, row, "to_ip");

			judge(chances, number(table, row, "probability_low"),
			      number(table, row, "probability_high"),
			      counts.edges[from][to] / counts.forks[from]);
		}
		result_free(&result);
	}
}

START_TEST(intervals_hold_and_narrow_with_the_root_of_the_samples)
{
	struct made_program *program = make_program(1, 3);
	struct record runs[2] = { 0 }, chances[2] = { 0 };
	/* Four times the samples, of a finite run. */
	double wanted = sqrt((8 - 1) / (2 - 1.0));

	count(program);
	sample_often(program, 8, &runs[0], &chances[0]);
	sample_often(program, 2, &runs[1], &chances[1]);
	for (int i = 0; i < 2; i++) {
		ck_assert_double_eq(runs[i].intervals, 20 * NR_SAMPLINGS);
		ck_assert_double_ge(runs[i].hits / runs[i].intervals, 0.93);
		ck_assert_double_ge(chances[i].hits / chances[i].intervals,
				    0.93);
	}
	ck_assert_double_eq_tol(runs[0].width / runs[1].width, wanted,
				0.2 * wanted);
	forget(program);
}
END_TEST

START_TEST(rates_count_what_is_known_in_all_processes)
{
	const uint32_t sites[] = { 0, 0, 1, 1, 1 };
	const uint64_t addresses[ARRAY_SIZE(sites)] = { 0 };
	const uint32_t levels[] = { MST_LEVEL_L1, MST_LEVEL_LFB, MST_LEVEL_L3,
				    MST_LEVEL_DRAM, MST_LEVEL_UNKNOWN };
	const uint32_t outcomes[] = {
		MST_OUTCOME_TLB_HIT | MST_OUTCOME_MISPREDICTED,
		MST_OUTCOME_TLB_MISS | MST_OUTCOME_PREDICTED,
		MST_OUTCOME_PREDICTED, 0, 0
	};
	const struct mst_window window = { .count = ARRAY_SIZE(sites),
					   .site = sites,
					   .addr = addresses,
					   .level = levels,
					   .outcome = outcomes };
	const struct analysis_options options = { .top = 2 };
	struct scratch scratch =
		scratch_begin(&(struct mst_info){ .source = "made" });
	const struct table *table;
	struct result result;

	assert_ok(mst_writer_add_module(scratch.writer,
					&(struct mst_module){ .path = "app" }));
	for (uint64_t ip = 0x1000; ip <= 0x2000; ip += 0x1000)
		assert_ok(mst_writer_add_site(scratch.writer,
					      &(struct mst_site){ .ip = ip }));
	assert_ok(mst_writer_add_window(scratch.writer, &window));
	result = scratch_analyse(scratch, &options,
				 view_by_name("instructions"));
	table = result_find(&result, "instructions");
	ck_assert_uint_eq(table_nr_rows(table), 1);
	ck_assert_double_eq(number(table, 0, "miss_rate"), 0.75);
	ck_assert_double_eq(number(table, 0, "llc_miss_rate"), 0.25);
	ck_assert_double_eq(number(table, 0, "tlb_miss_rate"), 0.5);
	ck_assert_double_eq(number(table, 0, "mispredict_rate"), 1 / 3.0);
	/* The roots of 4 (0.75 - p)^2 = 2^2 p (1 - p). */
	ck_assert_double_eq_tol(number(table, 0, "miss_rate_low"), 0.29428,
				1e-5);
	ck_assert_double_eq_tol(number(table, 0, "miss_rate_high"), 0.95572,
				1e-5);
	result_free(&result);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("code_frequencies");

	tcase_add_loop_test(tests, full_traces_give_plain_counts, 0,
			    ARRAY_SIZE(windows));
	tcase_add_test(tests,
		       intervals_hold_and_narrow_with_the_root_of_the_samples);
	tcase_add_test(tests, rates_count_what_is_known_in_all_processes);
	return run_tests("code_frequencies", tests);
}
