// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "trace/bytes.h"

uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
	size_t capacity = 2 * buffer->capacity;
	uint8_t *data;

	if (buffer->data && more <= buffer->capacity - buffer->size)
		return buffer->data + buffer->size;
	if (capacity < buffer->size + more)
		capacity = buffer->size + more;
	data = realloc(buffer->data, capacity + BUFFER_SLACK);
	if (!data) {
		buffer->failed = true;
		return NULL;
	}
	buffer->data = data;
	buffer->capacity = capacity;
	return data + buffer->size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *at = buffer_reserve(buffer, size);

	if (!at || !size)
		return;
	memcpy(at, bytes, size);
	buffer->size += size;
}

/* A path has one for every few accesses, so this spares a call. */
void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t *at = buffer->capacity - buffer->size >= VARINT_MAX ?
			      buffer->data + buffer->size :
			      buffer_reserve(buffer, VARINT_MAX);

	if (at)
		buffer->size += store_varint(at, value) - at;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && cursor_left(cursor); shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor->failed = true;
	return 0;
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > cursor_left(cursor))
		cursor->failed = true;
	else
		cursor->at += size;
	return (struct cursor){ start, cursor->at, cursor->failed };
}
