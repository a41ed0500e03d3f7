// SPDX-License-Identifier: GPL-2.0
/* A POWER8 sample's fields, given by the bit numbers of IBM's manuals. */
#include "decode/power8.h"
#include "scratch_trace.h"
#include "util/alloc.h"

/* @value in the field that ends at IBM bit @last, which counts from the top. */
#define IBM(last, value) ((uint64_t)(value) << (63 - (last)))

START_TEST(data_sources_become_levels)
{
	static const struct {
		unsigned int source, sub;
		enum mst_level level;
	} cases[] = {
		{ 0, 0, MST_LEVEL_UNKNOWN }, { 1, 0, MST_LEVEL_L1 },
		{ 2, 0, MST_LEVEL_L2 },	     { 3, 0, MST_LEVEL_L3 },
		{ 4, 0, MST_LEVEL_DRAM },    { 4, 1, MST_LEVEL_DRAM },
		{ 4, 2, MST_LEVEL_REMOTE },  { 4, 7, MST_LEVEL_REMOTE },
		{ 5, 1, MST_LEVEL_REMOTE },  { 6, 0, MST_LEVEL_REMOTE },
		{ 7, 0, MST_LEVEL_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct memsamp_power8_point raw = {
			.sier = IBM(48, 1) | IBM(62, cases[i].source) |
				IBM(10, cases[i].sub),
		};

		ck_assert_int_eq(power8_point_decode(&raw).level,
				 cases[i].level);
		ck_assert_int_eq(power8_point_decode(&raw).op, PERF_OP_LOAD);
	}
}
END_TEST

START_TEST(latency_has_an_exponent_of_four)
{
	struct memsamp_power8_point raw = { .sdar = 0x1234,
					    .sier = IBM(48, 2),
					    .mmcra = 0x0000040000013403 };

	ck_assert_uint_eq(power8_point_decode(&raw).latency, 0);
	raw.mmcra |= IBM(44, 100);
	ck_assert_uint_eq(power8_point_decode(&raw).latency, 100);
	raw.mmcra |= IBM(36, 3);
	ck_assert_uint_eq(power8_point_decode(&raw).latency, 6400);
	ck_assert_int_eq(power8_point_decode(&raw).op, PERF_OP_STORE);
	ck_assert_uint_eq(power8_point_decode(&raw).addr, 0x1234);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("power8");

	tcase_add_test(tests, data_sources_become_levels);
	tcase_add_test(tests, latency_has_an_exponent_of_four);
	return run_tests("power8", tests);
}
