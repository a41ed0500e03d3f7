// SPDX-License-Identifier: GPL-2.0
/* The reader of suites, where values cross its buffer's end or the file's. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay/suite.h"
#include "scratch_trace.h"
#include "util/alloc.h"
#include "util/map.h"

#define ENTRIES 40
#define INDICES 3000

static struct failure failure;

static bool read_text(struct suite *suite, const char *text, size_t size)
{
	static char path[32];
	int fd = memfd_create("suite", 0);
	bool good;

	ck_assert_int_eq(write(fd, text, size), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	*suite = (struct suite){ .path = path, .memory = 1 << 30 };
	good = suite_read(suite, &failure);
	close(fd);
	return good;
}

/* Of any number of digits. */
static uint64_t index_at(int entry, int j)
{
	return mix64(entry * INDICES + j) >> (1 + j % 63);
}

static void write_entry(FILE *out, int entry)
{
	static const char *const commas[] = { ",", ", ", " ,", ",\r\n\t",
					      ",\n  " };

	fprintf(out, "%c{\"origin\": {\"note\": [\"", entry ? ',' : '[');
	for (int n = 0; n < entry * entry * 10; n++)
		fputs(n % 2 ? "\\u00e9]" : "\xe2\x82\xac\\\"", out);
	fprintf(out, "\", true]}, \"count\": %d, \"pattern\": [", entry + 1);
	for (int j = 0; j < INDICES; j++)
		fprintf(out, "%s%" PRIu64,
			j ? commas[(entry + j / 100) % ARRAY_SIZE(commas)] : "",
			index_at(entry, j));
	fputs("]}", out);
}

START_TEST(a_long_suite_reads_back)
{
	struct suite suite;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for (int entry = 0; entry < ENTRIES; entry++)
		write_entry(out, entry);
	fputc(']', out);
	fclose(out);
	ck_assert_msg(read_text(&suite, text, size), "%s", failure.text);
	ck_assert_uint_eq(suite.count, ENTRIES);
	for (int entry = 0; entry < ENTRIES; entry++) {
		const struct pattern *pattern = suite.configs[entry].pattern;
		int same = 0;

		ck_assert_int_eq(suite.configs[entry].count, entry + 1);
		ck_assert_uint_eq(pattern->length, INDICES);
		for (int j = 0; j < INDICES; j++)
			same += pattern->index[j] == index_at(entry, j);
		ck_assert_int_eq(same, INDICES);
	}
	suite_clear(&suite);
	free(text);
}
END_TEST

START_TEST(every_prefix_is_refused)
{
	static const char text[] =
		"[{\"name\":\"a\\u0041\",\"x\":[null,{}],\"delta\":-1e1,\"pattern\":[10,20,30,40,50,60,70,80,90]},{\"pattern\":\"1,2\"}]";

	for (size_t size = 0; size < sizeof(text); size++) {
		struct suite suite;

		ck_assert_int_eq(read_text(&suite, text, size),
				 size == strlen(text));
		suite_clear(&suite);
	}
}
END_TEST

int main(void)
{
	TCase *tests = tcase_create("replay_suite");

	tcase_add_test(tests, a_long_suite_reads_back);
	tcase_add_test(tests, every_prefix_is_refused);
	return run_tests("replay_suite", tests);
}
