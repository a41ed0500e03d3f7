// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stream/stream.h"
#include "util/alloc.h"

/* Small enough to stay in a core's cache between the read and its use. */
#define BUFFER_SIZE (128U << 10)
/* A fetch has room for any character. */
#define ROOM_MIN 4

void stream_fail(struct stream *stream, const char *format, ...)
{
	va_list args;

	if (*stream->failure)
		return;
	va_start(args, format);
	vsnprintf(stream->failure, sizeof(stream->failure), format, args);
	va_end(args);
}

static size_t bytes_or_failure(struct stream *stream, ssize_t got)
{
	if (got >= 0)
		return got;
	stream_fail(stream, "%s; name a readable trace file", strerror(errno));
	return 0;
}

static size_t fetch_from_file(struct stream *stream, uint8_t *bytes,
			      size_t size)
{
	if (!stream->seekable)
		return bytes_or_failure(
			stream,
			TEMP_FAILURE_RETRY(read(stream->fd, bytes, size)));
	if (stream->fetched > INT64_MAX - stream->base - size)
		return 0;
	return bytes_or_failure(stream,
				pread(stream->fd, bytes, size,
				      (off_t)(stream->base + stream->fetched)));
}

struct stream *stream_over(struct stream *packed)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->capacity = BUFFER_SIZE;
	stream->buffer = xcalloc(BUFFER_SIZE + STREAM_SLACK, 1);
	stream->at = stream->end = stream->buffer;
	stream->fd = -1;
	stream->packed = packed;
	return stream;
}

struct stream *stream_open(int fd)
{
	struct stream *stream = stream_over(NULL);
	off_t base = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	stream->fd = fd;
	stream->fetch = fetch_from_file;
	stream->seekable =
		base >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode);
	stream->base = stream->seekable ? base : 0;
	return stream;
}

void stream_close(struct stream *stream)
{
	while (stream) {
		struct stream *packed = stream->packed;

		if (stream->release)
			stream->release(stream);
		if (stream->fd >= 0)
			close(stream->fd);
		free(stream->buffer);
		free(stream);
		stream = packed;
	}
}

/* What went wrong in the packed bytes explains more than what followed. */
static void finish(struct stream *stream)
{
	const struct stream *packed = stream->packed;

	stream->ended = true;
	if (!packed)
		return;
	stream->cut |= packed->cut;
	if (*packed->failure)
		memcpy(stream->failure, packed->failure,
		       sizeof(stream->failure));
}

/* Grows only as bytes arrive, since @size may come from a damaged file. */
static void make_room(struct stream *stream, size_t ready)
{
	if (ready + ROOM_MIN <= stream->capacity)
		return;
	stream->capacity *= 2;
	stream->buffer = xreallocarray(stream->buffer,
				       stream->capacity + STREAM_SLACK, 1);
	memset(stream->buffer + ready, 0,
	       stream->capacity + STREAM_SLACK - ready);
}

size_t stream_refill(struct stream *stream, size_t size)
{
	size_t ready = stream->end - stream->at;

	if (stream->ended)
		return ready;
	memmove(stream->buffer, stream->at, ready);
	while (ready < MIN(size, STREAM_PEEK_MAX) && !stream->ended) {
		size_t got;

		make_room(stream, ready);
		got = stream->fetch(stream, stream->buffer + ready,
				    MIN(stream->capacity - ready, BUFFER_SIZE));
		if (!got)
			finish(stream);
		ready += got;
		stream->fetched += got;
	}
	stream->at = stream->buffer;
	stream->end = stream->buffer + ready;
	return ready;
}

bool stream_starts_with(struct stream *stream, const char *magic, size_t size)
{
	return stream_peek(stream, size) >= size &&
	       !memcmp(stream->at, magic, size);
}

/* With no @bytes, they are thrown away. */
static uint64_t consume(struct stream *stream, uint8_t *bytes, uint64_t size)
{
	uint64_t done = 0;
	size_t ready;

	while (done < size && (ready = stream_peek(stream, 1))) {
		ready = MIN(ready, size - done);
		if (bytes)
			memcpy(bytes + done, stream->at, ready);
		stream->at += ready;
		done += ready;
	}
	return done;
}

uint64_t stream_skip(struct stream *stream, uint64_t size)
{
	return consume(stream, NULL, size);
}

size_t stream_read(struct stream *stream, void *bytes, size_t size)
{
	return consume(stream, bytes, size);
}

static bool copy_to(struct stream *stream, int fd)
{
	size_t ready;

	while ((ready = stream_peek(stream, 1))) {
		ssize_t written = write(fd, stream->at, ready);

		if (written < 0)
			return false;
		stream->at += written;
	}
	return true;
}

bool stream_make_seekable(struct stream *stream)
{
	const char *folder = getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	if (stream->seekable)
		return true;
	folder = folder && *folder ? folder : "/tmp";
	snprintf(path, sizeof(path), "%s/memsamp-XXXXXX", folder);
	fd = mkstemp(path);
	if (fd < 0 || unlink(path) || !copy_to(stream, fd))
		stream_fail(
			stream,
			"cannot keep a copy in %.80s: %s; set TMPDIR, or name a plain file",
			folder, strerror(errno));
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = fd;
	stream->fetch = fetch_from_file;
	stream->seekable = true;
	stream_seek(stream, 0);
	return !*stream->failure;
}

uint64_t stream_size(const struct stream *stream)
{
	struct stat status;

	if (fstat(stream->fd, &status) ||
	    (uint64_t)status.st_size < stream->base)
		return 0;
	return status.st_size - stream->base;
}

void stream_seek(struct stream *stream, uint64_t position)
{
	stream->at = stream->end = stream->buffer;
	stream->fetched = position;
	stream->ended = *stream->failure;
}
