// SPDX-License-Identifier: GPL-2.0
/* Feeders and pairs equal those found by searching back from each instruction. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/dependence.h"
#include "made_program.h"
#include "util/alloc.h"

#define NONE (-1)

static const struct trial {
	uint32_t window;
	const char *reach;
} trials[] = { { 4, "33" }, { 60, "1" }, { 900, "20" }, { 100000, "8" } };

static struct made_program *program;
static const struct made_step *steps;

/* By step. A feeder is a step, or NONE. */
static struct truth {
	int earlier; /* the thread's step before */
	int later;
	bool is_variable;
	int address_feeder;
	int value_feeder; /* of all that it writes */
	int first_access;
} truth[MADE_STEPS];

static const struct made_instruction *made_at(int step)
{
	return &program->code[steps[step].instruction];
}

static bool has(const uint64_t set[2], int number)
{
	return set[number / 64] >> number % 64 & 1;
}

static int definer(int step, int number)
{
	do
		step = truth[step].earlier;
	while (step != NONE && !has(made_at(step)->registers.defines, number));
	return step;
}

static int storer(int step, bool slots_only)
{
	uint64_t address = steps[step].address;

	do
		step = truth[step].earlier;
	while (step != NONE &&
	       !(made_at(step)->stores && steps[step].address == address &&
		 (slots_only ? made_at(step)->slot : truth[step].is_variable)));
	return step;
}

static int later_of(int feeder, int writer)
{
	return writer != NONE && truth[writer].value_feeder > feeder ?
		       truth[writer].value_feeder :
		       feeder;
}

static void find_feeders(int step)
{
	const struct made_instruction *made = made_at(step);
	int address = NONE, value = NONE;

	for (int number = 0; number < 128; number++) {
		if (has(made->registers.address_uses, number))
			address = later_of(address, definer(step, number));
		else if (has(made->registers.uses, number))
			value = later_of(value, definer(step, number));
	}
	if (made->loads)
		value = truth[step].is_variable ?
				later_of(value, storer(step, false)) :
				step;
	truth[step].address_feeder = address;
	truth[step].value_feeder = value;
}

static void begin_trial(int trial)
{
	uint64_t last_address[MADE_INSTRUCTIONS] = { 0 };
	int last[MADE_THREADS] = { NONE, NONE }, nr_accesses = 0;

	program = make_program(trial + 1, trials[trial].window);
	steps = program->steps;
	for (int i = 0; i < (int)program->nr_steps; i++) {
		uint64_t *before = &last_address[steps[i].instruction];

		truth[i] = (struct truth){
			.earlier = last[steps[i].thread],
			.later = NONE,
			.is_variable =
				made_at(i)->slot || *before == steps[i].address,
			.first_access = nr_accesses,
		};
		if (truth[i].earlier != NONE)
			truth[truth[i].earlier].later = i;
		last[steps[i].thread] = i;
		*before = steps[i].address;
		nr_accesses += (int)made_at(i)->registers.nr_sites;
		find_feeders(i);
	}
}

static bool is_feeder(const struct fed *fed, feeder got, int wanted,
		      int first_access)
{
	if (wanted == NONE || !got)
		return wanted == NONE && !got;
	return feeder_site(got) == 2 * steps[wanted].instruction &&
	       feeder_index(fed, got) ==
		       truth[wanted].first_access - first_access;
}

START_TEST(each_access_has_the_latest_load_behind_it)
{
	const struct mst_record *record;
	struct dependence *dependence;
	struct mst_reader *reader;
	struct scratch scratch;
	int step = 0, nr_fed = 0;

	begin_trial(_i);
	scratch = made_trace(program, 1, 0);
	reader = scratch_read(&scratch);
	dependence = dependence_new(reader);
	while (mst_next(reader, &record) > 0 &&
	       record->type == MST_RECORD_WINDOW) {
		const struct fed *fed = dependence_add(
			dependence, record->window, record->window->tid);
		int first = truth[step].first_access;

		do {
			const struct made_instruction *made = made_at(step);
			const struct truth *is = &truth[step];
			int at = is->first_access - first;

			if ((made->registers.nr_sites &&
			     !is_feeder(fed, fed->address[at],
					is->address_feeder, first)) ||
			    (made->stores &&
			     !is_feeder(fed, fed->value[at + made->loads],
					is->value_feeder, first)))
				ck_abort_msg("step %d differs", step);
			nr_fed += is->address_feeder != NONE;
		} while (!steps[step++].ends_window);
	}
	ck_assert_int_eq(step, program->nr_steps);
	ck_assert_int_gt(nr_fed, 1000);
	dependence_free(dependence);
	scratch_end(&scratch, reader);
	free(program);
}
END_TEST

static struct result analyse(const char *view, const char *reach)
{
	const struct analysis_options options = {
		.top = SIZE_MAX - 1,
		.settings = { { pairs_view.settings[0], reach } },
	};

	return scratch_analyse(made_trace(program, 1, 0), &options,
			       view_by_name(view));
}

static void expect(const struct table *table, size_t row, const char *key,
		   double wanted)
{
	double got = cell_number(table_get(table, row, key));

	if (isnan(wanted) ? !isnan(got) : !(fabs(got - wanted) < 1e-9))
		ck_abort_msg("row %zu has %s %g, not %g", row, key, got,
			     wanted);
}

/* By instruction. */
static struct feeding {
	double runs;
	double all;
	double by[MADE_INSTRUCTIONS];
	int last;
	bool hangs_on
		[MADE_INSTRUCTIONS]; /* through any number of main feeders */
} feeding[MADE_INSTRUCTIONS];

static void count_feeding(void)
{
	memset(feeding, 0, sizeof(feeding));
	for (size_t i = 0; i < program->nr_steps; i++) {
		struct feeding *fed = &feeding[steps[i].instruction];
		int load = truth[i].address_feeder;

		if (load != NONE && (!fed->runs || load != fed->last)) {
			fed->by[steps[load].instruction]++;
			fed->all++;
		}
		fed->last = load;
		fed->runs++;
	}
	for (int i = 0; i < MADE_INSTRUCTIONS; i++)
		for (int j = 0; j < MADE_INSTRUCTIONS; j++)
			feeding[i].hangs_on[j] =
				feeding[i].by[j] > 0 &&
				8 * feeding[i].by[j] >= feeding[i].all;
	for (int via = 0; via < MADE_INSTRUCTIONS; via++)
		for (int i = 0; i < MADE_INSTRUCTIONS; i++)
			for (int j = 0;
			     feeding[i].hangs_on[via] && j < MADE_INSTRUCTIONS;
			     j++)
				feeding[i].hangs_on[j] |=
					feeding[via].hangs_on[j];
}

static void expect_feeder(const struct table *table, size_t row)
{
	uint32_t at = made_index(table, row, "ip"), best = 0;
	const struct feeding *fed = &feeding[at];
	bool is_load = strcmp(table_get(table, row, "kind")->text, "load") == 0;

	expect(table, row, "executions.low", fed->runs);
	expect(table, row, "executions.high", fed->runs);
	if (fed->all < fed->runs / 4) {
		expect(table, row, "feeder_ip", NAN);
		return;
	}
	for (uint32_t i = 0; i < MADE_INSTRUCTIONS; i++)
		best = fed->by[i] > fed->by[best] ? i : best;
	expect(table, row, "feeder_ip", MADE_IP + best);
	expect(table, row, "feeder_part", fed->by[best] / fed->runs);
	ck_assert_str_eq(table_get(table, row, "dependence")->text,
			 (is_load && fed->hangs_on[at]) ||
					 feeding[best].hangs_on[best] ?
				 "chain" :
				 "indexed");
}

START_TEST(instructions_name_their_main_feeder)
{
	const struct table *table;
	struct result result;

	begin_trial(_i);
	count_feeding();
	result = analyse("instructions", NULL);
	table = result_find(&result, "instructions");
	ck_assert_uint_gt(table_nr_rows(table), 20);
	for (size_t row = 0; row < table_nr_rows(table); row++)
		expect_feeder(table, row);
	result_free(&result);
	free(program);
}
END_TEST

static struct sums {
	double runs, used, use_distance, waiting, loads, ready;
	struct {
		double runs, distance, dependent;
		int last_head; /* plus 1 */
	} with[MADE_SITES];
} sums[MADE_SITES];

/* By step, after one head: it needs the head's value, or any load since. */
static bool waits[MADE_STEPS], is_late[MADE_STEPS];

static bool reads_from(int step, const uint64_t set[2], const bool *marks,
		       int head)
{
	for (int word = 0; word < 2; word++)
		for (uint64_t bits = set[word]; bits; bits &= bits - 1) {
			int writer = definer(step,
					     64 * word + __builtin_ctzll(bits));

			if (writer >= head && marks[writer])
				return true;
		}
	return false;
}

static bool needs(int step, const bool *marks, int head)
{
	const struct made_instruction *made = made_at(step);
	int writer = made->slot && made->loads ? storer(step, true) : NONE;

	return (writer >= head && marks[writer]) ||
	       reads_from(step, made->registers.uses, marks, head);
}

static void add_partners(struct sums *sum, int head, int step, int distance)
{
	const struct made_instruction *made = made_at(step);

	for (int stores = !made->loads; stores <= made->stores; stores++) {
		__auto_type with =
			&sum->with[2 * steps[step].instruction + stores];

		if (made->slot || with->last_head == head + 1)
			continue;
		with->last_head = head + 1;
		with->runs++;
		with->distance += distance;
		with->dependent += waits[step];
	}
}

static void add_head(int head, bool stores, int reach)
{
	const struct made_instruction *made = made_at(head);
	const struct mst_instruction *its = &made->registers;
	struct sums *sum = &sums[2 * steps[head].instruction + stores];
	bool is_used = made->stores || memcmp(its->uses, its->address_uses,
					      sizeof(its->uses)) != 0;

	waits[head] = is_late[head] = !stores;
	for (int distance = 1, step = head; distance <= reach; distance++) {
		step = truth[step].later;
		made = made_at(step);
		waits[step] = needs(step, waits, head);
		is_late[step] = needs(step, is_late, head);
		if (made->loads && !made->slot) {
			sum->loads++;
			sum->ready +=
				!reads_from(step, made->registers.address_uses,
					    is_late, head);
			is_late[step] = true;
		}
		sum->waiting += waits[step];
		sum->use_distance += waits[step] && !is_used ? distance : 0;
		is_used |= waits[step];
		add_partners(sum, head, step, distance);
	}
	sum->runs++;
	sum->used += is_used;
}

static bool has_room(int step, int reach)
{
	while (!steps[step].ends_block)
		step = truth[step].later;
	for (; reach && step != NONE; reach--)
		step = truth[step].later;
	return step != NONE;
}

static void expect_loads(const struct table *table, int reach)
{
	size_t count = 0;

	for (size_t site = 0; site < MADE_SITES; site += 2)
		count += sums[site].runs > 0;
	ck_assert_uint_eq(table_nr_rows(table), count);
	for (size_t row = 0; row < count; row++) {
		uint32_t site = 2 * made_index(table, row, "ip");
		const struct sums *sum = &sums[site];

		expect(table, row, "seen", sum->runs);
		expect(table, row, "used", sum->used / sum->runs);
		expect(table, row, "use_distance",
		       sum->use_distance / sum->used);
		expect(table, row, "repeated",
		       sum->with[site].runs / sum->runs);
		expect(table, row, "iteration",
		       sum->with[site].distance / sum->with[site].runs);
		expect(table, row, "waiting", sum->waiting / sum->runs / reach);
		expect(table, row, "loads", sum->loads / sum->runs);
		expect(table, row, "overlap", sum->ready / sum->runs);
	}
}

static uint32_t site_in(const struct table *table, size_t row, const char *ip,
			const char *kind)
{
	return 2 * made_index(table, row, ip) +
	       (strcmp(table_get(table, row, kind)->text, "store") == 0);
}

static void expect_pairs(const struct table *table)
{
	size_t count = 0;

	for (size_t first = 0; first < MADE_SITES; first++)
		for (size_t second = 0; second < MADE_SITES; second++)
			count += first != second &&
				 sums[first].with[second].runs > 0;
	ck_assert_uint_gt(count, 5);
	ck_assert_uint_eq(table_nr_rows(table), count);
	for (size_t row = 0; row < count; row++) {
		const struct sums *sum =
			&sums[site_in(table, row, "first_ip", "first_kind")];
		__auto_type with = &sum->with[site_in(table, row, "second_ip",
						      "second_kind")];

		expect(table, row, "together", with->runs / sum->runs);
		expect(table, row, "distance", with->distance / with->runs);
		expect(table, row, "dependent", with->dependent / with->runs);
	}
}

START_TEST(pairs_equal_a_walk_from_every_access)
{
	int reach = (int)strtol(trials[_i].reach, NULL, 10);
	struct result result;

	begin_trial(_i);
	memset(sums, 0, sizeof(sums));
	for (int i = 0; i < (int)program->nr_steps; i++)
		for (int stores = !made_at(i)->loads;
		     stores <= made_at(i)->stores; stores++)
			if (!made_at(i)->slot && has_room(i, reach))
				add_head(i, stores, reach);
	result = analyse("pairs", trials[_i].reach);
	expect_loads(result_find(&result, "pairs.loads"), reach);
	expect_pairs(result_find(&result, "pairs.together"));
	result_free(&result);
	free(program);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("code_dependence");

	tcase_add_loop_test(tests, each_access_has_the_latest_load_behind_it, 0,
			    ARRAY_SIZE(trials));
	tcase_add_loop_test(tests, instructions_name_their_main_feeder, 0,
			    ARRAY_SIZE(trials));
	tcase_add_loop_test(tests, pairs_equal_a_walk_from_every_access, 0,
			    ARRAY_SIZE(trials));
	return run_tests("code_dependence", tests);
}
