// SPDX-License-Identifier: GPL-2.0
/* Advice from points, and its cache against the definition of LRU. */
#include <stdlib.h>
#include <string.h>

#include "analysis/advice/cache.h"
#include "scratch_trace.h"
#include "util/alloc.h"

#define BASE 0x10000000
#define NR_POINTS 400
#define NR_TOUCHES 20000

/* It hits unless @ways other lines of its set were touched since it last was. */
static bool should_miss(const uint64_t *lines, size_t now, unsigned int ways)
{
	uint64_t others[CACHE_WAYS_MAX];
	size_t count = 0;

	for (size_t i = now; i-- && count < ways;) {
		size_t known = 0;

		if (lines[i] == lines[now])
			return false;
		if (lines[i] % CACHE_SETS != lines[now] % CACHE_SETS)
			continue;
		while (known < count && others[known] != lines[i])
			known++;
		if (known == count)
			others[count++] = lines[i];
	}
	return true;
}

START_TEST(the_cache_is_lru_in_each_set)
{
	struct l1_cache *cache = xcalloc(1, sizeof(*cache));
	uint64_t *lines = xcalloc(NR_TOUCHES, sizeof(*lines)), random = 1;
	unsigned int ways = 1 + 5 * _i;
	size_t wrong = 0;

	for (size_t i = 0; i < NR_TOUCHES; i++) {
		struct cached_line evicted;
		bool missed;

		lines[i] = next_random(&random) %
			   (UINT64_C(2) * ways * CACHE_SETS);
		cache_touch(cache, ways, lines[i], &evicted, &missed);
		wrong += missed != should_miss(lines, i, ways);
	}
	ck_assert_uint_eq(wrong, 0);
	free(lines);
	free(cache);
}
END_TEST

/* Every other point is from "slow", which is served as given. The rest hit. */
static struct result advise_on_points(uint32_t level, uint32_t outcome)
{
	static const char *const names[] = { "fast", "slow" };
	struct analysis_options options = { .block_shift = 6, .top = SIZE_MAX };
	struct scratch scratch =
		scratch_begin(&(struct mst_info){ .source = "test" });
	uint32_t levels[] = { level ? MST_LEVEL_L1 : level, level };
	uint32_t outcomes[] = { MST_OUTCOME_TLB_HIT, outcome };
	uint64_t random = 1;

	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_ok(mst_writer_add_site(
			scratch.writer,
			&(struct mst_site){ .module = MST_NO_ID,
					    .ip = 1 + i,
					    .size = 8,
					    .function = names[i] }));
	for (uint32_t i = 0; i < NR_POINTS; i++) {
		uint64_t address = BASE + next_random(&random) % BASE;
		uint32_t site = i % 2;
		struct mst_window point = {
			.tid = 1,
			.weight = 1000,
			.unit = MST_UNIT_ACCESSES,
			.origin = MST_ORIGIN_PMU,
			.count = 1,
			.site = &site,
			.addr = &address,
			.level = &levels[site],
			.outcome = &outcomes[site],
		};

		assert_ok(mst_writer_add_window(scratch.writer, &point));
	}
	return scratch_analyse(scratch, &options, view_by_name("advice"));
}

static const struct {
	uint32_t level;
	uint32_t outcome;
	const char *kind;
	const char *caveat;
} cases[] = {
	{ MST_LEVEL_DRAM, MST_OUTCOME_TLB_HIT, "exceeds-cache", "not why" },
	{ MST_LEVEL_L2, MST_OUTCOME_TLB_MISS, "tlb-reach", "not why" },
	{ MST_LEVEL_L2, MST_OUTCOME_TLB_HIT, NULL, "not why" },
	{ MST_LEVEL_UNKNOWN, 0, NULL, "no level" },
};

START_TEST(points_tell_what_hardware_saw)
{
	struct result result =
		advise_on_points(cases[_i].level, cases[_i].outcome);

	ck_assert_uint_eq(table_nr_rows(result_find(&result, "advice")),
			  cases[_i].kind != NULL);
	ck_assert(strstr(result_text(&result, "advice_basis", 0, "caveat"),
			 cases[_i].caveat));
	if (cases[_i].kind) {
		ck_assert_str_eq(result_text(&result, "advice", 0, "kind"),
				 cases[_i].kind);
		ck_assert_str_eq(result_text(&result, "advice", 0, "function"),
				 "slow");
	}
	result_free(&result);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("advice");

	tcase_add_loop_test(tests, the_cache_is_lru_in_each_set, 0, 3);
	tcase_add_loop_test(tests, points_tell_what_hardware_saw, 0,
			    ARRAY_SIZE(cases));
	return run_tests("advice", tests);
}
