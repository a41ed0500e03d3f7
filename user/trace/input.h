/* SPDX-License-Identifier: GPL-2.0 */
/* A trace file as a run of chunks. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include "trace/chunk.h"
#include "trace/feed.h"

struct input {
	/* The caller sets the file, or else -1 and a source. */
	int fd;
	const struct byte_source *source;
	void *source_state;

	uint64_t position;
	uint32_t version;
	bool ended;
	bool complete;

	uint64_t chunk_offset;
	struct chunk_header header;
	struct cursor sections[NR_SECTIONS];

	ZSTD_DCtx *zstd;
	struct buffer stored;
	struct buffer raw;
};

/*
 * These return 0, or a negative errno as for mst_open(). Where the file ends,
 * as it should or not, they set @input->ended and return 0.
 */
int input_open(struct input *input);
int input_next_header(struct input *input);
/* One of these follows each header. */
int input_load_chunk(struct input *input);
int input_read_chunk(struct input *input, struct buffer *stored);
int input_skip_chunk(struct input *input);

/* Loads the index into @index, leaving @input where it is. -ENOENT: none. */
int input_load_index(const struct input *input, struct input *index);

void input_free(struct input *input);

#endif
