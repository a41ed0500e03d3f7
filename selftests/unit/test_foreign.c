// SPDX-License-Identifier: GPL-2.0
/* Other tools' formats: known accesses come back, and no damage does harm. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "foreign/cells.h"
#include "foreign/open.h"
#include "scratch_trace.h"
#include "trace/bytes.h"
#include "util/alloc.h"

/* More than a window, and than the head by which a format is recognised. */
#define MANY 70000
#define FEW 12
#define NR_MUTANTS 120

struct access {
	uint64_t ip;
	uint64_t addr;
	uint32_t size;
	enum mst_kind kind;
};

struct outcome {
	int error;
	bool complete;
	size_t count;
	size_t nr_right; /* in address and kind, and in ip and size if known */
};

/* Addresses of every length, since Lackey's fast path counts digits. */
static struct access access_number(size_t i)
{
	uint64_t state = i + 1, bits = next_random(&state);

	return (struct access){
		.ip = 0x400000 + (bits >> 8 & 0xff),
		.addr = next_random(&state) >> (bits >> 16 & 63),
		.size = 1 << (bits >> 24 & 7),
		.kind = bits >> 32 & 1 ? MST_STORE : MST_LOAD,
	};
}

static void put_lackey(FILE *out, struct access a)
{
	fprintf(out, "I  %08" PRIx64 ",3\n %c %08" PRIx64 ",%u\n", a.ip,
		"LS"[a.kind], a.addr, a.size);
}

static void put_dinero(FILE *out, struct access a)
{
	fprintf(out, "%d %" PRIx64 "\n", a.kind, a.addr);
}

static void put_pinatrace(FILE *out, struct access a)
{
	fprintf(out, "0x%" PRIx64 ": %c 0x%" PRIx64 "\n#eof\n", a.ip,
		"RW"[a.kind], a.addr);
}

static void put_list(FILE *out, struct access a)
{
	fprintf(out, "%c 0x%" PRIx64 " %u\n", "RW"[a.kind], a.addr, a.size);
}

static void put_csv(FILE *out, struct access a)
{
	if (!ftell(out))
		fputs("weight,addr,size,kind\n", out);
	fprintf(out, "2.5,\"0x%" PRIx64 "\",%u,%s\n", a.addr, a.size,
		a.kind == MST_LOAD ? "load" : "store");
}

static void put_records(FILE *out, struct access a)
{
	uint8_t records[24] = { 10, 0, 3 };

	store_le64(records + 4, a.ip);
	store_le16(records + 12, a.kind);
	store_le16(records + 14, a.size);
	store_le64(records + 16, a.addr);
	fwrite(records, 1, sizeof(records), out);
}

static void (*const writers[])(FILE *out, struct access a) = {
	put_lackey, put_dinero, put_pinatrace, put_list, put_csv, put_records,
};

static char *make_file(int format, size_t count, size_t *size)
{
	char *bytes;
	FILE *out = open_memstream(&bytes, size);

	for (size_t i = 0; i < count; i++)
		writers[format](out, access_number(i));
	fclose(out);
	return bytes;
}

static void judge(struct outcome *outcome, const struct mst_reader *reader,
		  const struct mst_window *window)
{
	for (uint32_t i = 0; i < window->count; i++) {
		const struct mst_site *site =
			mst_get_site(reader, window->site[i]);
		struct access a = access_number(outcome->count++);

		outcome->nr_right += window->addr[i] == a.addr &&
				     site->kind == a.kind &&
				     (!site->ip || site->ip == a.ip) &&
				     (!site->size || site->size == a.size);
	}
}

static struct outcome read_bytes(const void *bytes, size_t size)
{
	const struct foreign_options options = { 0 };
	int fd = memfd_create("trace", 0), result;
	struct outcome outcome = { 0 };
	const struct mst_record *record;
	struct mst_reader *reader;
	char path[64];

	ck_assert_int_eq(write(fd, bytes, size), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	foreign_open(path, &options, &reader);
	while ((result = mst_next(reader, &record)) > 0)
		if (record->type == MST_RECORD_WINDOW)
			judge(&outcome, reader, record->window);
	outcome.error = result;
	outcome.complete = mst_is_complete(reader);
	ck_assert(outcome.complete || mst_message(reader));
	mst_close(reader);
	close(fd);
	return outcome;
}

START_TEST(every_access_comes_back)
{
	size_t size;
	char *bytes = make_file(_i, MANY, &size);
	struct outcome outcome = read_bytes(bytes, size);

	ck_assert(!outcome.error && outcome.complete);
	ck_assert_uint_eq(outcome.count, MANY);
	ck_assert_uint_eq(outcome.nr_right, MANY);
	free(bytes);
}
END_TEST

START_TEST(a_cut_compressed_file_gives_only_true_accesses)
{
	size_t size, packed_size;
	char *bytes = make_file(_i, MANY, &size), *packed = xcalloc(size, 1);
	struct outcome outcome;

	packed_size = ZSTD_compress(packed, size, bytes, size, 1);
	outcome = read_bytes(packed, packed_size / 2);
	ck_assert(!outcome.error && !outcome.complete);
	ck_assert_uint_gt(outcome.count, MANY / 4);
	ck_assert_uint_eq(outcome.nr_right, outcome.count);
	free(packed);
	free(bytes);
}
END_TEST

START_TEST(damage_ends_in_a_result_or_a_message)
{
	static const char marks[] = "\n\r ,;\":.#0xfI\xff";
	uint64_t state = _i + 1;

	for (int i = 0; i < NR_MUTANTS; i++) {
		size_t size;
		char *bytes = make_file(_i, FEW, &size);

		for (int j = 0; j < i % 4; j++)
			bytes[next_random(&state) % size] =
				marks[next_random(&state) % sizeof(marks)];
		if (i % 3 == 0)
			size = next_random(&state) % size;
		ck_assert_uint_le(read_bytes(bytes, size).count, 2 * FEW);
		free(bytes);
	}
}
END_TEST

START_TEST(numbers_from_spreadsheets)
{
	static const struct {
		const char *text;
		char mark;
		enum number_verdict verdict;
		double number;
	} cases[] = {
		{ "1,500.5", 0, NUMBER_GOOD, 1500.5 },
		{ "1.500,5", 0, NUMBER_GOOD, 1500.5 },
		{ "1 500,5", 0, NUMBER_GOOD, 1500.5 },
		{ "1.234.567", 0, NUMBER_GOOD, 1234567 },
		{ "1,5E+03", 0, NUMBER_GOOD, 1500 },
		{ "0,125", 0, NUMBER_GOOD, 0.125 },
		{ "1.125", '.', NUMBER_GOOD, 1.125 },
		{ "1.125", ',', NUMBER_GOOD, 1125 },
		{ "1.125", 0, NUMBER_AMBIGUOUS, 0 },
		{ "1,2,3", 0, NUMBER_BAD, 0 },
		{ "-1", 0, NUMBER_BAD, 0 },
		{ "1e999", 0, NUMBER_BAD, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct span cell = { cases[i].text, strchr(cases[i].text, 0) };
		char mark = cases[i].mark;
		double number = 0;

		ck_assert_int_eq(cell_real(cell, &mark, &number),
				 cases[i].verdict);
		if (cases[i].verdict == NUMBER_GOOD)
			ck_assert_double_eq(number, cases[i].number);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("foreign");
	int count = ARRAY_SIZE(writers);

	tcase_add_loop_test(tests, every_access_comes_back, 0, count);
	tcase_add_loop_test(tests,
			    a_cut_compressed_file_gives_only_true_accesses, 0,
			    count);
	tcase_add_loop_test(tests, damage_ends_in_a_result_or_a_message, 0,
			    count);
	tcase_add_test(tests, numbers_from_spreadsheets);
	return run_tests("foreign", tests);
}
