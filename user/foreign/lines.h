/* SPDX-License-Identifier: GPL-2.0 */
/* Text as people save it, split into lines, fields and numbers. */
#ifndef FOREIGN_LINES_H
#define FOREIGN_LINES_H

#include "stream/stream.h"

/* The rest of a longer line is passed over. */
#define LINE_SIZE_MAX (1U << 20)

struct span {
	const char *at;
	const char *end;
};

struct lines {
	struct stream *stream;
	char terminator;
	uint64_t number; /* of the last line, from 1 */
	bool unfinished; /* it had no terminator */
	bool overlong;
};

void lines_begin(struct lines *lines, struct stream *stream);
/* The line has no byte-order mark, and lasts until the next call. */
bool lines_next(struct lines *lines, struct span *line);

static inline size_t span_size(struct span span)
{
	return span.end - span.at;
}

struct span span_trim(struct span span);
/* Of either case, as is the next. */
bool span_is(struct span span, const char *word);
/* Takes @prefix off, if it is there. */
bool span_skip(struct span *span, const char *prefix);
bool span_contains(struct span span, const char *text);
bool span_has_digit(struct span span);

/*
 * Splits at blanks, commas, semicolons and quotes. Returns how many fields
 * there are, and stores @most of them, with empty ones to make up the number.
 */
size_t span_split(struct span line, struct span *fields, size_t most);

/* False unless all of @span is a number that fits. "0x" is optional. */
bool span_hex(struct span span, uint64_t *number);
bool span_decimal(struct span span, uint64_t *number);
bool span_decimal32(struct span span, uint32_t *number);

/* Short and printable, for a message. */
struct excerpt {
	char text[64];
};

struct excerpt span_excerpt(struct span span);

/* The value of a hexadecimal digit, or 16 and more. */
static inline unsigned int hex_digit(uint8_t byte)
{
	unsigned int digit = byte - '0', letter = (byte | 0x20) - 'a';

	return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

#endif
