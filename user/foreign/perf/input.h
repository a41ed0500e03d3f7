/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts the data of a perf.data file into records, and unpacks compressed ones. */
#ifndef FOREIGN_PERF_INPUT_H
#define FOREIGN_PERF_INPUT_H

#include <zstd.h>

#include "foreign/perf/header.h"

/* The caller fills in the first three members, and clears the others. */
struct perf_input {
	struct stream *stream;
	uint64_t end; /* of the records, or UINT64_MAX */
	bool swapped;

	const char *problem; /* why the records ended early, or NULL */
	uint64_t problem_at;

	/* All compressed records form one zstd stream, cut at any byte. */
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool may_have_more;
	uint8_t *unpacked;
	size_t nr_unpacked;
	size_t nr_taken;
};

/* A record that lasts until the next call. Returns false at the end. */
bool perf_input_next(struct perf_input *input, uint32_t *type,
		     struct perf_bytes *record);

/*
 * Takes up to @size of the bytes that follow a TRACING_DATA or AUXTRACE record;
 * with no @bytes, passes over them. Returns fewer only if the file is cut.
 */
uint64_t perf_input_payload(struct perf_input *input, void *bytes,
			    uint64_t size);

/* Leaves the stream open. */
void perf_input_free(struct perf_input *input);

#endif
