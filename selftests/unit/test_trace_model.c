// SPDX-License-Identifier: GPL-2.0
/*
 * Every field of the sample model comes back from a new file, and from the
 * stored file of version 1. That file holds exactly the values below.
 */
#include <stdlib.h>
#include <string.h>

#include "scratch_trace.h"
#include "util/alloc.h"

__asm__(".pushsection .rodata\n"
	"stored_v1: .incbin \"selftests/formats/v1.mst\"\n"
	"stored_v1_end:\n"
	".popsection");
extern const char stored_v1[], stored_v1_end[];

#define U32S(...) ((const uint32_t[]){ __VA_ARGS__ })
#define U64S(...) ((const uint64_t[]){ __VA_ARGS__ })

/* clang-format off */
static const struct mst_info info = {
	.source = "burst", .mode = "counted", .host = "node7",
	.command = "solver -n 3", .guard = "function solve",
	.capabilities = MST_CAN_STORES | MST_CAN_ORDER, .ratio = 0.001,
	.window = 4096, .seed = UINT64_MAX, .start_ns = 1000,
	.start_unix_ns = 1700000000000000000,
};

static const struct mst_module modules[] = {
	{ "/opt/solver", (const uint8_t *)"\xde\x00\xbe\xef", 4 },
	{ "[vdso]", NULL, 0 },
};

static const struct mst_frame callers[] = {
	{ "solve", "solve.c", 40 }, { "main", NULL, 0 },
};

static const struct mst_site sites[] = {
	{ 0, 0x1200, 0x555555555200, 8, MST_LOAD, MST_CLASS_STRIDED, "dot",
	  "vector.h", 12, 2, callers, 3, NULL, 0 },
	{ 0, 0x1100, 0x555555555100, 64, MST_STORE, MST_CLASS_CONSTANT,
	  "solve", "solve.c", 7, 0, NULL, 0, NULL, 0 },
	{ MST_NO_ID, 0, UINT64_MAX, 0, MST_LOAD, MST_CLASS_UNKNOWN, NULL, NULL,
	  0, 0, NULL, 0, NULL, 0 },
};

static const struct mst_instruction instructions[] = {
	{ 4, 1, { 0x30, 1 }, { 0x10, 2 }, { 0x1, 3 } },
	{ 7, 1, { UINT64_MAX, 0 }, { 0x80, 0 }, { 0, 1ull << 63 } },
};

static const struct mst_code_block block = {
	0, 0x1200, 0x555555555200, 2, 2, 2, instructions, U32S(0, 1),
	U64S(0x120b, 0x1100), .ending = MST_ENDING_UNKNOWN,
};

static const struct mst_window windows[] = {
	{ .host = 1, .space = 2, .pid = 30, .tid = 31, .cpu = 5,
	  .start_ns = 2000, .end_ns = 2500, .end = MST_CAUSE_SIGNAL,
	  .weight = 12000.5, .unit = MST_UNIT_ACCESSES,
	  .origin = MST_ORIGIN_TIMED, .rate = 0.001, .period_ns = 777,
	  .count = 16,
	  .site = U32S(0, 1, 0, 1, 0, 1, 0, 2, 0, 1, 0, 1, 0, 2, 0, 1),
	  .addr = U64S(0x10000, 0x7ffc00000010, 0x10008, 0x7ffc00000010,
		       0x10010, 0x7ffc00000010, 0x20000, 0x20004,
		       0x20008, 0x7ffc00000013, 0x30001, 0x7ffc0000000b,
		       0x8000000000000000, 0x8000000000000004, 0, UINT64_MAX),
	  .path_length = 2, .path = U32S(0, 0),
	  .stack_depth = 2, .stack = U32S(2, 1) },
	{ .host = 1, .space = 2, .pid = 30, .tid = 30, .cpu = MST_CPU_UNKNOWN,
	  .start_ns = 1500, .end_ns = 1500, .continues = true, .weight = 97,
	  .unit = MST_UNIT_EVENTS, .origin = MST_ORIGIN_PMU, .count = 1,
	  .site = U32S(2), .addr = U64S(0x601040), .size = U32S(16),
	  .latency = U32S(UINT32_MAX), .level = U32S(MST_LEVEL_DRAM),
	  .outcome = U32S(MST_OUTCOME_TLB_MISS) },
	{ .tid = 9, .end = MST_CAUSE_EXIT },
};

static const struct mst_hashed hashed = {
	MST_HASH_CRC32C, 99, 64, 1.0 / 256, &windows[0],
};

static const struct mst_event events[] = {
	{ MST_EVENT_MAPPING, 1, 2, 30, 31, 1100,
	  .mapping = { 0x1000, 0x9000, 0x2000, MST_PROT_EXEC, "/opt/solver" } },
	{ MST_EVENT_TOTALS, .totals = { 1ull << 50, MST_ORIGIN_COUNTED } },
	{ MST_EVENT_MARK, .mark = { true } },
	{ MST_EVENT_LOSS, .loss = { 5, 6 } },
	{ MST_EVENT_UNSEEN, .unseen = { MST_CAUSE_JIT, 7, 8000 } },
	{ MST_EVENT_RESIDENT, .resident = { 0x1000, 0x9000, 0x3000 } },
	{ MST_EVENT_ALLOCATION,
	  .allocation = { MST_STORAGE_MMAP, 0x10000, 4096, 9000, 1, MST_NO_ID,
			  "grid", NULL, 0, NULL, 0 } },
	{ MST_EVENT_ALLOCATION_TOTALS, .allocation_totals = { 1, 2, 3, 4 } },
	{ MST_EVENT_PROCESS, .process = { "node8", "solver", 29, 3 } },
};

static const struct mst_cell cells[] = {
	{ MST_CELL_TEXT, .text = "dot" }, { MST_CELL_UNSIGNED, .u = UINT64_MAX },
	{ MST_CELL_SIGNED, .i = -8 }, { MST_CELL_REAL, .real = 0.1 },
	{ MST_CELL_NULL, .u = 0 }, { MST_CELL_TEXT, .text = "" },
};

static const struct mst_table table = {
	"functions", 1, 2, 2, 3, (const char *const[]){ "a", "b" }, cells,
};
/* clang-format on */

/* These compare a field of "got" with that of "want". */
#define SAME(field) ck_assert_msg(got->field == want->field, #field)
#define SAME_TEXT(field) ck_assert_pstr_eq(got->field, want->field)
#define SAME_LIST(field, count)                                                \
	same_bytes(got->field, want->field,                                    \
		   want->count * sizeof(*want->field), #field)

static void same_bytes(const void *got, const void *want, size_t size,
		       const char *name)
{
	if (size && want)
		ck_assert_msg(got && !memcmp(got, want, size), "%s", name);
	else if (size)
		ck_assert_ptr_null(got);
}

static void check_info(const struct mst_info *got, const struct mst_info *want)
{
	SAME_TEXT(source);
	SAME_TEXT(mode);
	SAME_TEXT(host);
	SAME_TEXT(command);
	SAME_TEXT(guard);
	SAME(capabilities);
	SAME(ratio);
	SAME(window);
	SAME(seed);
	SAME(start_ns);
	SAME(start_unix_ns);
}

static void check_module(const struct mst_module *got,
			 const struct mst_module *want)
{
	SAME_TEXT(path);
	SAME(build_id_size);
	SAME_LIST(build_id, build_id_size);
}

static void check_site(const struct mst_site *got, const struct mst_site *want)
{
	SAME(module);
	SAME(offset);
	SAME(ip);
	SAME(size);
	SAME(kind);
	SAME(static_class);
	SAME_TEXT(function);
	SAME_TEXT(file);
	SAME(line);
	SAME(implied_loads);
	SAME(nr_callers);
	for (uint32_t i = 0; i < want->nr_callers; i++) {
		SAME_TEXT(callers[i].function);
		SAME_TEXT(callers[i].file);
		SAME(callers[i].line);
	}
}

static void check_block(const struct mst_code_block *got,
			const struct mst_code_block *want)
{
	SAME(module);
	SAME(offset);
	SAME(ip);
	SAME(nr_instructions);
	SAME(nr_sites);
	SAME(nr_successors);
	SAME_LIST(instructions, nr_instructions);
	SAME_LIST(sites, nr_sites);
	SAME_LIST(successors, nr_successors);
}

static void check_window(const struct mst_window *got,
			 const struct mst_window *want)
{
	SAME(host);
	SAME(space);
	SAME(pid);
	SAME(tid);
	SAME(cpu);
	SAME(start_ns);
	SAME(end_ns);
	SAME(end);
	SAME(continues);
	SAME(weight);
	SAME(unit);
	SAME(origin);
	SAME(rate);
	SAME(period_ns);
	SAME(count);
	SAME(path_length);
	SAME(stack_depth);
	SAME_LIST(site, count);
	SAME_LIST(addr, count);
	SAME_LIST(size, count);
	SAME_LIST(latency, count);
	SAME_LIST(level, count);
	SAME_LIST(outcome, count);
	SAME_LIST(path, path_length);
	SAME_LIST(stack, stack_depth);
}

static void check_hashed(const struct mst_hashed *got,
			 const struct mst_hashed *want)
{
	SAME(hash);
	SAME(seed);
	SAME(block_size);
	SAME(rate);
	check_window(got->accesses, want->accesses);
}

static void check_event(const struct mst_event *got,
			const struct mst_event *want)
{
	SAME(type);
	SAME(host);
	SAME(space);
	SAME(pid);
	SAME(tid);
	SAME(time_ns);
	switch (want->type) {
	case MST_EVENT_MAPPING:
		SAME(mapping.start);
		SAME(mapping.end);
		SAME(mapping.offset);
		SAME(mapping.protection);
		SAME_TEXT(mapping.path);
		break;
	case MST_EVENT_TOTALS:
		SAME(totals.accesses);
		SAME(totals.origin);
		break;
	case MST_EVENT_MARK:
		SAME(mark.begin);
		break;
	case MST_EVENT_LOSS:
		SAME(loss.records);
		SAME(loss.windows);
		break;
	case MST_EVENT_UNSEEN:
		SAME(unseen.cause);
		SAME(unseen.count);
		SAME(unseen.ns);
		break;
	case MST_EVENT_RESIDENT:
		SAME(resident.start);
		SAME(resident.end);
		SAME(resident.bytes);
		break;
	case MST_EVENT_ALLOCATION:
		SAME(allocation.storage);
		SAME(allocation.start);
		SAME(allocation.bytes);
		SAME(allocation.freed_ns);
		SAME(allocation.site);
		SAME(allocation.caller);
		SAME_TEXT(allocation.name);
		break;
	case MST_EVENT_ALLOCATION_TOTALS:
		SAME(allocation_totals.site);
		SAME(allocation_totals.caller);
		SAME(allocation_totals.count);
		SAME(allocation_totals.bytes);
		break;
	case MST_EVENT_PROCESS:
		SAME_TEXT(process.host);
		SAME_TEXT(process.command);
		SAME(process.parent_pid);
		SAME(process.rank);
		break;
	}
}

static void check_table(const struct mst_table *got,
			const struct mst_table *want)
{
	SAME_TEXT(name);
	SAME(host);
	SAME(space);
	SAME(nr_columns);
	SAME(nr_rows);
	for (uint32_t i = 0; i < want->nr_columns; i++)
		SAME_TEXT(columns[i]);
	for (uint32_t i = 0; i < want->nr_columns * want->nr_rows; i++) {
		SAME(cells[i].type);
		if (want->cells[i].type == MST_CELL_TEXT)
			SAME_TEXT(cells[i].text);
		else
			SAME(cells[i].u);
	}
}

static struct scratch write_model(void)
{
	struct scratch scratch = scratch_begin(&info);
	struct mst_writer *writer = scratch.writer;

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		assert_ok(mst_writer_add_module(writer, &modules[i]));
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		assert_ok(mst_writer_add_site(writer, &sites[i]));
	assert_ok(mst_writer_add_code_block(writer, &block));
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		assert_ok(mst_writer_add_window(writer, &windows[i]));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_ok(mst_writer_add_event(writer, &events[i]));
	assert_ok(mst_writer_flush(writer));
	assert_ok(mst_writer_add_hashed(writer, &hashed));
	assert_ok(mst_writer_add_table(writer, &table));
	return scratch;
}

static const struct mst_record *next(struct mst_reader *reader,
				     enum mst_record_type type)
{
	const struct mst_record *record;

	ck_assert_int_eq(mst_next(reader, &record), 1);
	ck_assert_int_eq(record->type, type);
	return record;
}

static void check_model(struct scratch scratch)
{
	struct mst_reader *reader = scratch_read(&scratch);
	const struct mst_record *record;

	check_info(mst_get_info(reader), &info);
	assert_ok(mst_select_time(reader, 0, UINT64_MAX));
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++)
		check_window(next(reader, MST_RECORD_WINDOW)->window,
			     &windows[i]);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		check_event(next(reader, MST_RECORD_EVENT)->event, &events[i]);
	check_hashed(next(reader, MST_RECORD_HASHED)->hashed, &hashed);
	check_table(next(reader, MST_RECORD_TABLE)->table, &table);
	assert_ok(mst_next(reader, &record));
	ck_assert(mst_is_complete(reader));
	ck_assert_ptr_null(mst_message(reader));

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		check_module(mst_get_module(reader, i), &modules[i]);
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		check_site(mst_get_site(reader, i), &sites[i]);
	check_block(mst_get_code_block(reader, 0), &block);
	ck_assert_ptr_null(mst_get_site(reader, ARRAY_SIZE(sites)));
	ck_assert_ptr_null(mst_get_module(reader, MST_NO_ID));
	scratch_end(&scratch, reader);
}

START_TEST(a_new_file_holds_the_whole_model)
{
	check_model(write_model());
}
END_TEST

START_TEST(the_stored_file_still_opens)
{
	size_t size = (uintptr_t)stored_v1_end - (uintptr_t)stored_v1;

	check_model(scratch_from_bytes(stored_v1, size));
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("model");

	tcase_add_test(tests, a_new_file_holds_the_whole_model);
	tcase_add_test(tests, the_stored_file_still_opens);
	return run_tests("trace model", tests);
}
