/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a trace, from a file, a pipe or a decompressor. To a format, a
 * failure looks like the end; the reader then reports it in the format's place.
 */
#ifndef STREAM_STREAM_H
#define STREAM_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The most that one stream_peek() can show. */
#define STREAM_PEEK_MAX (64U << 20)
/* This many readable bytes, of any value, follow what stream_peek() shows. */
#define STREAM_SLACK 64

struct stream {
	/* Bytes that were fetched and are not yet consumed. */
	const uint8_t *at;
	const uint8_t *end;

	bool cut; /* a compressed stream stopped before its end */
	char failure[200]; /* why reading failed, or empty */

	/* The rest is for stream.c and the decompressors. */
	uint8_t *buffer;
	size_t capacity;
	uint64_t fetched; /* the position of end */
	bool ended;
	int fd; /* or -1 */
	bool seekable;
	uint64_t base; /* where position 0 lies in the file */
	struct stream *packed; /* what this one unpacks, or NULL */
	/* Returns 0 at the end, having set cut or failure if need be. */
	size_t (*fetch)(struct stream *stream, uint8_t *bytes, size_t size);
	void (*release)(struct stream *stream);
	void *state;
};

/* Takes over @fd, and reads from where it stands. */
struct stream *stream_open(int fd);
/* A stream that takes over @packed; the caller sets fetch and release. */
struct stream *stream_over(struct stream *packed);
void stream_close(struct stream *stream);

size_t stream_refill(struct stream *stream, size_t size);

/*
 * Makes the next @size bytes readable at @stream->at until the next call.
 * Returns how many are there: often more, and fewer only at the end.
 */
static inline size_t stream_peek(struct stream *stream, size_t size)
{
	size_t ready = stream->end - stream->at;

	return ready >= size ? ready : stream_refill(stream, size);
}

static inline uint64_t stream_position(const struct stream *stream)
{
	return stream->fetched - (stream->end - stream->at);
}

bool stream_starts_with(struct stream *stream, const char *magic, size_t size);

/* These consume bytes, and return how many: fewer only at the end. */
uint64_t stream_skip(struct stream *stream, uint64_t size);
size_t stream_read(struct stream *stream, void *bytes, size_t size);

/*
 * Copies a stream that is not a plain file to a temporary one. Call it before
 * anything is consumed. The two calls below need it to have returned true.
 */
bool stream_make_seekable(struct stream *stream);
uint64_t stream_size(const struct stream *stream);
void stream_seek(struct stream *stream, uint64_t position);

void stream_fail(struct stream *stream, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
