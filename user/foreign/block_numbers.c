// SPDX-License-Identifier: GPL-2.0
/* Raw 64-bit block numbers, as `msctl export --format blocks` writes them. */
#include <inttypes.h>
#include <stdlib.h>

#include "foreign/batch.h"
#include "trace/bytes.h"
#include "util/alloc.h"

#define NUMBER_SIZE 8

/* Nothing tells them from raw addresses, or from any other numbers. */
static bool recognise(const uint8_t *head, size_t size)
{
	(void)head;
	(void)size;
	return false;
}

static int open_numbers(struct foreign *in)
{
	int error;

	in->state = xcalloc(1, sizeof(struct batch));
	error = batch_open(in->state, in, false);
	in->info.capabilities &= ~MST_CAN_STORES;
	return error;
}

static int read_numbers(struct foreign *in)
{
	struct stream *stream = in->stream;
	size_t size = stream_peek(stream, NUMBER_SIZE);

	if (size && size < NUMBER_SIZE)
		foreign_cut(
			in,
			"cut short within a number, so the end of the run is missing; copy or export it again");
	if (size < NUMBER_SIZE)
		return batch_finish(in->state);
	for (; size >= NUMBER_SIZE; size -= NUMBER_SIZE) {
		uint64_t number = load_le64(stream->at);

		if (number > UINT64_MAX >> in->block_shift)
			return foreign_fail(
				in,
				"the number at byte %" PRIu64
				" is too large for a block; check --block and --format",
				stream_position(stream));
		batch_add(in->state, 0, number << in->block_shift, 0, MST_LOAD);
		stream->at += NUMBER_SIZE;
	}
	return 1;
}

static void close_numbers(struct foreign *in)
{
	batch_close(in->state);
	free(in->state);
}

const struct foreign_format block_numbers_format = {
	.name = "blocks",
	.description = "raw 64-bit block numbers; only with --format",
	.recognise = recognise,
	.open = open_numbers,
	.read = read_numbers,
	.close = close_numbers,
};
