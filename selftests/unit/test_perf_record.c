// SPDX-License-Identifier: GPL-2.0
/* One record at a time: its fields, its memory point, and its place in time. */
#include <stdlib.h>

#include "decode/perf_point.h"
#include "foreign/perf/order.h"
#include "perf_builder.h"
#include "util/alloc.h"

#define S PERF_MEM_S
#define LOAD S(OP, LOAD)
#define HIT S(LVL, HIT)

static void put_filler(int words)
{
	while (words--)
		put_u64(UINT64_MAX);
}

/* A copy of just that size, so that the sanitizer sees a read beyond it. */
static bool parses(size_t size, const struct perf_event_attr *attr)
{
	uint8_t *copy = memcpy(xcalloc(size, 1), built.bytes, size);
	struct perf_record record;
	bool parsed =
		perf_record_parse(copy, size, attr, built.swapped, &record);

	perf_record_id(copy, size, attr, built.swapped);
	free(copy);
	return parsed;
}

START_TEST(sample_with_every_field)
{
	const struct perf_event_attr attr = {
		.sample_type = ((1 << 25) - 1) & ~PERF_SAMPLE_WEIGHT,
		.read_format = 0x1f,
		.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1 << 19,
		.sample_regs_user = 0x13,
		.sample_regs_intr = 0xff,
	};
	struct perf_record record;

	built.swapped = _i;
	begin_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	put_u64(7);
	put_u64(BUILT_IP);
	put_u32(10);
	put_u32(11);
	put_u64(12);
	put_u64(0x1300);
	put_u64(7);
	put_filler(1); /* stream */
	put_u32(14);
	put_u32(0);
	put_u64(15);
	put_u64(2); /* counters, after two times, with id and losses */
	put_filler(2 + 2 * 3);
	put_u64(3); /* call chain */
	put_filler(3);
	put_u32(4);
	put_bytes("raw", 4);
	put_u64(2); /* branches, after an index, with counters */
	put_filler(1 + 2 * 3 + 2);
	put_u64(PERF_SAMPLE_REGS_ABI_64);
	put_filler(3);
	put_u64(16); /* stack */
	put_filler(2 + 1);
	put_u64(UINT64_C(99) << 32 | 16);
	put_u64(LOAD);
	put_filler(1); /* transaction */
	put_u64(PERF_SAMPLE_REGS_ABI_NONE);
	put_filler(4); /* physical address, cgroup, page sizes */
	put_u64(8);
	put_padded("trace");
	end_record();

	ck_assert(
		perf_record_parse(built.bytes, built.size, &attr, _i, &record));
	ck_assert(record.id == 7 && record.pid == 10 && record.tid == 11);
	ck_assert(record.time == 12 && record.cpu == 14);
	ck_assert(record.sample.ip == BUILT_IP && record.sample.addr == 0x1300);
	ck_assert(record.sample.period == 15 && record.sample.weight == 16);
	ck_assert(record.sample.data_src == LOAD);
	ck_assert_str_eq((const char *)record.sample.raw.data, "raw");
	ck_assert_str_eq((const char *)record.sample.aux.data, "trace");
	ck_assert_uint_eq(perf_record_id(built.bytes, built.size, &attr, _i),
			  7);
	for (size_t size = 1; size < built.size; size++)
		ck_assert(!parses(size, &attr));
}
END_TEST

START_TEST(counts_that_would_wrap_are_refused)
{
	const struct perf_event_attr attr = { .sample_type =
						      PERF_SAMPLE_CALLCHAIN };

	begin_record(PERF_RECORD_SAMPLE, 0);
	put_u64((UINT64_C(1) << 61) + 1);
	put_filler(1);
	ck_assert(!parses(built.size, &attr));
}
END_TEST

START_TEST(trailer_without_identifier)
{
	const struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
	};
	struct perf_record record;

	begin_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	put_u32(1);
	put_u32(2);
	put_padded("name");
	for (int value = 3; value <= 6; value++)
		put_u64(value);
	ck_assert(perf_record_parse(built.bytes, built.size, &attr, false,
				    &record));
	ck_assert(record.pid == 1 && record.tid == 2 && record.comm.exec);
	ck_assert(record.time == 3 && record.id == 4 && record.cpu == 6);
	ck_assert_str_eq(record.comm.name, "name");
	ck_assert_uint_eq(perf_record_id(built.bytes, built.size, &attr, false),
			  4);
	memset(built.bytes + 16, 'x', 8);
	for (size_t size = 1; size <= built.size; size++)
		ck_assert(!parses(size, &attr));
}
END_TEST

START_TEST(levels_of_each_vendor)
{
	static const struct {
		uint64_t source;
		enum perf_op op;
		enum mst_level level;
		uint32_t outcome;
	} cases[] = {
		/* Skylake, as perf script explains them. */
		{ 0x11868100242, PERF_OP_LOAD, MST_LEVEL_LFB,
		  MST_OUTCOME_TLB_HIT },
		{ 0x10650100842, PERF_OP_LOAD, MST_LEVEL_L3,
		  MST_OUTCOME_TLB_MISS },
		{ LOAD | S(LVL, MISS) | S(LVL, L3) | S(LVLNUM, L3),
		  PERF_OP_LOAD, MST_LEVEL_UNKNOWN, 0 },
		{ LOAD | HIT | S(LVLNUM, RAM) | S(REMOTE, REMOTE), PERF_OP_LOAD,
		  MST_LEVEL_REMOTE, 0 },
		{ S(OP, STORE) | HIT | S(LVL, L1) | S(LVLNUM, NA),
		  PERF_OP_STORE, MST_LEVEL_L1, 0 },
		/* AMD. */
		{ LOAD | HIT | S(LVL, L3) | S(LVL, REM_CCE1) |
			  S(LVLNUM, ANY_CACHE),
		  PERF_OP_LOAD, MST_LEVEL_L3, 0 },
		{ LOAD | HIT | S(LVLNUM, CXL), PERF_OP_LOAD, MST_LEVEL_UNKNOWN,
		  0 },
		/* POWER. */
		{ LOAD | HIT | S(LVL, LOC_RAM), PERF_OP_LOAD, MST_LEVEL_DRAM,
		  0 },
		{ LOAD | HIT | S(LVL, REM_RAM2), PERF_OP_LOAD, MST_LEVEL_REMOTE,
		  0 },
		{ 0, PERF_OP_EITHER, MST_LEVEL_UNKNOWN, 0 },
		{ S(OP, PFETCH), PERF_OP_NONE, MST_LEVEL_UNKNOWN, 0 },
	};
	struct perf_record record = { .sample = { .addr = 64, .weight = 9 } };
	struct perf_point point;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		record.sample.data_src = cases[i].source;
		perf_point_decode(&record, false, &point);
		ck_assert_msg(point.op == cases[i].op &&
				      point.level == cases[i].level &&
				      point.outcome == cases[i].outcome &&
				      point.latency == 9,
			      "case %zu", i);
	}
	record.sample.data_src = LOAD;
	record.sample.addr = UINT64_MAX;
	ck_assert(!perf_point_decode(&record, false, &point));
}
END_TEST

static struct perf_point from_ibs(uint32_t caps, uint64_t data, uint64_t data2,
				  uint64_t data3)
{
	struct perf_record record = { 0 };
	struct perf_point point;

	built.size = 0;
	put_u32(caps);
	put_filler(2);
	put_u64(data);
	put_u64(data2);
	put_u64(data3);
	put_u64(0x7000);
	record.sample.raw = (struct perf_bytes){ built.bytes, built.size };
	perf_point_decode(&record, true, &point);
	return point;
}

START_TEST(ibs_registers)
{
	const uint64_t load = 0x20001, l2_miss = 0x100080, zen4 = 1 << 11;
	struct perf_point point =
		from_ibs(0, UINT64_C(7) << 35, 3,
			 load | l2_miss | 0xc | 4 << 22 | UINT64_C(321) << 32);

	ck_assert(point.op == PERF_OP_LOAD && point.addr == 0x7000);
	ck_assert(point.size == 8 && point.latency == 321);
	ck_assert_int_eq(point.level, MST_LEVEL_DRAM);
	ck_assert_uint_eq(point.outcome, MST_OUTCOME_TLB_MISS |
						 MST_OUTCOME_TAKEN |
						 MST_OUTCOME_MISPREDICTED);
	point = from_ibs(0, 0, 0, 0x20006);
	ck_assert(point.op == PERF_OP_STORE && point.level == MST_LEVEL_L1);
	ck_assert_uint_eq(point.outcome, MST_OUTCOME_TLB_HIT);
	ck_assert(from_ibs(0, 0, 0, load | 0x80).level == MST_LEVEL_L2);
	ck_assert(from_ibs(0, 0, 2, load | l2_miss).level == MST_LEVEL_L3);
	ck_assert(from_ibs(zen4, 0, 1, load | l2_miss).level == MST_LEVEL_L3);
	ck_assert(from_ibs(zen4, 0, 2, load | l2_miss).level ==
		  MST_LEVEL_REMOTE);
	ck_assert(from_ibs(0, 0, 0, 1).op == PERF_OP_NONE);
	ck_assert(from_ibs(0, 0, 0, 0x20000).op == PERF_OP_NONE);
}
END_TEST

/* Returns how many records came. Each holds its time, and is tagged by arrival. */
static size_t drain(struct perf_order *order, size_t budget, uint64_t *last)
{
	struct perf_bytes record;
	size_t count = 0;
	uint32_t tag;

	for (; perf_order_pop(order, budget, &tag, &record); count++) {
		uint64_t key = *(const uint64_t *)record.data << 32 | tag;

		if (key <= *last)
			ck_abort_msg("record %u is out of order", tag);
		*last = key;
	}
	return count;
}

START_TEST(rings_are_merged_in_bounded_memory)
{
	const size_t budget = _i ? 1 << 19 : SIZE_MAX;
	struct perf_order order = { 0 };
	uint64_t seed = 1, last = 0;
	size_t pushed = 0, popped = 0;

	for (uint64_t round = 1; round <= 50; round++) {
		/* A ring that is copied later has run on a little. */
		for (uint64_t cpu = 0; cpu < 5; cpu++)
			for (uint64_t time = 1000 * round + 100 * cpu;
			     time < 1000 * (round + 1) + 100 * cpu;
			     time += next_random(&seed) % 4)
				perf_order_push(
					&order, time, pushed++,
					(struct perf_bytes){ (uint8_t *)&time,
							     sizeof(time) });
		if (!_i)
			perf_order_end_round(&order);
		popped += drain(&order, budget, &last);
		ck_assert_uint_le(order.bytes, 1 << 19);
	}
	perf_order_release_all(&order);
	ck_assert_uint_eq(popped + drain(&order, budget, &last), pushed);
	perf_order_free(&order);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("perf record");

	tcase_add_loop_test(tests, sample_with_every_field, 0, 2);
	tcase_add_test(tests, counts_that_would_wrap_are_refused);
	tcase_add_test(tests, trailer_without_identifier);
	tcase_add_test(tests, levels_of_each_vendor);
	tcase_add_test(tests, ibs_registers);
	tcase_add_loop_test(tests, rings_are_merged_in_bounded_memory, 0, 2);
	return run_tests("perf record", tests);
}
