/* SPDX-License-Identifier: GPL-2.0 */
/* Passes what a reader hands out to a writer, under the same ids. */
#ifndef TRACE_COPY_H
#define TRACE_COPY_H

#include <memsamp/trace.h>

#include "trace/coder.h"
#include "trace/writer.h"

/* The caller sets the first two, and the rest to zero. */
struct copy {
	const struct mst_reader *reader;
	struct mst_writer *writer;
	struct id_counts copied;
};

/* With the definitions that have come since. Returns as the writer does. */
int copy_record(struct copy *copy, const struct mst_record *record);

#endif
