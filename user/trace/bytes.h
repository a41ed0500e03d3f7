/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Byte strings to write and to read. Both remember a failure, so that a run of
 * calls needs one check, at its end.
 */
#ifndef TRACE_BYTES_H
#define TRACE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VARINT_MAX 10
/* A buffer has this much room past its capacity, for whole-word moves. */
#define BUFFER_SLACK 16

/* All zero is an empty buffer. */
struct buffer {
	uint8_t *data;
	size_t size;
	size_t capacity;
	bool failed; /* memory ran out */
};

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed; /* a read went past the end */
};

/* Makes room for @more bytes and returns where they go, or NULL. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t more);
void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_varint(struct buffer *buffer, uint64_t value);
void buffer_free(struct buffer *buffer);

uint64_t cursor_varint(struct cursor *cursor);
/* Splits off the next @size bytes. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline uint8_t *store_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

/* Makes small differences of either sign small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

static inline uint16_t load_le16(const uint8_t *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return le16toh(value);
}

static inline uint32_t load_le32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return le32toh(value);
}

static inline uint64_t load_le64(const uint8_t *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return le64toh(value);
}

static inline void store_le16(uint8_t *at, uint16_t value)
{
	value = htole16(value);
	memcpy(at, &value, sizeof(value));
}

static inline void store_le32(uint8_t *at, uint32_t value)
{
	value = htole32(value);
	memcpy(at, &value, sizeof(value));
}

static inline void store_le64(uint8_t *at, uint64_t value)
{
	value = htole64(value);
	memcpy(at, &value, sizeof(value));
}

#endif
