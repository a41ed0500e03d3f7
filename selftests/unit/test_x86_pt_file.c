// SPDX-License-Identifier: GPL-2.0
/* Intel PT in AUXTRACE records: rings, threads and gaps. */
#include <elf.h>
#include <stdio.h>

#include "decode/x86_ptwrite_table.h"
#include "perf_builder.h"

#define PT_TYPE 8
#define BASE UINT64_C(0x550000000000)
#define NOBODY UINT32_MAX
#define PSB_SIZE 18
#define WRITE_SIZE 19

/* One register; a base and an index times 8; a base and an unscaled index. */
enum {
	LONE = 0x100,
	SCALED = 0x200,
	UNSCALED = 0x300,
	INDEX = 5
};
static const char table[] = "0x100 1 0x0 0x1\n"
			    "0x200 2 0xfffffffc 0x8 0x3\n"
			    "0x300 1 0x0 0x1\n";

/* What one CPU wrote. */
static uint8_t ring[4096];
static size_t ring_size;

static void trace(const void *bytes, size_t size)
{
	memcpy(ring + ring_size, bytes, size);
	ring_size += size;
}

static void trace_psb(void)
{
	for (int i = 0; i < 8; i++)
		trace("\2\x82", 2);
	trace("\2\x23", 2);
}

static void trace_write(uint64_t pc, uint64_t payload)
{
	trace("\2\xb2", 2);
	trace(&payload, 8);
	trace("\xdd", 1);
	trace(&(uint64_t){ BASE + pc }, 8);
}

static void build_start(bool snapshots)
{
	build_head("GenuineIntel,6,122,1");
	build_event(PT_TYPE, 0x1021, 0);
	build_pmu(PT_TYPE, "intel_pt");
	begin_record(70, 0);
	put_u32(1);
	put_u32(0);
	for (int i = 0; i < 10; i++)
		put_u64(i == 8 && snapshots);
	end_record();
	build_mmap(BASE, 0x1000, 0, "/gone/program");
}

static void build_chunk(uint32_t tid, size_t from, size_t to)
{
	size_t padding = (from - to) % 8;

	begin_record(71, 0);
	put_u64(to - from + padding);
	put_u64(from);
	put_u64(0);
	put_u32(built.cpu);
	put_u32(tid);
	put_u32(built.cpu);
	put_u32(0);
	end_record();
	put_bytes(ring + from, to - from);
	put_bytes(&(uint64_t){ 0 }, padding);
}

static void build_aux(uint32_t tid, size_t from, size_t to, uint64_t flags)
{
	built.tid = tid;
	built.time++;
	begin_record(PERF_RECORD_AUX, 0);
	put_u64(from);
	put_u64(to - from);
	put_u64(flags);
	end_with_trailer();
}

/* Addresses in hexadecimal, with | at each gap. */
static const char *accesses(void)
{
	static char text[1024];
	char *at = text;

	for (size_t i = 0; i < back.count; i++)
		at += sprintf(at, "%s%lx", back.at[i].follows_gap ? "|" : " ",
			      back.at[i].addr);
	return text;
}

START_TEST(chunks_join_at_any_byte)
{
	trace_psb();
	trace_write(LONE, 0xa0);
	trace_write(SCALED, 0xb04);
	trace_write(SCALED + INDEX, 2);
	trace_write(UNSCALED, 0xc00);
	trace_write(UNSCALED + INDEX, 3);
	for (size_t split = 1; split < ring_size - WRITE_SIZE; split++) {
		build_start(false);
		build_chunk(100, 0, split);
		for (int i = 0; i < 5 * _i; i++)
			build_round();
		build_chunk(100, split, ring_size);
		read_back(table);
		ck_assert_str_eq(accesses(), "|a0 b10 c03");
		ck_assert(back.complete && !back.lost.records);
	}
	ck_assert(back.at[1].site.implied_loads == 3);
	ck_assert(back.at[1].site.static_class == MST_CLASS_IRREGULAR);
	ck_assert(back.at->window.weight == back.at->window.count);
}
END_TEST

START_TEST(aux_records_tell_the_thread)
{
	size_t first, second;

	trace_psb();
	trace_write(LONE, 0xa0);
	first = ring_size;
	trace_write(LONE, 0xa1);
	trace_write(SCALED, 0xb04);
	second = ring_size;
	trace_write(SCALED + INDEX, 2);
	trace_write(LONE, 0xa2);
	build_start(false);
	build_aux(101, 0, first, 0);
	build_aux(101, first, second, 0);
	build_chunk(100, 0, ring_size);
	build_round();
	build_aux(102, second, ring_size, 0);
	for (int i = 0; i < 5; i++)
		build_round();
	read_back(table);
	ck_assert_str_eq(accesses(), "|a0 a1|a2");
	ck_assert(back.at[1].window.tid == 101 && back.at[2].window.tid == 102);
	ck_assert_uint_eq(back.lost.records, 2);
}
END_TEST

START_TEST(missing_trace_is_a_gap)
{
	size_t stop;

	trace_psb();
	trace_write(LONE, 0xa0);
	stop = ring_size;
	trace_write(LONE, 0xa1);
	trace_write(LONE, 0xa2);
	trace_psb();
	trace_write(LONE, 0xa3);
	trace("\2\xf3", 2);
	trace_write(LONE, 0xa4);
	build_start(false);
	build_aux(100, 0, stop, _i ? PERF_AUX_FLAG_TRUNCATED : 0);
	build_chunk(100, 0, stop);
	build_chunk(100, _i ? stop : stop + WRITE_SIZE, ring_size);
	read_back(table);
	ck_assert_str_eq(accesses(), "|a0|a3|a4");
	ck_assert_uint_eq(back.lost.records, 2);
}
END_TEST

START_TEST(snapshots_lose_their_overlap)
{
	const size_t each = PSB_SIZE + WRITE_SIZE;

	for (int i = 0; i < 5; i++) {
		trace_psb();
		trace_write(LONE, 0xa0 + i);
	}
	build_start(true);
	build_chunk(100, 0, 3 * each);
	build_chunk(100, each - 5, 5 * each);
	read_back(NULL);
	ck_assert_str_eq(accesses(), "|a0 a1 a2|a3 a4");
	ck_assert_int_eq(back.at->window.unit, MST_UNIT_UNKNOWN);
}
END_TEST

/* As much of a file from "msctl instrument" as the reader looks at. */
struct instrumented {
	Elf64_Ehdr elf;
	Elf64_Phdr segment;
	Elf64_Shdr sections[3];
	char names[36];
	Elf64_Nhdr note;
	char owner[8];
	struct ptwrite_header header;
	struct ptwrite_site sites[3];
};

#define AT(member) offsetof(struct instrumented, member)
#define TABLE_SIZE (sizeof(struct instrumented) - AT(header))

static struct instrumented instrumented = {
	.elf = { .e_ident = ELFMAG "\2\1\1", .e_type = ET_DYN, .e_version = 1,
		 .e_phoff = AT(segment), .e_phnum = 1, .e_shoff = AT(sections),
		 .e_shnum = 3, .e_shstrndx = 1 },
	.segment = { .p_type = PT_LOAD, .p_filesz = 0x1000 },
	.sections[1] = { .sh_name = sizeof(PTWRITE_SECTION), .sh_type = SHT_STRTAB, .sh_offset = AT(names), .sh_size = sizeof(instrumented.names) },
	.sections[2] = { .sh_type = SHT_NOTE, .sh_offset = AT(note), .sh_size = sizeof(instrumented) - AT(note) },
	.names = PTWRITE_SECTION,
	.note = { sizeof(PTWRITE_NOTE_OWNER), TABLE_SIZE, PTWRITE_NOTE_TYPE },
	.owner = PTWRITE_NOTE_OWNER,
	.header = { .version = PTWRITE_VERSION, .nr_sites = 3 },
	.sites = {
		{ LONE, 0x10, 0x40, 0, 8, PTWRITE_ONLY, 0, PTWRITE_LOAD | PTWRITE_IP_RELATIVE, 0, { 0 } },
		{ SCALED, 0x20, 1, 2, 4, PTWRITE_FIRST, 4, PTWRITE_LOAD | PTWRITE_STORE, 0, { 0 } },
		{ SCALED + INDEX, 0x20, 1, 2, 4, PTWRITE_SECOND, 4, PTWRITE_LOAD | PTWRITE_STORE, 0, { 0 } },
	},
};

START_TEST(the_table_in_the_program_serves_too)
{
	struct scratch file;
	char path[64];

	instrumented.header.checksum =
		ptwrite_checksum(&instrumented.header, TABLE_SIZE);
	file = scratch_from_bytes(&instrumented, sizeof(instrumented));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file.fd);
	built.binary = path;
	trace_psb();
	trace_write(LONE, 0xdead);
	trace_write(SCALED, 0xb00);
	trace_write(SCALED + INDEX, 2);
	build_start(false);
	build_mmap(BASE, 0x1000, 0, path);
	build_chunk(100, 0, ring_size);
	read_back(NULL);
	ck_assert_str_eq(accesses(), "|550000000140 b09 b09");
	ck_assert(back.at[1].site.kind == MST_LOAD);
	ck_assert(back.at[2].site.kind == MST_STORE);
	ck_assert(back.at[2].site.ip == BASE + 0x20 &&
		  back.at[2].site.size == 4);
	ck_assert(back.at[1].site.implied_loads == 2);
	ck_assert(back.at[2].site.implied_loads == 0);
}
END_TEST

START_TEST(what_cannot_be_told_is_refused)
{
	trace_psb();
	trace_write(_i ? LONE : LONE + 1, 0xa0);
	build_start(false);
	build_chunk(NOBODY, 0, ring_size);
	build_aux(100, 0, ring_size, 0);
	begin_record(PERF_RECORD_SWITCH_CPU_WIDE, 0);
	put_u64(0);
	end_with_trailer();
	read_back(table);
	ck_assert_int_lt(back.result, 0);
	ck_assert(strstr(back.message, _i ? "system-wide" : "fits the table"));
}
END_TEST

START_TEST(no_byte_is_trusted)
{
	trace_psb();
	trace_write(SCALED, 0xb04);
	trace_write(SCALED + INDEX, 2);
	build_start(false);
	build_aux(100, 0, 30, 0);
	build_chunk(100, 0, 30);
	build_chunk(100, 30, ring_size);
	damage_each_byte(table);
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("pt file");

	tcase_add_loop_test(tests, chunks_join_at_any_byte, 0, 2);
	tcase_add_test(tests, aux_records_tell_the_thread);
	tcase_add_loop_test(tests, missing_trace_is_a_gap, 0, 2);
	tcase_add_test(tests, snapshots_lose_their_overlap);
	tcase_add_test(tests, the_table_in_the_program_serves_too);
	tcase_add_loop_test(tests, what_cannot_be_told_is_refused, 0, 2);
	tcase_add_test(tests, no_byte_is_trusted);
	return run_tests("pt file", tests);
}
