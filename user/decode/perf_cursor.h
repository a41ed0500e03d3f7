/* SPDX-License-Identifier: GPL-2.0 */
/* Takes perf's fields from untrusted bytes, in either byte order. */
#ifndef DECODE_PERF_CURSOR_H
#define DECODE_PERF_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Past the end every field is 0 and @overrun is set: check it once, last. */
struct perf_cursor {
	const uint8_t *at;
	size_t left;
	bool swapped; /* the writer had the other byte order */
	bool overrun;
};

/* Passes @count items of @size bytes. Returns the first, or NULL. */
static inline const uint8_t *perf_take(struct perf_cursor *cursor,
				       uint64_t count, size_t size)
{
	const uint8_t *start = cursor->at;
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    bytes > cursor->left) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	cursor->at += bytes;
	cursor->left -= bytes;
	return start;
}

#define PERF_DEFINE_TAKE(bits)                                                 \
	static inline uint##bits##_t perf_take_u##bits(                        \
		struct perf_cursor *cursor)                                    \
	{                                                                      \
		uint##bits##_t value = 0;                                      \
		const uint8_t *at = perf_take(cursor, 1, sizeof(value));       \
                                                                               \
		if (at)                                                        \
			memcpy(&value, at, sizeof(value));                     \
		return cursor->swapped ? __builtin_bswap##bits(value) : value; \
	}

PERF_DEFINE_TAKE(16)
PERF_DEFINE_TAKE(32)
PERF_DEFINE_TAKE(64)

/* Passes a string that is padded to @size bytes. Returns "" if it has no end. */
static inline const char *perf_take_text(struct perf_cursor *cursor,
					 size_t size)
{
	const uint8_t *text = perf_take(cursor, size, 1);

	if (text && memchr(text, 0, size))
		return (const char *)text;
	cursor->overrun = true;
	return "";
}

#endif
