// SPDX-License-Identifier: GPL-2.0
/* Joined traces lose nothing and mix nothing up; outliers are the planted ones. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/digest/ranks.h"
#include "merge/format/recording.h"
#include "merge/join.h"
#include "scratch_trace.h"
#include "trace/copy.h"
#include "util/clock.h"

#define FILES_MAX 64
#define WINDOW 64

/* It has every kind of record. */
__asm__(".section .rodata\n"
	"stored: .incbin \"selftests/formats/v1.mst\"\n"
	"stored_end:\n"
	".text");
extern const char stored[], stored_end[];

static struct scratch files[FILES_MAX];
static size_t nr_files;

struct rank_plan {
	const char *host;
	const char *path;
	uint8_t build;
	uint32_t rank;
	uint64_t start_ns;
	uint64_t unix_ns;
	enum mst_unit unit;
	double hot; /* the chance that a window lies in "hot" */
	unsigned int nr_windows;
};

static void add_window(struct scratch scratch, const struct rank_plan *plan,
		       uint32_t index, uint32_t site)
{
	uint32_t sites[WINDOW];
	uint64_t addresses[WINDOW];
	const struct mst_window window = {
		.space = 1,
		.pid = 7,
		.tid = 7,
		.start_ns = plan->start_ns + index + 1,
		.end_ns = plan->start_ns + index + 1,
		.weight = 10 * WINDOW,
		.unit = plan->unit ?: MST_UNIT_ACCESSES,
		.origin = MST_ORIGIN_COUNTED,
		.count = WINDOW,
		.site = sites,
		.addr = addresses,
	};

	for (uint64_t i = 0; i < WINDOW; i++) {
		sites[i] = site;
		addresses[i] = 0x10000 + 64 * i;
	}
	assert_ok(mst_writer_add_window(scratch.writer, &window));
}

/* All have the same host number, space, pid and addresses. */
static void add_rank(struct rank_plan plan)
{
	const struct mst_info info = { .source = "test",
				       .host = plan.host,
				       .start_ns = plan.start_ns,
				       .start_unix_ns = plan.unix_ns };
	const struct mst_module module = { plan.path ?: "/app", &plan.build,
					   1 };
	const struct mst_event process = { .type = MST_EVENT_PROCESS,
					   .space = 1,
					   .pid = 7,
					   .process.rank = plan.rank };
	struct scratch scratch = scratch_begin(&info);
	uint64_t state = nr_files + 1;

	assert_ok(mst_writer_add_module(scratch.writer, &module));
	for (uint64_t i = 0; i < 2; i++)
		assert_ok(mst_writer_add_site(
			scratch.writer,
			&(struct mst_site){ .offset = i,
					    .ip = 0x1000 * state + i,
					    .size = 8,
					    .function = i ? "hot" : "cold" }));
	assert_ok(mst_writer_add_event(scratch.writer, &process));
	for (uint32_t i = 0; i < (plan.nr_windows ?: 1); i++)
		add_window(scratch, &plan, i,
			   (double)(next_random(&state) % 1000) <
				   1000 * plan.hot);
	assert_ok(mst_writer_close(scratch.writer));
	scratch.writer = NULL;
	files[nr_files++] = scratch;
}

static void fail_on(void *context, const char *path, const char *text)
{
	(void)context;
	ck_abort_msg("%s: %s", path, text);
}

/* The files, merged and written. */
static struct scratch merge_files(void)
{
	char names[FILES_MAX][32], *paths[FILES_MAX];
	const struct mst_record *record;
	struct mst_reader *reader;
	struct scratch merged;
	struct copy copy;

	for (size_t i = 0; i < nr_files; i++) {
		paths[i] = names[i];
		sprintf(paths[i], "/proc/self/fd/%d", files[i].fd);
	}
	reader = join_open(
		&(struct join_plan){ paths, nr_files, fail_on, NULL });
	merged = scratch_begin(mst_get_info(reader));
	copy = (struct copy){ .reader = reader, .writer = merged.writer };
	while (mst_next(reader, &record) > 0)
		assert_ok(copy_record(&copy, record));
	ck_assert(mst_is_complete(reader));
	mst_close(reader);
	while (nr_files)
		close(files[--nr_files].fd);
	return merged;
}

static struct result report(void)
{
	struct analysis_options options = { .block_shift = 6,
					    .top = SIZE_MAX,
					    .named = summed_views() };

	return scratch_analyse(merge_files(), &options, summed_views());
}

static const struct mst_record *next_unmarked(struct mst_reader *reader)
{
	const struct mst_record *record;
	struct recording_mark mark;

	do
		ck_assert_int_eq(mst_next(reader, &record), 1);
	while (record->type == MST_RECORD_TABLE &&
	       recording_mark_read(record->table, &mark));
	return record;
}

static struct mst_reader *original, *merged;

static void check_site(uint32_t id, uint32_t merged_id)
{
	const struct mst_site *site = mst_get_site(original, id);
	const struct mst_site *same = mst_get_site(merged, merged_id);

	ck_assert_int_eq(!site, !same);
	if (!site || !same)
		return;
	ck_assert(site->ip == same->ip && site->kind == same->kind &&
		  site->nr_callers == same->nr_callers);
	ck_assert_pstr_eq(site->function, same->function);
	if (site->module != MST_NO_ID)
		ck_assert_str_eq(mst_get_module(original, site->module)->path,
				 mst_get_module(merged, same->module)->path);
}

static void check_window(const struct mst_window *window,
			 const struct mst_window *same)
{
	ck_assert(window->count == same->count &&
		  window->weight == same->weight && window->tid == same->tid);
	ck_assert(window->path_length == same->path_length &&
		  window->stack_depth == same->stack_depth);
	ck_assert(window->end_ns - window->start_ns ==
			  same->end_ns - same->start_ns &&
		  !window->latency == !same->latency);
	for (uint32_t i = 0; i < window->count; i++) {
		ck_assert_uint_eq(window->addr[i], same->addr[i]);
		check_site(window->site[i], same->site[i]);
	}
	for (uint32_t i = 0; i < window->stack_depth; i++)
		check_site(window->stack[i], same->stack[i]);
	for (uint32_t i = 0; i < window->path_length; i++) {
		const struct mst_code_block *block =
			mst_get_code_block(original, window->path[i]);
		const struct mst_code_block *twin =
			mst_get_code_block(merged, same->path[i]);

		ck_assert(block->ip == twin->ip &&
			  block->nr_sites == twin->nr_sites);
		for (uint32_t j = 0; j < block->nr_sites; j++)
			check_site(block->sites[j], twin->sites[j]);
	}
}

static void check_event(const struct mst_event *event,
			const struct mst_event *same)
{
	ck_assert(event->type == same->type && event->pid == same->pid);
	if (event->type == MST_EVENT_ALLOCATION) {
		check_site(event->allocation.site, same->allocation.site);
		check_site(event->allocation.caller, same->allocation.caller);
	} else if (event->type == MST_EVENT_ALLOCATION_TOTALS) {
		check_site(event->allocation_totals.site,
			   same->allocation_totals.site);
	}
}

START_TEST(every_record_comes_through_under_new_ids)
{
	struct scratch own = scratch_from_bytes(stored, stored_end - stored),
		       all;
	const struct mst_record *record, *same;
	unsigned int types = 0;

	add_rank((struct rank_plan){ .host = "first" });
	files[nr_files++] = scratch_from_bytes(stored, stored_end - stored);
	all = merge_files();
	original = scratch_read(&own);
	merged = scratch_read(&all);
	next_unmarked(merged);
	ck_assert_int_eq(next_unmarked(merged)->type, MST_RECORD_WINDOW);
	while (mst_next(original, &record) > 0) {
		same = next_unmarked(merged);
		ck_assert_int_eq(record->type, same->type);
		types |= 1 << record->type;
		if (record->type == MST_RECORD_WINDOW)
			check_window(record->window, same->window);
		else if (record->type == MST_RECORD_HASHED)
			check_window(record->hashed->accesses,
				     same->hashed->accesses);
		else if (record->type == MST_RECORD_EVENT)
			check_event(record->event, same->event);
		else
			ck_assert_uint_eq(record->table->nr_rows,
					  same->table->nr_rows);
	}
	ck_assert_uint_eq(types, 0xf);
	scratch_end(&own, original);
	scratch_end(&all, merged);
}
END_TEST

START_TEST(hosts_and_spaces_stay_apart_on_one_clock)
{
	struct mst_window windows[3];
	struct scratch all;
	uint64_t start_ns;

	add_rank((struct rank_plan){ .host = "a",
				     .start_ns = 900 * NS_PER_S,
				     .unix_ns = 1005 * NS_PER_S });
	add_rank((struct rank_plan){ .host = "b",
				     .start_ns = NS_PER_S,
				     .unix_ns = 1000 * NS_PER_S });
	add_rank((struct rank_plan){ .host = "a",
				     .start_ns = 902 * NS_PER_S,
				     .unix_ns = 1007 * NS_PER_S });
	all = merge_files();
	merged = scratch_read(&all);
	for (int i = 0; i < 3; i++) {
		next_unmarked(merged);
		windows[i] = *next_unmarked(merged)->window;
	}
	ck_assert(windows[0].host == windows[2].host &&
		  windows[0].host != windows[1].host);
	ck_assert_uint_ne(windows[0].space, windows[2].space);
	start_ns = mst_get_info(merged)->start_ns;
	ck_assert_uint_eq(windows[0].start_ns - start_ns, 5 * NS_PER_S + 1);
	ck_assert_uint_eq(windows[1].start_ns - start_ns, 1);
	ck_assert_uint_eq(windows[2].start_ns - start_ns, 7 * NS_PER_S + 1);
	scratch_end(&all, merged);
}
END_TEST

START_TEST(code_is_matched_by_build_id)
{
	struct result result;

	add_rank((struct rank_plan){ .path = "/a/app", .build = 1 });
	add_rank((struct rank_plan){ .path = "/b/app", .build = 1 });
	add_rank((struct rank_plan){ .path = "/a/app", .build = 2 });
	result = report();
	ck_assert_uint_eq(table_nr_rows(result_find(&result, "functions")), 2);
	ck_assert_double_eq_tol(result_number(&result, "functions", 0, "share"),
				2.0 / 3, 1e-12);
	ck_assert_str_eq(result_text(&result, "functions", 1, "module"),
			 "/a/app#02");
	ck_assert_double_eq(result_number(&result, "", 0, "seen.blocks"),
			    3 * WINDOW);
	result_free(&result);
}
END_TEST

START_TEST(unlike_weights_are_not_added)
{
	struct result result;

	add_rank((struct rank_plan){ .hot = 1 });
	add_rank(
		(struct rank_plan){ .unit = MST_UNIT_EVENTS, .nr_windows = 9 });
	result = report();
	ck_assert_str_eq(result_text(&result, "functions", 0, "name"), "hot");
	ck_assert_double_eq(result_number(&result, "functions", 0, "share"), 1);
	ck_assert_double_eq(
		result_number(&result, "", 0, "seen.unweighted_windows"), 9);
	ck_assert(isnan(result_number(&result, "", 0, "accesses.value")));
	result_free(&result);
}
END_TEST

static const struct {
	unsigned int nr_ranks, nr_windows;
	unsigned int odd_ranks; /* a bit for each */
	unsigned int named;
} jobs[] = {
	{ 4, 200, 0, 0 }, { 4, 200, 1 << 2, 1 << 2 },
	{ 4, 200, 3, 0 }, /* two against two */
	{ 4, 3, 0, 0 }, /* chance alone sets these far apart */
	{ 32, 40, 0, 0 }, { 32, 200, 1 << 5 | 1 << 20, 1 << 5 | 1 << 20 },
};

START_TEST(only_planted_outliers_are_named)
{
	struct result result;
	unsigned int named = 0;

	for (uint32_t rank = 0; rank < jobs[_i].nr_ranks; rank++)
		add_rank((struct rank_plan){
			.rank = rank,
			.hot = jobs[_i].odd_ranks >> rank & 1 ? 0.9 : 0.4,
			.nr_windows = jobs[_i].nr_windows });
	result = report();
	for (uint32_t rank = 0; rank < jobs[_i].nr_ranks; rank++)
		if (result_number(&result, "ranks", rank, "outlier") > 0)
			named |= 1u << rank;
	ck_assert_uint_eq(named, jobs[_i].named);
	result_free(&result);
}
END_TEST

static size_t count_oddities(struct estimate odd_size)
{
	const struct estimate usual = { 100, 30, 500, NULL };
	struct digest *digest = digest_new(NULL);
	struct lineup lineup;
	size_t count;

	for (uint32_t rank = 0; rank < 4; rank++)
		digest_add(digest, SHEET_RANKS,
			   &(struct rank_row){
				   .name = { .host = "n", .rank = rank },
				   .weight = 1e6,
				   .squares = 1e6,
				   .data_size = rank ? usual : odd_size });
	lineup = compare_ranks(digest);
	count = lineup.nr_oddities;
	lineup_free(&lineup);
	digest_free(digest);
	return count;
}

START_TEST(an_estimate_is_odd_only_beyond_its_bounds)
{
	ck_assert_uint_eq(
		count_oddities((struct estimate){ 300, 30, 500, NULL }), 0);
	ck_assert_uint_eq(
		count_oddities((struct estimate){ 300, 200, 500, NULL }), 1);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("merge");

	tcase_add_test(tests, every_record_comes_through_under_new_ids);
	tcase_add_test(tests, hosts_and_spaces_stay_apart_on_one_clock);
	tcase_add_test(tests, code_is_matched_by_build_id);
	tcase_add_test(tests, unlike_weights_are_not_added);
	tcase_add_test(tests, an_estimate_is_odd_only_beyond_its_bounds);
	tcase_add_loop_test(tests, only_planted_outliers_are_named, 0,
			    sizeof(jobs) / sizeof(*jobs));
	return run_tests("merge", tests);
}
