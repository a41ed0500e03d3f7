// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/input.h"

static ssize_t read_some(struct input *input, uint8_t *bytes, size_t size)
{
	ssize_t got;

	if (input->source)
		return input->source->read(input->source_state, bytes, size);
	got = TEMP_FAILURE_RETRY(read(input->fd, bytes, size));
	return got < 0 ? -errno : got;
}

/* Fewer than @size bytes end the input. Returns how many, or an error. */
static ssize_t read_bytes(struct input *input, uint8_t *bytes, size_t size)
{
	size_t got = 0;

	while (got < size && !input->ended) {
		ssize_t more = read_some(input, bytes + got, size - got);

		if (more < 0)
			return more;
		input->ended = !more;
		input->position += more;
		got += more;
	}
	return (ssize_t)got;
}

int input_open(struct input *input)
{
	uint8_t header[HEADER_SIZE] = { 0 };
	ssize_t got;

	input->zstd = ZSTD_createDCtx();
	if (!input->zstd)
		return -ENOMEM;
	got = read_bytes(input, header, sizeof(header));
	if (got <= 0)
		return got ? (int)got : -ENODATA;
	if (memcmp(header, FORMAT_MAGIC,
		   got < FORMAT_MAGIC_SIZE ? got : FORMAT_MAGIC_SIZE) != 0)
		return -ENOEXEC;
	if (input->ended)
		return 0;
	input->version = load_le32(header + FORMAT_MAGIC_SIZE);
	if (!header_is_intact(header) || !input->version)
		return -EBADMSG;
	return input->version > FORMAT_VERSION ? -EPROTONOSUPPORT : 0;
}

/* Two traces joined by cat must not pass for the first of them. */
static int expect_no_more(struct input *input)
{
	uint8_t byte;
	ssize_t got;

	input->chunk_offset = input->position;
	got = read_bytes(input, &byte, 1);
	if (got)
		return got < 0 ? (int)got : -EBADMSG;
	input->complete = true;
	return 0;
}

int input_next_header(struct input *input)
{
	uint8_t header[HEADER_SIZE];
	ssize_t got;

	input->chunk_offset = input->position;
	got = read_bytes(input, header, sizeof(header));
	if (got < HEADER_SIZE)
		return got < 0 ? (int)got : 0;
	if (!chunk_header_load(header, &input->header))
		return -EBADMSG;
	return input->header.type == CHUNK_END ? expect_no_more(input) : 0;
}

int input_read_chunk(struct input *input, struct buffer *stored)
{
	size_t size = input->header.stored_size;
	uint8_t *room = buffer_reserve(stored, size);
	ssize_t got = room ? read_bytes(input, room, size) : -ENOMEM;

	return got < 0 ? (int)got : 0;
}

int input_load_chunk(struct input *input)
{
	int error = input_read_chunk(input, &input->stored);

	if (error || input->ended)
		return error;
	return chunk_unpack(input->zstd, &input->header, input->stored.data,
			    &input->raw, input->sections);
}

int input_skip_chunk(struct input *input)
{
	if (lseek(input->fd, input->header.stored_size, SEEK_CUR) < 0)
		return input_read_chunk(input, &input->stored);
	input->position += input->header.stored_size;
	return 0;
}

static bool header_at(int fd, off_t offset, enum chunk_type type,
		      struct chunk_header *header)
{
	uint8_t bytes[HEADER_SIZE];

	return pread(fd, bytes, sizeof(bytes), offset) == HEADER_SIZE &&
	       chunk_header_load(bytes, header) && header->type == type;
}

int input_load_index(const struct input *input, struct input *index)
{
	struct chunk_header end, *header = &index->header;
	struct stat status;
	uint8_t *stored;
	off_t offset;
	int error;

	*index = (struct input){ .fd = -1 };
	if (fstat(input->fd, &status))
		return -ENOENT;
	offset = status.st_size - HEADER_SIZE;
	if (!header_at(input->fd, offset, CHUNK_END, &end))
		return -ENOENT;
	offset -= end.raw_size;
	if (!header_at(input->fd, offset, CHUNK_INDEX, header))
		return -ENOENT;
	stored = buffer_reserve(&index->stored, header->stored_size);
	if (!stored)
		return -ENOMEM;
	if (pread(input->fd, stored, header->stored_size,
		  offset + HEADER_SIZE) != (ssize_t)header->stored_size)
		return -ENOENT;
	error = chunk_unpack(input->zstd, header, stored, &index->raw,
			     index->sections);
	return error == -EBADMSG ? -ENOENT : error;
}

void input_free(struct input *input)
{
	if (input->source)
		input->source->close(input->source_state);
	ZSTD_freeDCtx(input->zstd);
	buffer_free(&input->stored);
	buffer_free(&input->raw);
}
