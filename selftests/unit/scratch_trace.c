// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scratch_trace.h"
#include "util/alloc.h"
#include "util/map.h"

#define TIMEOUT_SECONDS 120

struct scratch scratch_from_bytes(const void *bytes, size_t size)
{
	struct scratch scratch = { memfd_create("trace", MFD_CLOEXEC), NULL };

	ck_assert_int_ge(scratch.fd, 0);
	ck_assert_int_eq(pwrite(scratch.fd, bytes, size, 0), size);
	return scratch;
}

struct scratch scratch_begin(const struct mst_info *info)
{
	struct scratch scratch = scratch_from_bytes("", 0);

	assert_ok(mst_writer_open(scratch.fd, info, &scratch.writer));
	return scratch;
}

static void stop_writing(struct scratch *scratch)
{
	if (scratch->writer)
		assert_ok(mst_writer_close(scratch->writer));
	scratch->writer = NULL;
}

struct mst_reader *scratch_read(struct scratch *scratch)
{
	struct mst_reader *reader;

	stop_writing(scratch);
	assert_ok(lseek(scratch->fd, 0, SEEK_SET));
	assert_ok(mst_open_fd(scratch->fd, &reader));
	return reader;
}

uint8_t *scratch_bytes(struct scratch *scratch, size_t *size)
{
	uint8_t *bytes;

	stop_writing(scratch);
	*size = lseek(scratch->fd, 0, SEEK_END);
	bytes = xcalloc(*size, 1);
	ck_assert_int_eq(pread(scratch->fd, bytes, *size, 0), *size);
	return bytes;
}

void scratch_end(struct scratch *scratch, struct mst_reader *reader)
{
	mst_close(reader);
	close(scratch->fd);
}

struct result scratch_analyse(struct scratch scratch,
			      const struct analysis_options *options,
			      view_set views)
{
	struct mst_reader *reader = scratch_read(&scratch);
	struct analysis *analysis = analysis_begin(reader, options, views);
	const struct mst_record *record;
	struct result result = { 0 };

	while (mst_next(reader, &record) > 0)
		analysis_feed(analysis, record);
	ck_assert(analysis_finish(analysis, &result));
	scratch_end(&scratch, reader);
	return result;
}

static const struct mst_cell *result_cell(const struct result *result,
					  const char *key, size_t row,
					  const char *column)
{
	const struct table *table = result_find(result, key);

	if (!table || row >= table_nr_rows(table))
		ck_abort_msg("no row %zu in table '%s'", row, key);
	return table_get(table, row, column);
}

double result_number(const struct result *result, const char *table, size_t row,
		     const char *column)
{
	return cell_number(result_cell(result, table, row, column));
}

const char *result_text(const struct result *result, const char *table,
			size_t row, const char *column)
{
	const struct mst_cell *cell = result_cell(result, table, row, column);

	return cell->type == MST_CELL_TEXT ? cell->text : NULL;
}

uint64_t next_random(uint64_t *state)
{
	return mix64(*state += UINT64_C(0x9e3779b97f4a7c15));
}

int run_tests(const char *name, TCase *tests)
{
	Suite *suite = suite_create(name);
	SRunner *runner = srunner_create(suite);
	int failed;

	tcase_set_timeout(tests, TIMEOUT_SECONDS);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
