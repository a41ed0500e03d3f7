// SPDX-License-Identifier: GPL-2.0
/* PEBS points, against the data sources that Intel defines for each core. */
#include "decode/pebs.h"
#include "scratch_trace.h"
#include "util/alloc.h"

/* For sources 0 to 15: L1 to L3, Fill buffer, DRAM, Remote, or unknown. */
static const struct {
	enum memsamp_intel_core core;
	char levels[17];
	unsigned int tlb_bit;
} cores[] = {
	{ MEMSAMP_INTEL_HASWELL, "?1F23333RRDRDR??", 4 },
	{ MEMSAMP_INTEL_BROADWELL, "?1F23333RRDRDR??", 4 },
	{ MEMSAMP_INTEL_SKYLAKE, "?1F23333?RDRRR??", 4 },
	{ MEMSAMP_INTEL_ICE_LAKE, "?1F23333?RDRRR??", 4 },
	{ MEMSAMP_INTEL_GOLDEN_COVE, "?1F23333?RDRRR??", 4 },
	{ MEMSAMP_INTEL_REDWOOD_COVE, "?1F23333?RDRRR??", 4 },
	{ MEMSAMP_INTEL_GRACEMONT, "?1F233333RDRDR??", 5 },
	{ MEMSAMP_INTEL_CRESTMONT, "?1F233333RDRRR??", 6 },
};

static struct perf_point decode(unsigned int core, uint16_t source,
				uint16_t flags)
{
	const struct memsamp_pebs_point point = { 0x401000, 0x7f0000001238, 321,
						  source, flags };

	return pebs_point_decode(&point, core);
}

START_TEST(every_source_has_its_level)
{
	for (uint16_t source = 0; source < 256; source++) {
		struct perf_point point =
			decode(cores[_i].core, source, MEMSAMP_PEBS_TIMED);

		ck_assert_int_eq("?1F23DR"[point.level],
				 cores[_i].levels[source % 16]);
		ck_assert_uint_eq(point.outcome,
				  source >> cores[_i].tlb_bit & 1 ?
					  MST_OUTCOME_TLB_MISS :
					  MST_OUTCOME_TLB_HIT);
		ck_assert_uint_eq(point.latency, 321);
	}
}
END_TEST

START_TEST(an_untimed_point_has_only_an_address_and_a_kind)
{
	struct perf_point point = decode(MEMSAMP_INTEL_SKYLAKE, 1, 0);

	ck_assert_uint_eq(point.addr, 0x7f0000001238);
	ck_assert_int_eq(point.op, PERF_OP_LOAD);
	ck_assert(!point.latency && !point.level && !point.outcome);
	ck_assert_int_eq(decode(0, 0, MEMSAMP_PEBS_STORE).op, PERF_OP_STORE);
	ck_assert_int_eq(decode(0, 0, MEMSAMP_PEBS_EITHER).op, PERF_OP_EITHER);
}
END_TEST

START_TEST(a_newer_core_gets_no_guessed_level)
{
	struct perf_point point = decode(200, 1, MEMSAMP_PEBS_TIMED);

	ck_assert(!point.level && !point.outcome);
	ck_assert_uint_eq(point.latency, 321);
}
END_TEST

START_TEST(a_short_record_is_refused)
{
	struct {
		struct memsamp_pebs_batch batch;
		struct memsamp_pebs_point points[2];
	} data = { 0 };

	ck_assert_ptr_eq(pebs_points(&data, sizeof(data), 2), data.points);
	ck_assert_ptr_nonnull(pebs_points(&data, sizeof(data.batch), 0));
	ck_assert_ptr_null(pebs_points(&data, sizeof(data) - 1, 2));
	ck_assert_ptr_null(pebs_points(&data, sizeof(data), UINT32_MAX));
	ck_assert_ptr_null(pebs_points(&data, sizeof(data.batch) - 1, 0));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("pebs");

	tcase_add_loop_test(tests, every_source_has_its_level, 0,
			    ARRAY_SIZE(cores));
	tcase_add_test(tests, an_untimed_point_has_only_an_address_and_a_kind);
	tcase_add_test(tests, a_newer_core_gets_no_guessed_level);
	tcase_add_test(tests, a_short_record_is_refused);
	return run_tests("pebs", tests);
}
