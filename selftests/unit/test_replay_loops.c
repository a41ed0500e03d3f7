// SPDX-License-Identifier: GPL-2.0
/* Every variant against the definitions of the kernels, on seeded configurations. */
#include <stdlib.h>

#include "avx512_model.h"
#include "replay/contents.h"
#include "scratch_trace.h"
#include "util/alloc.h"
#include "util/map.h"

#define TRIALS 400

static struct failure failure;
static uint64_t random_state;

static uint64_t below(uint64_t limit)
{
	return mix64(++random_state) % limit;
}

static void set(struct config *config, const char *key, const char *text)
{
	ck_assert_msg(
		config_set(config, key_find(key), text, UINT64_MAX, &failure),
		"%s", failure.text);
}

static void random_pattern(struct pattern *pattern, size_t length,
			   uint64_t limit)
{
	bool is_run = !below(3);
	uint64_t index = 0;

	for (size_t j = 0; j < length; j++) {
		index = j && (is_run || below(2)) ? (index + 1) % limit :
						    below(limit);
		pattern_append(pattern, index, UINT64_MAX, &failure);
	}
}

static void random_config(struct config *config)
{
	static const size_t lengths[] = { 1, 2, 3, 4, 8, 8, 16, 16, 21, 70 };
	size_t length = lengths[below(ARRAY_SIZE(lengths))], table;

	config_init(config);
	config->kernel = below(NR_KERNELS);
	table = config->kernel >= KERNEL_MULTIGATHER ? 1 + below(40) : length;
	random_pattern(&config->pattern[ROLE_MAIN], table,
		       below(8) ? 60 : 100000);
	random_pattern(&config->pattern[ROLE_GATHER], length, table);
	random_pattern(&config->pattern[ROLE_SCATTER], length, table);
	for (enum role role = 0; role < NR_ROLES; role++)
		config->delta[role] = (int64_t)below(41) - 20;
	config->count = 1 + below(below(2) ? 100 : 4);
	config->wrap = below(2) ? 1 + below(5) : 100;
	config->element_size = below(3) ? 8 : 1 << below(7);
	config->seed = below(4) ? NO_SEED : (int64_t)below(1000);
	ck_assert(config_finish(config, 1, false, &failure));
}

static int64_t sparse_element(const struct config *config, enum role inner,
			      int64_t i, size_t j)
{
	enum role role = config->kernel == KERNEL_GS ? inner : ROLE_MAIN;
	int64_t delta = config->delta[role];

	if (config->kernel >= KERNEL_MULTIGATHER)
		j = config->pattern[inner].index[j];
	return config->pattern[role].index[j] +
	       delta * (delta < 0 ? i - config->count + 1 : i);
}

static void plain_loop(const struct config *config, const struct job *job,
		       int thread, char *target)
{
	struct range rows = job_rows(job, thread),
		     columns = job_columns(job, thread);
	const uint64_t *order = (const uint64_t *)job->order.bytes;
	size_t size = config->element_size;

	for (uint64_t i = rows.first; i < rows.first + rows.count; i++)
		for (size_t j = columns.first;
		     j < columns.first + columns.count; j++) {
			int64_t from =
				j + job->work.length * (i % config->wrap);
			int64_t to = from + thread * job->to.thread_stride;
			int64_t step = order ? order[i] : i;

			if (config->kernel != KERNEL_SCATTER &&
			    config->kernel != KERNEL_MULTISCATTER)
				from = sparse_element(config, ROLE_GATHER, step,
						      j);
			if (config->kernel != KERNEL_GATHER &&
			    config->kernel != KERNEL_MULTIGATHER)
				to = sparse_element(config, ROLE_SCATTER, step,
						    j);
			memcpy(target + to * size,
			       job->from.data.bytes + from * size, size);
		}
}

static void open_job(struct job *job, const struct config *config,
		     struct tuning tuning, int threads, bool is_wide)
{
	struct work work = work_of(config);

	tuning.small_pages = true;
	ck_assert(job_plan(job, &work, &tuning, threads, &failure));
	job->is_wide |= is_wide;
	ck_assert(job_open(job, &failure));
	for (int thread = 0; thread < threads; thread++)
		contents_fill_source(job, thread);
}

static void run_variant(const struct job *job, const struct variant *variant)
{
	for (int thread = 0; thread < job->threads; thread++)
		contents_clear_target(job, thread);
	for (int thread = 0; thread < job->threads; thread++)
		variant->run(&job->loops[thread]);
}

static void compare_variants(const struct config *config, const struct job *job)
{
	const struct variant *variants[VARIANTS_MAX + 1];
	size_t count = variants_for(job->loops, NULL, variants);
	/* The mapping goes on, so a write just past the end shows too. */
	size_t size = job->to.data.size + 1024;
	char *expected = xcalloc(size, 1);
	uint64_t covered = 0;

	for (int thread = 0; thread < job->threads; thread++) {
		plain_loop(config, job, thread, expected);
		covered += job->loops[thread].count * job->loops[thread].length;
	}
	ck_assert_uint_eq(covered, config->count * job->work.length);
	if (loop_is_ordinary(job->loops))
		variants[count++] = &modelled_avx512_variant;
	for (size_t n = 0; n < count; n++) {
		run_variant(job, variants[n]);
		ck_assert_msg(!memcmp(expected, job->to.data.bytes, size),
			      "%s differs on %s", variants[n]->name,
			      kernel_names[config->kernel]);
		ck_assert(contents_check(job, true, &failure));
	}
	free(expected);
}

START_TEST(variants_equal_the_definitions)
{
	static const struct tuning tunings[] = {
		{ 0 },
		{ .shared_dense = true },
		{ .block_copy = true },
		{ .prefetch = 10 },
		{ .atomic_writes = true },
	};

	for (int trial = 0; trial < TRIALS; trial++) {
		struct tuning tuning = tunings[_i];
		struct config config;
		struct job job;

		random_config(&config);
		tuning.atomic_writes &= config.element_size <= 8;
		open_job(&job, &config, tuning, 1 + below(4), !below(6));
		compare_variants(&config, &job);
		job_close(&job);
		config_clear(&config);
	}
}
END_TEST

START_TEST(the_check_finds_a_wrong_element)
{
	for (int trial = 0; trial < TRIALS; trial++) {
		struct config config;
		struct job job;
		uint64_t element;

		random_config(&config);
		open_job(&job, &config, (struct tuning){ 0 }, 1 + below(3),
			 false);
		ck_assert(!contents_check(&job, true, &failure));
		run_variant(&job, &scalar_variant);
		element = job_row_start(&job, &job.to, job.threads - 1,
					config.count - 1) +
			  side_element(&job.work.to, below(job.work.length));
		job.to.data.bytes[element * config.element_size] ^= 1;
		ck_assert(!contents_check(&job, true, &failure));
		ck_assert(!contents_check(&job, false, &failure));
		job_close(&job);
		config_clear(&config);
	}
}
END_TEST

START_TEST(the_check_finds_writes_out_of_order)
{
	struct config config;
	struct job job;

	config_init(&config);
	set(&config, "kernel", "scatter");
	set(&config, "pattern", "0,0");
	open_job(&job, &config, (struct tuning){ 0 }, 1, false);
	job.loops->length = 1;
	run_variant(&job, &scalar_variant);
	ck_assert(!contents_check(&job, true, &failure));
	ck_assert(contents_check(&job, false, &failure));
	job_close(&job);
	config_clear(&config);
}
END_TEST

START_TEST(large_indices_are_wide)
{
	struct config config;
	struct job job;

	config_init(&config);
	set(&config, "pattern", _i ? "0,2147483648" : "0,2147483647");
	set(&config, "element-size", "1");
	set(&config, "count", "3");
	open_job(&job, &config, (struct tuning){ 0 }, 1, false);
	ck_assert_int_eq(job.is_wide, _i);
	compare_variants(&config, &job);
	job_close(&job);
	config_clear(&config);
}
END_TEST

START_TEST(a_seed_gives_its_own_permutation)
{
	static const char *const seeds[] = { "0", "0", "1" };
	struct job jobs[ARRAY_SIZE(seeds)];
	bool seen[1024] = { 0 };
	struct config config;
	int in_place = 0;

	config_init(&config);
	set(&config, "pattern", "0");
	for (size_t n = 0; n < ARRAY_SIZE(seeds); n++) {
		set(&config, "seed", seeds[n]);
		open_job(&jobs[n], &config, (struct tuning){ 0 }, 1, false);
	}
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		seen[jobs->loops->order[i]] = true;
		in_place += jobs->loops->order[i] == i;
	}
	ck_assert(!memchr(seen, false, sizeof(seen)) && in_place < 10);
	ck_assert(!memcmp(jobs[0].order.bytes, jobs[1].order.bytes,
			  jobs->order.size));
	ck_assert(memcmp(jobs[0].order.bytes, jobs[2].order.bytes,
			 jobs->order.size) != 0);
	for (size_t n = 0; n < ARRAY_SIZE(seeds); n++)
		job_close(&jobs[n]);
	config_clear(&config);
}
END_TEST

START_TEST(ranks_take_each_index_once)
{
	struct config config;
	uint64_t next = 0;

	config_init(&config);
	set(&config, "pattern", "UNIFORM:11:3");
	for (int rank = 0; rank < 4; rank++) {
		struct work work = work_of(&config);

		work_partition(&work, rank, 4);
		ck_assert(work.count == 1024 && work.length >= 2);
		for (uint64_t j = 0; j < work.length; j++)
			ck_assert_uint_eq(side_element(&work.from, j),
					  3 * next++);
	}
	ck_assert_uint_eq(next, 11);
	config_clear(&config);
}
END_TEST

START_TEST(extending_unrolls_repetitions)
{
	static const uint64_t expected[][5] = { { 0, 3, 10, 13, 20 },
						{ 20, 23, 10, 13, 0 } };
	struct pattern store[2] = { 0 };
	struct config config;
	struct work work;

	config_init(&config);
	set(&config, "pattern", _i % 2 ? "UNIFORM:2:3:-10" : "UNIFORM:2:3:10");
	if (_i >= 2) {
		set(&config, "kernel", "multigather");
		set(&config, "pattern-gather", "0,1");
	}
	work = work_of(&config);
	ck_assert(work_resize(&work, 5, store, UINT64_MAX, &failure));
	for (int j = 0; j < 5; j++)
		ck_assert_uint_eq(side_element(&work.from, j),
				  expected[_i % 2][j]);
	ck_assert_int_eq(work.from.delta, _i % 2 ? -30 : 30);
	pattern_clear(&store[0]);
	pattern_clear(&store[1]);
	config_clear(&config);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("replay_loops");

	tcase_add_loop_test(tests, variants_equal_the_definitions, 0, 5);
	tcase_add_test(tests, the_check_finds_a_wrong_element);
	tcase_add_test(tests, the_check_finds_writes_out_of_order);
	tcase_add_loop_test(tests, large_indices_are_wide, 0, 2);
	tcase_add_test(tests, a_seed_gives_its_own_permutation);
	tcase_add_test(tests, ranks_take_each_index_once);
	tcase_add_loop_test(tests, extending_unrolls_repetitions, 0, 4);
	return run_tests("replay_loops", tests);
}
