// SPDX-License-Identifier: GPL-2.0
/* Files that no machine here can record, written by the format's rules. */
#include <zstd.h>

#include "perf_builder.h"
#include "util/alloc.h"

#define INTEL "GenuineIntel,6,85,4"
#define ALL_LOADS 0x81d0
#define ALL_STORES 0x82d0
#define LOAD_LATENCY 0x01cd
#define PMU 11

#define assert_message(part) ck_assert_ptr_nonnull(strstr(back.message, part))

static void build_sample(uint64_t time, uint64_t addr)
{
	built.time = time;
	begin_sample(addr);
	end_record();
}

static void build_faults(void)
{
	build_head(INTEL);
	build_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 0);
}

START_TEST(power_in_either_byte_order)
{
	built.swapped = _i;
	build_head("004d0200");
	build_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0);
	build_event(PERF_TYPE_RAW, 0x10401e0,
		    PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
	built.tid = 101;
	built.cpu = 3;
	build_mmap(BUILT_IP - 0x10, 0x1000, 0x2000, "/gone/program");
	built.id = 2;
	for (int i = 0; i < 2; i++) {
		begin_sample(i ? UINT64_MAX : 0x1234);
		put_u64(77);
		put_u64(PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, HIT) |
			PERF_MEM_S(LVL, L2));
		end_record();
	}
	read_back(NULL);
	ck_assert(back.complete && back.count == 1);
	ck_assert(back.at->addr == 0x1234 && back.at->site.kind == MST_STORE);
	ck_assert(back.at->latency == 77 && back.at->level == MST_LEVEL_L2);
	ck_assert(back.at->window.pid == 100 && back.at->window.tid == 101);
	ck_assert(back.at->window.cpu == 3 && back.at->site.offset == 0x2010);
	ck_assert_str_eq(back.at->module, "/gone/program");
	ck_assert_int_eq(back.at->window.unit, MST_UNIT_EVENTS);
}
END_TEST

START_TEST(ibs_is_known_by_its_name)
{
	build_head("AuthenticAMD,23,49,0");
	build_event(PMU, 0, PERF_SAMPLE_RAW);
	build_pmu(PMU, "ibs_op");
	for (uint64_t data3 = 0x20000; data3 <= 0x20002; data3++) {
		const uint64_t registers[] = { 0, 0,	 UINT64_C(1) << 37,
					       0, data3, 0x5000 };

		begin_sample(0);
		put_u32(4 + sizeof(registers));
		put_u32(0);
		put_bytes(registers, sizeof(registers));
		end_record();
	}
	read_back(NULL);
	ck_assert(back.count == 2 && back.at[0].addr == 0x5000);
	ck_assert(back.at[0].site.kind == MST_LOAD);
	ck_assert(back.at[1].site.kind == MST_STORE);
	ck_assert(back.at[1].outcome & MST_OUTCOME_NOT_TAKEN);
	ck_assert_int_eq(back.at->window.unit, MST_UNIT_EVENTS);
}
END_TEST

static const struct {
	const char *cpu;
	uint64_t configs[2];
	enum mst_unit unit;
} weighings[] = {
	{ INTEL, { ALL_LOADS, ALL_STORES }, MST_UNIT_ACCESSES },
	{ INTEL, { ALL_LOADS, ALL_LOADS }, MST_UNIT_EVENTS },
	{ INTEL, { 0x8203, LOAD_LATENCY }, MST_UNIT_EVENTS },
	{ INTEL, { LOAD_LATENCY, ALL_STORES }, MST_UNIT_UNKNOWN },
	{ "AuthenticAMD", { ALL_LOADS, ALL_STORES }, MST_UNIT_UNKNOWN },
};

START_TEST(only_whole_counts_weigh_accesses)
{
	enum mst_unit unit = weighings[_i].unit;

	build_head(weighings[_i].cpu);
	build_event(PERF_TYPE_RAW, weighings[_i].configs[0], 0);
	build_event(PERF_TYPE_RAW, weighings[_i].configs[1], 0);
	built.id = 2;
	build_sample(1, 0x1000);
	read_back(NULL);
	ck_assert(back.count == 1 && back.at->window.unit == unit);
	ck_assert(back.at->window.weight == (unit ? BUILT_PERIOD : 0));
	if (unit == MST_UNIT_ACCESSES)
		ck_assert(back.at->site.kind == MST_STORE);
}
END_TEST

START_TEST(mappings_apply_in_time_order)
{
	build_faults();
	build_sample(20, 0x20);
	build_sample(50, 0x50);
	build_round();
	built.cpu = 1;
	built.time = 10;
	build_mmap(BUILT_IP, 0x1000, 0, "/first");
	built.time = 30;
	build_exec();
	build_sample(35, 0x35);
	built.time = 40;
	build_mmap(BUILT_IP, 0x1000, 0, "/second");
	build_round();
	read_back(NULL);
	ck_assert(back.count == 3 && back.at[1].addr == 0x35);
	ck_assert_str_eq(back.at[0].module, "/first");
	ck_assert_str_eq(back.at[1].module, "");
	ck_assert_str_eq(back.at[2].module, "/second");
	ck_assert(back.at[0].window.space != back.at[1].window.space);
	ck_assert(back.at[1].window.space == back.at[2].window.space);
}
END_TEST

static void build_loss(uint32_t type, uint64_t time, uint64_t count)
{
	built.time = time;
	begin_record(type, 0);
	if (type != PERF_RECORD_LOST_SAMPLES)
		put_u64(built.id);
	put_u64(count);
	end_with_trailer();
}

START_TEST(a_loss_counts_once)
{
	build_faults();
	build_sample(1, 0x1000);
	build_loss(PERF_RECORD_LOST, 2, 30);
	build_loss(PERF_RECORD_LOST_SAMPLES, 3, 100);
	build_loss(PERF_RECORD_THROTTLE, 4, 1);
	build_loss(PERF_RECORD_LOST_SAMPLES, 0, 32); /* perf's own total */
	read_back(NULL);
	ck_assert(back.lost.records == 132 && back.lost.windows == 1);
}
END_TEST

START_TEST(spe_is_refused_by_name)
{
	build_head("0x00000000410fd0c0");
	build_event(PMU, 0, 0);
	build_pmu(PMU, "arm_spe_0");
	read_back(NULL);
	ck_assert_int_lt(back.result, 0);
	assert_message("Arm SPE");
}
END_TEST

/* Packs what lies after @start into records of @type with @piece bytes each. */
static void compress_from(size_t start, uint32_t type, size_t piece)
{
	static uint8_t packed[sizeof(built.bytes)];
	size_t size = ZSTD_compress(packed, sizeof(packed), built.bytes + start,
				    built.size - start, 1);

	built.size = start;
	for (size_t at = 0; at < size; at += piece) {
		size_t length = piece < size - at ? piece : size - at;

		begin_record(type, 0);
		if (type == 83)
			put_u64(length);
		put_bytes(packed + at, length);
		if (type == 83)
			put_bytes("\1\1\1\1\1\1\1", -length % 8);
		end_record();
		build_round();
	}
}

START_TEST(compressed_records_are_one_stream)
{
	size_t start;

	build_faults();
	start = built.size;
	for (uint64_t i = 1; i <= 10000; i++)
		build_sample(i, 64 * i);
	compress_from(start, _i % 2 ? 83 : 81, _i / 2 ? 60001 : 333);
	read_back(NULL);
	ck_assert(back.complete && back.count == 10000);
	ck_assert_uint_eq(back.at[9].addr, 640);
}
END_TEST

START_TEST(a_cut_file_gives_what_it_holds)
{
	size_t start, each, whole;

	build_faults();
	start = built.size;
	for (int i = 1; i <= 3; i++)
		build_sample(i, 0x1000);
	whole = built.size;
	each = (whole - start) / 3;
	for (built.size = 8; built.size < whole; built.size++) {
		read_back(NULL);
		if (built.size < start + each) {
			ck_assert(back.result < 0 && *back.message);
			continue;
		}
		ck_assert_uint_eq(back.count, (built.size - start) / each);
		ck_assert(back.complete == !((built.size - start) % each));
		if (!back.complete)
			assert_message("cut short");
	}
}
END_TEST

START_TEST(a_damaged_record_is_passed_over)
{
	build_faults();
	begin_record(PERF_RECORD_SAMPLE, 0);
	end_record();
	build_sample(1, 0x1000);
	read_back(NULL);
	ck_assert(back.count == 1 && !back.result && !back.complete);
	assert_message("1 damaged record");
}
END_TEST

START_TEST(no_byte_is_trusted)
{
	build_faults();
	build_event(PMU, 0, PERF_SAMPLE_RAW);
	build_pmu(PMU, "ibs_op");
	build_exec();
	build_mmap(BUILT_IP, 0x1000, 0, "/gone");
	build_sample(2, 0x1000);
	build_loss(PERF_RECORD_LOST, 3, 1);
	build_sample(4, 0x2000);
	compress_from(built.record, 83, 1000);
	damage_each_byte(NULL);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("perf file");

	tcase_add_loop_test(tests, power_in_either_byte_order, 0, 2);
	tcase_add_test(tests, ibs_is_known_by_its_name);
	tcase_add_loop_test(tests, only_whole_counts_weigh_accesses, 0,
			    ARRAY_SIZE(weighings));
	tcase_add_test(tests, mappings_apply_in_time_order);
	tcase_add_test(tests, a_loss_counts_once);
	tcase_add_test(tests, spe_is_refused_by_name);
	tcase_add_loop_test(tests, compressed_records_are_one_stream, 0, 4);
	tcase_add_test(tests, a_cut_file_gives_what_it_holds);
	tcase_add_test(tests, a_damaged_record_is_passed_over);
	tcase_add_test(tests, no_byte_is_trusted);
	return run_tests("perf file", tests);
}
