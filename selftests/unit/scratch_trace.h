/* SPDX-License-Identifier: GPL-2.0 */
/* Traces in memory, for tests. Any failure fails the test. */
#ifndef UNIT_SCRATCH_TRACE_H
#define UNIT_SCRATCH_TRACE_H

#include <stddef.h>

#include <check.h>
#include <memsamp/trace.h>

#include "analysis/analysis.h"
#include "trace/writer.h"

#define assert_ok(call) ck_assert_int_eq(call, 0)

struct scratch {
	int fd;
	struct mst_writer *writer; /* NULL once closed */
};

struct scratch scratch_begin(const struct mst_info *info);
struct scratch scratch_from_bytes(const void *bytes, size_t size);
/* Both close the writer. The caller frees the bytes. */
struct mst_reader *scratch_read(struct scratch *scratch);
uint8_t *scratch_bytes(struct scratch *scratch, size_t *size);
void scratch_end(struct scratch *scratch, struct mst_reader *reader);

/* Runs @views over @scratch, which it ends. */
struct result scratch_analyse(struct scratch scratch,
			      const struct analysis_options *options,
			      view_set views);
/* A cell of the first table with that key: NAN or NULL if it is null. */
double result_number(const struct result *result, const char *table, size_t row,
		     const char *column);
const char *result_text(const struct result *result, const char *table,
			size_t row, const char *column);

uint64_t next_random(uint64_t *state);

/* Runs and frees @tests, and returns the status for main(). */
int run_tests(const char *name, TCase *tests);

#endif
